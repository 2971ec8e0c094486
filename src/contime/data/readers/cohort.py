"""Reading series for a fitted model: new ones, labelled ones, and a stream's static tables."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from contime.data.readers.alignment import SeriesTimes, align
from contime.data.readers.files.table_list import TableList
from contime.data.readers.groups import by_first_member, copies, merged_groups
from contime.data.readers.messages import collected_notes, notify, quoted
from contime.data.readers.names import name_key
from contime.data.readers.reading import Dialect, option
from contime.data.readers.schema import Schema
from contime.data.readers.tables.assembly import assemble, attributes, compare_variables
from contime.data.readers.tables.inputs import Inputs, read_attributes
from contime.data.readers.tables.outcomes import Outcomes
from contime.data.readers.tables.padding import closing_runs
from contime.data.readers.tables.series_rows import SeriesRows, holder, require
from contime.data.series import SeriesSet
from contime.errors import InputError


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
        fields = ("series", "starts", "labels", "events", "by", "times", "row_labels")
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


def series_times(
    schema: Schema, inputs: Inputs, outcomes: Outcomes | None
) -> tuple[SeriesTimes, np.ndarray]:
    """The times to align, and [time points] which are neither past a cut-off nor padding."""
    found, kept = inputs.observations, inputs.before_cutoff
    if schema.reading.padding == "trim":
        kept = kept & ~closing_runs(schema, found, kept)
    points, measured = found.points, np.zeros(len(found.table), bool)
    for column in found.columns:
        measured |= column.measurements(schema)
    timed = kept & inputs.before_event(outcomes)
    chosen = slice(None) if timed.all() else timed
    times = points.series[chosen], points.times.take(chosen), points.any(measured)[chosen]
    return SeriesTimes(found.table.name, points.ids, *times, inputs.times("start")), kept


def gather(
    schema: Schema, inputs: Inputs, outcomes: Outcomes | None, given: SeriesTimes, kept: np.ndarray
) -> tuple[Cohort, np.ndarray]:
    """Assemble every series from the result of `series_times`, each in a group of its own.

    Also [series] whether it has no observation before its event, and so cannot be used.
    """
    found, points, timeline = inputs.observations, inputs.observations.points, schema.timeline
    aligned, timed = align(timeline, given), kept & inputs.before_event(outcomes)
    series = assemble(schema, found, timed, aligned, attributes(schema, inputs.static))
    starts, early, events = (
        aligned.starts,
        np.zeros(len(series), bool),
        np.full(len(series), np.inf),
    )
    cohort = Cohort(series, starts, points.times.zoned, points.appearance, np.arange(len(series)))
    if timeline.rolling:
        # All times before a series' start are one, which is 0.
        new = aligned.used & ((aligned.time > 0) | (np.diff(given.series, prepend=-1) != 0))
        times = _one_variable(series.ids, given.series[new], aligned.time[new], np.zeros(new.sum()))
        cohort = replace(cohort, times=times)
    if outcomes is None or outcomes.events is None:
        return replace(cohort, labels=outcomes.labels if outcomes else None), early

    happened = ~outcomes.events.missing
    events[happened] = timeline.elapsed(outcomes.events.values[happened], starts[happened])
    # A series whose rows go on to its event was watched until then.
    cut = points.series[kept & ~timed]
    cut = cut[~timeline.unused(events[cut], series.end[cut])]
    series.end[cut] = np.maximum(np.nextafter(events[cut], -np.inf), 0)
    if outcomes.rows:
        owner, written, positive = outcomes.rows
        time = np.maximum(timeline.elapsed(written.values, starts[owner]), 0)
        cohort = replace(cohort, row_labels=_one_variable(series.ids, owner, time, positive))
    elif (early := happened & ((events <= 0) | np.isinf(series.first))).all():
        raise InputError(
            f"{outcomes.source}: no series has an observation before its event; "
            "event times must be on the clock of the observations"
        )
    elif early.any():
        message = f"left out {early.sum():,} series that have no observation before their event"
        notify(message, outcomes.source, series.ids[early])
    return replace(cohort, labels=outcomes.labels, events=events), early


def _read(
    schema: Schema, X: Any, y: Any, static: Any, dialect: Any, labelled: bool, by: str | None = None
) -> Cohort:
    with collected_notes() as notes:
        reading = replace(schema.reading, dialect=dialect or schema.reading.dialect)
        inputs = Inputs.read(X, y, static, reading, schema)
        outcomes = inputs.outcomes(schema, schema.timeline.rolling) if labelled else None
        cohort, early = gather(schema, inputs, outcomes, *series_times(schema, inputs, outcomes))
        compare_variables(schema, inputs.observations, cohort.series)
    if labelled:
        cohort = replace(cohort, groups=merged_groups(inputs.patients()[0], *copies(cohort.series)))
    subgroups = None if by is None else require(inputs.tables, by, "--by").texts(by)
    return replace(cohort, by=subgroups, notes=tuple(notes)).without(early)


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
