"""Reading series for a fitted model: new ones, labelled ones, and a stream's static tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from contime.data.readers.alignment import SeriesTimes, align
from contime.data.readers.files.table_list import TableList
from contime.data.readers.groups import by_first_member, copies, merged_groups
from contime.data.readers.messages import collected_notes, notify
from contime.data.readers.names import name_key
from contime.data.readers.reading import Dialect, option
from contime.data.readers.schema import Schema
from contime.data.readers.tables.assembly import assemble, attributes, compare_variables
from contime.data.readers.tables.inputs import Inputs, read_attributes
from contime.data.readers.tables.outcomes import Outcomes, read_outcomes
from contime.data.readers.tables.series_rows import SeriesRows, holder, positions, require
from contime.data.readers.timeline import Timeline
from contime.data.series import SeriesSet
from contime.errors import InputError, quoted


@dataclass(frozen=True)
class Cohort:
    """A user's series as a model sees them, with what is known of each."""

    series: SeriesSet  # on the model's timeline, with nothing from an event on
    starts: np.ndarray  # [series] the user's time at which each one's timeline begins
    zoned: bool  # timestamps that named a time zone, and now count in UTC
    appearance: np.ndarray  # [series] positions, in the order that the source first names them
    groups: np.ndarray  # [series] one patient's series, and copies of a series, share a number
    labels: np.ndarray | None = None  # [series] in the type that they were given in
    events: np.ndarray | None = None  # [series] on the model's timeline; infinite for none
    by: np.ndarray | None = None  # [series] str objects: the subgroup to evaluate in
    notes: tuple[str, ...] = ()  # what reading set aside; those of training name no id or file
    left_out: int = 0  # the number of series that could not be used
    # With a rolling timeline, the usable times of each series' rows, and of its labelled rows.
    times: SeriesSet | None = None
    row_labels: SeriesSet | None = None  # the value is 1 where the label is positive, or else 0

    def without(self, unwanted: np.ndarray) -> "Cohort":
        """Leave some series out, and count them."""
        if not unwanted.any():
            return self
        kept = np.flatnonzero(~unwanted)
        fields = ("series", "starts", "labels", "events", "times", "row_labels")
        return replace(
            self,
            **{name: a.take(kept) for name in fields if (a := getattr(self, name)) is not None},
            appearance=kept.searchsorted(self.appearance[~unwanted[self.appearance]]),
            groups=by_first_member(self.groups[kept]),
            left_out=self.left_out + int(unwanted.sum()),
        )


class Known(NamedTuple):
    """What the static tables say of a series."""

    attributes: list[tuple[int, float]]  # (input, value)
    start: float | None  # on the user's clock, where the model counts from a column
    zoned: bool
    until: float | None = None  # on the user's clock: later times are unused


def read_new(
    schema: Schema, X: Any, *, static: Any = None, dialect: Dialect | None = None
) -> Cohort:
    """Read series to decide. `dialect` replaces the one that the model remembers."""
    return _read(schema, X, None, static, dialect, labelled=False)


def read_labelled(
    schema: Schema,
    X: Any,
    y: Any,
    *,
    static: Any = None,
    by: str | None = None,
    dialect: Dialect | None = None,
) -> Cohort:
    """Read series as `read_new` does, with labels as `read_training` takes them."""
    return _read(schema, X, y, static, dialect, labelled=True, by=by)


def read_static(schema: Schema, static: Any) -> dict[str, Known]:
    """Read what is known of each id before its first observation, from one table or several."""
    reading = schema.reading
    if not (tables := read_attributes(TableList.of(None, None, static).static, reading, None)):
        schema.require_static()
        if reading.start:
            raise InputError(
                f"the model counts time from {quoted(reading.start)}; pass its table as --static"
            )
        return {}
    starts, zoned = _static_times(schema, tables, "start")
    cutoffs, _ = _static_times(schema, tables, "until")
    known = [Known([], start, zoned, until) for start, until in zip(starts, cutoffs, strict=True)]
    for series, index, value in zip(*(a.tolist() for a in attributes(schema, tables)), strict=True):
        known[series].attributes.append((index, value))
    return dict(zip(tables[0].ids, known, strict=True))


