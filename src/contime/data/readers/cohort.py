"""Reading series for a fitted model: new ones, labelled ones, and a stream's static tables."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from contime.data.readers.alignment import Alignment, SeriesTimes, align
from contime.data.readers.files.table import no_column
from contime.data.readers.files.table_list import TableList
from contime.data.readers.groups import by_first_member, with_copies
from contime.data.readers.messages import collected_notes, notify, quoted
from contime.data.readers.reading import Dialect
from contime.data.readers.schema import Schema
from contime.data.readers.tables.assembly import assemble, attributes, compare_variables
from contime.data.readers.tables.inputs import Inputs, read_attributes
from contime.data.readers.tables.outcomes import Outcomes
from contime.data.readers.tables.padding import closing_runs
from contime.data.readers.tables.series_rows import SeriesRows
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
    with collected_notes() as notes:
        inputs = _inputs(schema, X, None, static, dialect)
        cohort = gather(schema, inputs, None, *series_times(schema, inputs, None))
        compare_variables(schema, inputs.observations, cohort.series)
    return replace(cohort, notes=tuple(notes))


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
    with collected_notes() as notes:
        inputs = _inputs(schema, X, y, static, dialect)
        outcomes = inputs.outcomes(schema, schema.timeline.rolling)
        cohort = gather(schema, inputs, outcomes, *series_times(schema, inputs, outcomes))
        compare_variables(schema, inputs.observations, cohort.series)
        subgroups = None if by is None else inputs.require(by, "--by").texts(by)
        groups = with_copies(inputs.patients()[0], cohort.series)
        cohort, early = with_events(cohort, outcomes, schema)
    return replace(cohort, groups=groups, by=subgroups, notes=tuple(notes)).without(early)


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
) -> Cohort:
    """Assemble every series, each in a group of its own, from the result of `series_times`."""
    points, timeline = inputs.observations.points, schema.timeline
    aligned, timed = align(timeline, given), kept & inputs.before_event(outcomes)
    series = assemble(
        schema, inputs.observations, timed, aligned, attributes(schema, inputs.static)
    )
    if outcomes and outcomes.events and len(cut := points.series[kept & ~timed]):
        # A series whose rows go on to its event was watched until then.
        event = timeline.elapsed(outcomes.events.values[cut], aligned.starts[cut])
        watched = ~timeline.unused(event, series.end[cut])
        series.end[cut[watched]] = np.maximum(np.nextafter(event[watched], -np.inf), 0)
    return Cohort(
        series,
        aligned.starts,
        points.times.zoned,
        points.appearance,
        np.arange(len(series)),
        None if outcomes is None else outcomes.labels,
        times=_usable_times(given, aligned) if timeline.rolling else None,
    )


def with_events(cohort: Cohort, outcomes: Outcomes, schema: Schema) -> tuple[Cohort, np.ndarray]:
    """Put the events on the timeline, and mark the series that have nothing before theirs."""
    if outcomes.events is None:
        return cohort, np.zeros(len(cohort.series), bool)
    happened, series, timeline = ~outcomes.events.missing, cohort.series, schema.timeline
    events = np.full(len(series), np.inf)
    events[happened] = timeline.elapsed(outcomes.events.values[happened], cohort.starts[happened])
    if rows := outcomes.rows:
        time = np.maximum(timeline.elapsed(rows.times.values, cohort.starts[rows.series]), 0)
        labelled = _one_variable(series.ids, rows.series, time, rows.positive, "label")
        cohort = replace(cohort, row_labels=labelled)
    early = outcomes.cut & happened & ((events <= 0) | np.isinf(series.first))
    if early.all():
        raise InputError(
            f"{outcomes.source}: no series has an observation before its event; "
            "event times must be on the clock of the observations"
        )
    if early.any():
        message = f"left out {early.sum():,} series that have no observation before their event"
        notify(message, outcomes.source, series.ids[early])
    return replace(cohort, events=events), early


def _inputs(schema: Schema, X: Any, y: Any, static: Any, dialect: Dialect | None) -> Inputs:
    reading = replace(schema.reading, dialect=dialect or schema.reading.dialect)
    return Inputs.read(X, y, static, reading, schema)


def _static_times(schema: Schema, tables: list[SeriesRows], role: str) -> tuple[list[Any], bool]:
    """Each id's start or cut-off, None where it has none, and whether they name a time zone."""
    for rows in tables:
        if (column := rows.table.roles.get(role)) in rows.table.columns:
            times = rows.times(column, rows.rows(column))
            schema.timeline.check(times, rows.table.name)
            return np.ma.array(times.values, mask=times.missing).tolist(), times.zoned
    if role == "start" and schema.reading.start:
        titles = [title for rows in tables for title in rows.table.titles.values()]
        raise no_column(tables[0].table.name, titles, [role], schema.reading)
    return [None] * len(tables[0].ids), False


def _usable_times(given: SeriesTimes, aligned: Alignment) -> SeriesSet:
    series, time = given.series[aligned.used], aligned.time[aligned.used]
    new = (np.diff(series, prepend=-1) != 0) | (time > 0)  # all times before the start are 0
    return _one_variable(given.ids, series[new], time[new], np.zeros(new.sum()), "row")


def _one_variable(
    ids: np.ndarray, series: np.ndarray, time: np.ndarray, value: np.ndarray, name: str
) -> SeriesSet:
    return SeriesSet.build(ids, series, time, np.zeros(len(time), np.int32), value, (name,))
