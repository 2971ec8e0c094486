"""Reading series for a fitted model: new ones, labelled ones, and a stream's static table."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from contime.data.readers.assembly import NOTHING, assemble, attributes, compare_variables
from contime.data.readers.export import Export
from contime.data.readers.groups import by_first_member, with_copies
from contime.data.readers.keyed import Keyed
from contime.data.readers.labels import sides
from contime.data.readers.messages import listed, notify, quoted
from contime.data.readers.outcomes import Outcomes
from contime.data.readers.padding import unpadded
from contime.data.readers.placement import TimedRows, place
from contime.data.readers.reading import Dialect
from contime.data.readers.schema import Schema
from contime.data.readers.sources import Source, read_table
from contime.data.readers.table import no_column
from contime.data.series import SeriesSet
from contime.errors import InputError


@dataclass(frozen=True)
class Cohort:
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
        if not unwanted.any():
            return self
        kept = np.flatnonzero(~unwanted)
        labels, events, by = (
            a if a is None else a[kept] for a in (self.labels, self.events, self.by)
        )
        return Cohort(
            self.series.take(kept),
            self.starts[kept],
            self.zoned,
            kept.searchsorted(self.appearance[~unwanted[self.appearance]]),
            by_first_member(self.groups[kept]),
            labels,
            events,
            by,
        )


class Known(NamedTuple):
    """What a static table says of a series."""

    attributes: list[tuple[int, float]]  # (input, value)
    start: float | None  # on the user's clock, where the model counts from a column
    zoned: bool
    until: float | None = None  # on the user's clock: later times are unused


def read_new(
    schema: Schema, X: Any, *, static: Source | None = None, dialect: Dialect | None = None
) -> Cohort:
    """`dialect` replaces the one that the model remembers."""
    schema = _with_dialect(schema, dialect)
    export = Export.for_model(schema, X, static)
    cohort = gather(schema, export, export.clock_rows(schema.find, None), None)
    compare_variables(schema, export.found, cohort.series)
    return cohort


def read_labelled(
    schema: Schema,
    X: Any,
    y: Any,
    *,
    static: Source | None = None,
    by: str | None = None,
    dialect: Dialect | None = None,
) -> Cohort:
    """As `read_new`, with labels as `read_training` takes them. They may be of one class."""
    schema = _with_dialect(schema, dialect)
    export = Export.for_model(schema, X, static, y)
    outcomes = export.outcomes(schema.classes, schema.label_turns)
    cohort = gather(schema, export, export.clock_rows(schema.find, outcomes), outcomes)
    compare_variables(schema, export.found, cohort.series)
    subgroups = None if by is None else export.subgroups(by)
    groups = with_copies(export.patients(schema.patient_key), cohort.series)
    return before_events(replace(cohort, groups=groups, by=subgroups), outcomes, schema)


def read_static(schema: Schema, static: Source | None) -> dict[str, Known]:
    """What is known of each id before its first observation."""
    reading = schema.reading
    if isinstance(static, list):
        (static,) = static
    if static is None:
        schema.require_static()
        if reading.start:
            raise InputError(
                f"the model counts time from {quoted(reading.start)}; pass its table as --static"
            )
        return {}
    keyed = Keyed.of(read_table(static, ("id",), reading, name="static"))
    starts: list[Any] = [None] * len(keyed.ids)
    zoned = False
    if reading.start:
        if (column := keyed.table.roles.get("start")) is None:
            raise no_column(keyed.table.name, list(keyed.table.titles.values()), ["start"], reading)
        times = keyed.times(column, keyed.rows(column, reading.missing), reading)
        schema.timeline.check(times, keyed.table.name)
        starts, zoned = np.ma.array(times.values, mask=times.missing).tolist(), times.zoned
    known = [Known([], start, zoned) for start in starts]
    for series, index, value in zip(*(a.tolist() for a in attributes(schema, keyed)), strict=True):
        known[series].attributes.append((index, value))
    return dict(zip(keyed.ids, known, strict=True))


def gather(schema: Schema, export: Export, rows: TimedRows, outcomes: Outcomes | None) -> Cohort:
    """Every series of an export, each in a group of its own."""
    moments, placement = export.found.moments, place(schema.timeline, rows)
    if outcomes is not None:
        if any(variable.steady for variable in schema.own):  # padding may repeat those
            rows = export.clock_rows(schema.find_changing, outcomes)
        placement = unpadded(schema.timeline, rows, placement, outcomes.labels)
    known = NOTHING if export.static is None else attributes(schema, export.static)
    timed = export.timed(outcomes)
    series = assemble(schema, export.found, timed, placement, known)
    if outcomes and outcomes.events and len(cut := moments.series[~timed & ~moments.times.missing]):
        # A series whose rows go on to its event was watched until then.
        event = schema.timeline.elapsed(outcomes.events.values[cut], placement.starts[cut])
        series.end[cut] = np.maximum(np.nextafter(event, -np.inf), 0)
    return Cohort(
        series,
        placement.starts,
        moments.times.zoned,
        moments.appearance,
        np.arange(len(series)),
        None if outcomes is None else outcomes.labels,
    )


def before_events(cohort: Cohort, outcomes: Outcomes, schema: Schema) -> Cohort:
    """An event after the horizon is none within it; one before any data leaves nothing to use."""
    if outcomes.events is None:
        return cohort
    assert outcomes.positive is not None
    happened, series = ~outcomes.events.missing, cohort.series
    events = np.full(len(series), np.inf)
    events[happened] = schema.timeline.elapsed(
        outcomes.events.values[happened], cohort.starts[happened]
    )
    early = happened & ((events <= 0) | np.isinf(series.first))
    late, labels = happened & ~early & (events > schema.timeline.horizon), outcomes.labels.copy()
    if late.any():
        labels[late], events[late] = sides(schema.classes, outcomes.positive)[0], np.inf
        notify(
            f"{outcomes.source}: {late.sum():,} series have their event after the horizon "
            f"({schema.timeline.duration(schema.timeline.horizon)}), and count as having none"
        )
    if early.all():
        raise InputError(
            f"{outcomes.source}: no series has an observation before its event; "
            "event times must be on the clock of the observations"
        )
    if early.any():
        notify(
            f"{outcomes.source}: left out {early.sum():,} series, as their event is not after "
            f"their first observation: {listed(list(series.ids[early]))}"
        )
    return replace(cohort, labels=labels, events=events).without(early)


def _with_dialect(schema: Schema, dialect: Dialect | None) -> Schema:
    return replace(schema, reading=replace(schema.reading, dialect=dialect)) if dialect else schema