def gather(
    schema: Schema,
    inputs: Inputs,
    outcomes: Outcomes | None,
    fit_timeline: Callable[[SeriesTimes], Timeline] | None = None,
) -> tuple[Timeline, Cohort]:
    """Assemble every series on the schema's timeline, or on the one that `fit_timeline` chooses.

    A series that has no observation before its event is left out.
    """
    found, points, kept = inputs.observations, inputs.observations.points, inputs.before_cutoff
    if schema.reading.padding == "trim":
        kept = kept & ~found.closing_runs(schema, kept)
    timed = kept & outcomes.before_event(points) if outcomes else kept
    measured = points.any(found.measured(schema))
    times = points.series[timed], points.times.take(timed), measured[timed]
    given = SeriesTimes(found.table.name, points.ids, *times, inputs.times("start"))
    timeline = fit_timeline(given) if fit_timeline else schema.timeline
    aligned = align(timeline, given)
    series = assemble(schema, found, timed, aligned, attributes(schema, inputs.static))
    starts, groups = aligned.starts, np.arange(len(series))
    if outcomes:
        groups = merged_groups(inputs.patients[0], *copies(series))
    cohort = Cohort(series, starts, points.times.zoned, points.appearance, groups)
    if timeline.rolling:
        # All times before a series' start are one, which is 0.
        new = aligned.used & ((aligned.time > 0) | (np.diff(given.series, prepend=-1) != 0))
        rows = _one_variable(series.ids, given.series[new], aligned.time[new], np.zeros(new.sum()))
        cohort = replace(cohort, times=rows)
    if outcomes:
        cohort = _with_outcomes(cohort, outcomes, timeline, points.series[kept & ~timed])
    return timeline, cohort


def _with_outcomes(cohort: Cohort, outcomes: Outcomes, timeline: Timeline, cut: Any) -> Cohort:
    """Add the labels and events. `cut` numbers the series whose rows go on to their event."""
    series, starts = cohort.series, cohort.starts
    if outcomes.events is None:
        return replace(cohort, labels=outcomes.labels)
    happened, events = ~outcomes.events.missing, np.full(len(series), np.inf)
    events[happened] = timeline.elapsed(outcomes.events.values[happened], starts[happened])
    cohort = replace(cohort, labels=outcomes.labels, events=events)
    cut = cut[~timeline.unused(events[cut], series.end[cut])]
    series.end[cut] = np.maximum(np.nextafter(events[cut], -np.inf), 0)  # watched until then
    if outcomes.rows:
        owner, written, positive = outcomes.rows
        time = np.maximum(timeline.elapsed(written.values, starts[owner]), 0)
        return replace(cohort, row_labels=_one_variable(series.ids, owner, time, positive))
    if (early := happened & ((events <= 0) | np.isinf(series.first))).all():
        raise InputError(
            f"{outcomes.source}: no series has an observation before its event; "
            "event times must be on the clock of the observations"
        )
    if early.any():
        message = f"left out {early.sum():,} series that have no observation before their event"
        notify(message, outcomes.source, series.ids[early])
    return cohort.without(early)


def _read(
    schema: Schema, X: Any, y: Any, static: Any, dialect: Any, labelled: bool, by: str | None = None
) -> Cohort:
    with collected_notes() as notes:
        reading = replace(schema.reading, dialect=dialect or schema.reading.dialect)
        inputs = Inputs.read(X, y, static, reading, schema)
        outcomes = read_outcomes(inputs, schema, schema.timeline.rolling) if labelled else None
        _, cohort = gather(schema, inputs, outcomes)
        compare_variables(schema, inputs.observations, cohort.series)
    if by is not None:
        rows = require(inputs.tables, by, "--by")
        cohort = replace(cohort, by=rows.texts(by)[positions(cohort.series.ids, rows.ids)])
    return replace(cohort, notes=tuple(notes))


def _static_times(schema: Schema, tables: list[SeriesRows], role: str) -> tuple[list[Any], bool]:
    """Each id's start or cut-off, None where it has none, and whether they name a time zone."""
    title = getattr(schema.reading, role)
    if title is None or (role == "until" and not holder(tables, title)):
        return [None] * len(tables[0].ids), False
    rows = require(tables, title, option(role))
    schema.timeline.check(times := rows.times(name_key(title)), rows.table.name)
    return np.ma.array(times.values, mask=times.missing).tolist(), times.zoned


def _one_variable(ids: Any, series: np.ndarray, time: np.ndarray, value: np.ndarray) -> SeriesSet:
    return SeriesSet.build(ids, series, time, np.zeros(len(time), np.int32), value, ("row",))
