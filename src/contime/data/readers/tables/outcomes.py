"""Finding each series' class, and when its event happened."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from contime.data.readers.messages import notify
from contime.data.readers.names import cell_text
from contime.data.readers.tables.labels import Labels, class_array, sides
from contime.data.readers.tables.series_rows import SeriesRows
from contime.data.readers.values.times import Times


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


def read_outcomes(
    labels: Labels,
    event_times: Times | None,
    classes: tuple[Any, ...] | None,
    label_turns: bool,
    rolling: bool,
) -> Outcomes:
    """Find each series' outcome. `classes` and `label_turns` are a fitted model's, if any."""
    found, positive = labels.by_id, labels.by_id.table.reading.positive
    time, rows = found.table.roles.get("time"), None
    given = labels.codes >= 0
    changes = (given & (labels.codes != labels.codes[found.first_rows(given)[found.owner]])).any()
    turns = time is not None and (label_turns or bool(changes))
    if time and turns:
        positive = positive or _later_label(labels)
        hit = labels.codes == labels.code_of(positive)
        first_hit = _earliest(found, hit)
        codes = labels.codes[np.where(first_hit >= 0, first_hit, found.first_rows(given))]
        if event_times is None:
            event_times = found.times(time, first_hit)
            if rolling:
                times = found.times(time, np.arange(len(given)))
                given &= ~times.missing
                rows = found.owner[given], times.take(given), hit[given]
    else:
        codes = labels.per_series()
        if event_times is not None:
            positive = positive or _label_with_times(labels, codes, ~event_times.missing)
    if classes is None:
        classes = labels.classes(positive)
    chosen = labels.as_classes(classes, positive)[codes]
    if positive is not None and classes:
        positive = cell_text(sides(classes, positive)[1])
    if event_times is not None:
        event_times = _of_events(found, event_times, codes == labels.code_of(positive))
    return Outcomes(found.table.name, chosen, classes, positive, event_times, turns, rows)


def outcomes_of_times(
    source: str, events: Times, classes: tuple[Any, ...] | None, positive: str | None
) -> Outcomes:
    """The outcomes where no label is given: a series is positive if it has an event time."""
    if not (classes and positive):
        classes, positive = ("0", "1"), "1"
    notify("there is no label column, so the series with an event time are positive", source)
    labels = class_array(sides(classes, positive))[(~events.missing).astype(int)]
    return Outcomes(source, labels, classes, positive, events)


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


def _of_events(by_id: SeriesRows, times: Times, positive: np.ndarray) -> Times:
    """Keep the times of the positive series. That of any other is when its follow-up ended."""
    if len(unknown := by_id.ids[positive & times.missing]):
        message = f"{len(unknown):,} positive series have no event time, so all their rows are used"
        notify(message, by_id.table.name, unknown)
    return times.take(positive).scattered(positive)
