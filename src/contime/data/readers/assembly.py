"""Turning a table's cells into a model's series, by a schema."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from contime.data.readers.keyed import Keyed
from contime.data.readers.measurements import Measurements, marks_of, value_columns, wide_sheets
from contime.data.readers.messages import listed, notify
from contime.data.readers.moments import Moments
from contime.data.readers.placement import Placement, TimedRows
from contime.data.readers.schema import Schema
from contime.data.readers.sheets import Encoded, Sheet
from contime.data.readers.times import Times
from contime.data.readers.variables import Find, Variable
from contime.data.series import SeriesSet, order_by_moment
from contime.errors import InputError

NOTHING: Encoded = (np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0))
_STRETCH = 1 << 16


class _Slots(NamedTuple):
    """The series' times, numbered end to end. Each one's first is for all that is known at 0."""

    zero: np.ndarray  # [series + 1] the first slot of each
    moment: np.ndarray  # [moments] the slot of each
    time: np.ndarray  # [slots]

    @classmethod
    def of(cls, moments: Moments, timed: np.ndarray, placement: Placement) -> "_Slots":
        time = np.zeros(len(moments))
        time[timed] = placement.time
        zero = moments.offsets + np.arange(len(moments.ids) + 1)
        slot = np.arange(1, len(moments) + 1) + moments.series
        slot[time == 0] = zero[moments.series[time == 0]]
        slots = cls(zero, slot, np.zeros(zero[-1]))
        slots.time[slot] = time
        return slots


def clock_rows(
    found: Measurements, find: Find, timed: np.ndarray, starts: Times | None
) -> TimedRows:
    """What the clock needs to know of the `timed` moments."""
    moments, measured = found.moments, np.zeros(len(found.table), bool)
    for sheet in found.sheets:
        variables = [None if (v := find(name)) and v.static else v for name in sheet.names]
        measured |= sheet.marks([bool(v and not v.event) for v in variables], filled=True)
        measured |= sheet.marks([bool(v and v.coded) for v in variables], filled=False)
    chosen = slice(None) if timed.all() else timed
    return TimedRows(
        source=found.table.name,
        ids=moments.ids,
        series=moments.series[chosen],
        times=moments.times.take(chosen),
        measured=moments.any(measured)[chosen],
        runs=moments.runs and moments.runs.among(timed),
        variable=found.sheets[0].which if found.sheets else None,
        starts=starts,
    )


def attributes(schema: Schema, static: Keyed) -> Encoded:
    """The observations of a static table as (series, input, value), in the series' order."""
    table, reading = static.table, schema.reading
    columns = [key for key in value_columns(table) if schema.find(table.titles[key], static=True)]
    sheets = wide_sheets(table, columns, marks_of(table, columns, reading), reading)
    parts = [NOTHING]
    for column, sheet in zip(columns, sheets, strict=True):
        rows = static.rows(column, reading.missing)
        holders = np.flatnonzero(rows >= 0)
        parts.append(sheet.encode(rows[holders], holders, [schema.find(sheet.names[0], True)]))
    _report_new_words(sheets)
    series, index, value = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(series, kind="stable")
    return series[order], index[order], value[order]


def assemble(
    schema: Schema, found: Measurements, timed: np.ndarray, placement: Placement, known: Encoded
) -> SeriesSet:
    """`placement` is that of the `timed` moments, and `known` are the attributes of a table."""
    moments, timeless = found.moments, found.moments.times.missing
    if timeless.any():
        _require_times(schema, found, np.flatnonzero(moments.spread(timeless)))
    offsets, used = moments.offsets, np.zeros(len(moments), bool)
    used[timed] = placement.used
    slots = _Slots.of(moments, timed, placement)
    lookups = {
        static: [[schema.find(name, static) for name in sheet.names] for sheet in found.sheets]
        for static in (False, True)
    }

    def parts(own: slice) -> Iterator[Encoded]:
        given = slice(*known[0].searchsorted([own.start, own.stop]))
        holder, index, value = (field[given] for field in known)
        yield slots.zero[holder], index, value
        part = slice(offsets[own.start], offsets[own.stop])
        for static, chosen in ((True, timeless), (False, used)):
            if not chosen[part].any():
                continue
            rows, at = moments.rows(part, np.where(chosen[part], slots.moment[part], -1))
            for sheet, variables in zip(found.sheets, lookups[static], strict=True):
                if any(variables):
                    yield sheet.encode(rows, at, variables)

    def batch(own: slice) -> SeriesSet:
        at, index, value = map(np.concatenate, zip(*parts(own), strict=True))
        order = order_by_moment(at, index, value)
        at, index, value = at.take(order), index.take(order), value.take(order)
        bounds = at.searchsorted(slots.zero[own.start : own.stop + 1])
        rest = placement.end[own], schema.variables, schema.static
        return SeriesSet(moments.ids[own], bounds, slots.time.take(at), index, value, *rest)

    series = SeriesSet.join(map(batch, found.batches()), expected=found.size + len(known[0]))
    _report_new_words(found.sheets)
    return series


def _require_times(schema: Schema, found: Measurements, timeless: np.ndarray) -> None:
    """A measurement that has lost its time must not pass as known from the start."""
    for sheet in found.sheets:
        for name, rows in sheet.variables(timeless):
            variable = schema.find(name)
            if variable is None or schema.find(name, static=True):
                continue
            if len(rows := rows if variable.event else rows[sheet.cells.filled()[rows]]):
                raise found.table.error(rows[0], "the time is missing")


def compare_variables(schema: Schema, found: Measurements, series: SeriesSet) -> None:
    """Say what the table has and the model lacks, and the other way round."""
    source = found.table.name
    names = [name for sheet in found.sheets for name in sheet.names if name] + found.unread
    # One new patient may have none of a model's codes, but a table of values has other names.
    if not any(map(schema.find, names)) and not any(v.event for v in schema.own):
        raise InputError(
            f"{source}: none of its variables ({listed(names) or 'it has none'}) "
            f"is one that the model knows ({listed([v.name for v in schema.own])})"
        )
    if unseen := [name for name in names if not schema.knows(name)]:
        notify(f"{source}: ignoring variables not seen in training: {listed(unseen)}")
    if absent := [v.name for v in unobserved(schema, series) if not v.event]:
        notify(f"{source}: the model's variables {listed(absent)} are never measured here")


def unobserved(schema: Schema, series: SeriesSet) -> list[Variable]:
    seen = np.zeros(len(schema.variables), bool)
    for start in range(0, len(series.variable), _STRETCH):
        seen[series.variable[start : start + _STRETCH]] = True
        if seen.all():  # which most often takes only the first few series
            break
    return [v for v in schema.own if not seen[v.inputs].any()]


def _report_new_words(sheets: list[Sheet]) -> None:
    if names := sorted(name for sheet in sheets for name in sheet.new_words):
        notify(f"{sheets[0].table.name}: words not seen in training are unused, in {listed(names)}")
