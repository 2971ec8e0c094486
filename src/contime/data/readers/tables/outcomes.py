"""Finding each series' class, and when its event happened."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from contime.data.readers.files.table import no_column
from contime.data.readers.messages import notify
from contime.data.readers.names import cell_text
from contime.data.readers.schema import Schema
from contime.data.readers.tables.inputs import Inputs
from contime.data.readers.tables.labels import Labels, class_array, sides
from contime.data.readers.tables.series_rows import SeriesRows
from contime.data.readers.tables.time_points import TimePoints
from contime.data.readers.values.times import Times
from contime.errors import InputError


@dataclass(frozen=True)
class Outcomes:
    """Each series' class, and the time of its event where that is known."""

    source: str
    labels: np.ndarray  # [series] one of `classes`
    classes: tuple[Any, ...]
    positive: str | None  # the class that is the event; never None where there are `events`
    events: Times | None  # [series] on the user's clock; missing for none
    label_turns: bool = False  # the events are those of a label in each row
    # For rolling risk, each such row's series, time and whether it is positive. No event then cuts.
    rows: tuple[np.ndarray, Times, np.ndarray] | None = None

    def before_event(self, points: TimePoints) -> np.ndarray:
        """[time points] False from a series' event on."""
        if self.events is None or self.rows:
            return np.ones(len(points), bool)
        events = self.events.take(points.series)
        return events.missing | (points.times.values < events.values)


def read_outcomes(inputs: Inputs, schema: Schema | None, rolling: bool) -> Outcomes:
    """Find each series' class and event. The classes are the `schema`'s, or else those found."""
    table, events = inputs.label_holder.table, inputs.times("event_time")
    if "label" in table.roles:
        outcomes = _labelled(inputs, events, schema, rolling)
    elif events is not None:
        classes, positive = schema.classes if schema else (), inputs.reading.positive
        if not (classes and positive):
            classes, positive = ("0", "1"), "1"
        if not rolling:  # which asks only for the events
            said = "there is no label column, so series with an event time are positive"
            notify(said, table.name)
        labels = class_array(sides(classes, positive))[(~events.missing).astype(int)]
        outcomes = Outcomes(table.name, labels, classes, positive, events)
    else:
        cause = no_column(table.name, list(table.titles.values()), ["label"], inputs.reading)
        raise InputError(f"{cause}, or give a table of labels")
    if outcomes.events is not None:
        both = "the event times and the observations'"
        outcomes.events.require_like(inputs.observations.points.times, table.name, both)
    elif rolling:
        raise InputError(
            f"{table.name}: nothing says when the events happen; name the column of "
            "their times with --event-time, or give a label in each row"
        )
    return outcomes


def _labelled(
    inputs: Inputs, events: Times | None, schema: Schema | None, rolling: bool
) -> Outcomes:
    """The outcomes that a label column gives, with the times of --event-time or its own."""
    found = inputs.label_holder
    labels = Labels.read(found, inputs.typed, inputs.observed)
    positive, time, rows = found.table.reading.positive, found.table.roles.get("time"), None
    given = labels.codes >= 0
    changes = (given & (labels.codes != labels.codes[found.first_rows(given)[found.owner]])).any()
    turns = time is not None and bool(changes or (schema and schema.label_turns))
    if time and turns:
        positive = positive or _later_label(labels)
        hit = labels.codes == labels.code_of(positive)
        first_hit = _earliest(found, hit)
        codes = labels.codes[np.where(first_hit >= 0, first_hit, found.first_rows(given))]
        if events is None and rolling:
            times = found.times(time, np.arange(len(given)))
            given &= ~times.missing
            rows = found.owner[given], times.take(given), hit[given]
        events = events or found.times(time, first_hit)
    else:
        codes = labels.per_series()
        if events is not None:
            positive = positive or _label_with_times(labels, codes, ~events.missing)
    classes = schema.classes if schema else labels.classes(positive)
    chosen = labels.as_classes(classes, positive)[codes]
    if positive is not None and classes:
        positive = cell_text(sides(classes, positive)[1])
    if events is not None:
        hit = codes == labels.code_of(positive)
        if len(ids := found.ids[hit & events.missing]):
            message = f"{len(ids):,} positive series have no event time, so all their rows are used"
            notify(message, found.table.name, ids)
        events = events.take(hit).scattered(hit)  # any other's time is when its follow-up ended
    return Outcomes(found.table.name, chosen, classes, positive, events, turns, rows)


def _earliest(by_id: SeriesRows, chosen: np.ndarray) -> np.ndarray:
    """[series] the earliest of each one's chosen rows, or -1. One with no time counts last."""
    rows = np.flatnonzero(chosen)
    times = by_id.times(by_id.table.roles["time"], rows)
    rows = rows[np.lexsort((times.values, times.missing, by_id.owner[rows]))]
    holders, first = np.unique(by_id.owner[rows], return_index=True)
    earliest = np.full(len(by_id.ids), -1)
    earliest[holders] = rows[first]
    return earliest


def _later_label(labels: Labels) -> str:
    """Of two labels, the one that series turn to."""
    by_id = labels.by_id
    if len(labels.names) == 2:
        both = np.logical_and(*(by_id.first_rows(labels.codes == c) >= 0 for c in (0, 1)))
        begins = labels.codes[_earliest(by_id, both[by_id.owner] & (labels.codes >= 0))]
        if not 0.1 < (share := begins[both].mean()) < 0.9:
            return labels.names[int(share < 0.5)]
    raise labels.no_positive(
        "the label changes within series, and it is unclear which is the event"
    )


def _label_with_times(labels: Labels, codes: np.ndarray, timed: np.ndarray) -> str:
    """Of two labels, the one whose series have an event time, or else the usual one for a yes."""
    if len(labels.names) == 2:
        shares = [timed[codes == code].mean() for code in (0, 1)]
        if abs(shares[1] - shares[0]) > 0.5:
            return labels.names[int(shares[1] > shares[0])]
        for yes in ("1", "true", "yes"):
            if labels.code_of(yes) < 2:
                return labels.names[labels.code_of(yes)]
    raise labels.no_positive("it is unclear which label's time --event-time gives")
