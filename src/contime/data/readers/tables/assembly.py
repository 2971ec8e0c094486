"""Turning a table's cells into a model's series, by a schema."""

from collections.abc import Iterator

import numpy as np

from contime.data.readers.alignment import Alignment
from contime.data.readers.messages import notify
from contime.data.readers.schema import Schema
from contime.data.readers.tables.observations import Observations
from contime.data.readers.tables.series_rows import SeriesRows
from contime.data.readers.tables.value_column import Encoded, ValueColumn, static_columns
from contime.data.readers.values.variables import Variable
from contime.data.series import SeriesSet, order_by_moment
from contime.errors import InputError, listed

_NOTHING: Encoded = (np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0))


def attributes(schema: Schema, static: list[SeriesRows]) -> Encoded:
    """The observations of the static tables as (series, input, value), in the series' order."""
    parts = [_NOTHING]
    for column, rows, holders in static_columns(static, lambda title: schema.find(title, True)):
        parts.append(column.encode(rows, holders, [schema.find(column.names[0], True)]))
        _report_new_words([column])
    series, index, value = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(series, kind="stable")
    return series[order], index[order], value[order]


def assemble(
    schema: Schema, found: Observations, timed: np.ndarray, aligned: Alignment, known: Encoded
) -> SeriesSet:
    """Encode the `timed` time points, which are `aligned`, and the attributes `known` of them."""
    points, timeless = found.points, found.points.times.missing
    if timeless.any():
        _require_times(schema, found, np.flatnonzero(points.spread(timeless)))
    used, time = np.zeros(len(points), bool), np.zeros(len(points))
    used[timed], time[timed] = aligned.used, aligned.time
    # The series' times are numbered end to end. Each one's first slot is for what is known at 0.
    zero = points.offsets + np.arange(len(points.offsets))
    slot = np.where(time == 0, zero[points.series], np.arange(1, len(points) + 1) + points.series)
    slot_time = np.zeros(zero[-1])
    slot_time[slot] = time
    lookups = {
        static: [[schema.find(name, static) for name in column.names] for column in found.columns]
        for static in (False, True)
    }

    def parts(own: slice) -> Iterator[Encoded]:
        given = slice(*known[0].searchsorted([own.start, own.stop]))
        holder, index, value = (field[given] for field in known)
        yield zero[holder], index, value
        for static, chosen in ((True, timeless), (False, used)):
            rows, at = points.rows(own, slot, chosen)
            for column, variables in zip(found.columns, lookups[static], strict=True):
                if len(rows) and any(variables):
                    yield column.encode(rows, at, variables)

    def batch(own: slice) -> SeriesSet:
        at, index, value = map(np.concatenate, zip(*parts(own), strict=True))
        order = order_by_moment(at, index, value)
        at, index, value = at.take(order), index.take(order), value.take(order)
        bounds = at.searchsorted(zero[own.start : own.stop + 1])
        rest = aligned.end[own], schema.variables, schema.static
        return SeriesSet(points.ids[own], bounds, slot_time.take(at), index, value, *rest)

    cells = max(len(found.table), sum(int(np.count_nonzero(c.cells.filled)) for c in found.columns))
    series = SeriesSet.join(map(batch, found.batches()), expected=cells + len(known[0]))
    _report_new_words(found.columns)
    in_rows = any(schema.find(name, static=True) for name in found.names)
    return _attributes_once(series) if in_rows else series


def _attributes_once(series: SeriesSet) -> SeriesSet:
    """Drop the repeats of attributes that come on every row, and move the first ones to time 0."""
    owner, time, index, value = series.owner, series.time.copy(), series.variable, series.value
    own = np.flatnonzero(np.isin(index, series.static))
    time[own[time[own] <= series.first[owner[own]]]] = 0
    own = own[np.lexsort((index[own], owner[own]))]
    repeats = own[1:][np.all([np.diff(field[own]) == 0 for field in (owner, index, value)], axis=0)]
    owner, time, index, value = (np.delete(a, repeats) for a in (owner, time, index, value))
    rest = series.variables, series.end, series.static
    return SeriesSet.build(series.ids, owner, time, index, value, *rest)


def _require_times(schema: Schema, found: Observations, timeless: np.ndarray) -> None:
    """Refuse a measurement that has lost its time, which would pass as known from the start."""
    for column in found.columns:
        for name, rows in column.variables(timeless):
            variable = schema.find(name)
            if variable is None or schema.find(name, static=True):
                continue
            if len(rows := rows if variable.event else rows[column.cells.filled[rows]]):
                raise found.table.error(rows[0], "the time is missing")


def compare_variables(schema: Schema, found: Observations, series: SeriesSet) -> None:
    """Say what the table has and the model lacks, and the other way round."""
    source = found.table.name
    names = found.names + found.unread
    # One new patient may have none of a model's codes, but a table of values has other names.
    if not any(map(schema.find, names)) and not any(v.event for v in schema.own):
        raise InputError(
            f"{source}: none of its variables ({listed(names) or 'it has none'}) "
            f"is one that the model knows ({listed([v.name for v in schema.own])})"
        )
    if unseen := [name for name in names if not schema.knows(name)]:
        notify("ignoring variables not seen in training", source, unseen)
    if absent := [v.name for v in unobserved(schema, series) if not v.event]:
        notify(f"the model's variables {listed(absent)} are never measured here", source)


def unobserved(schema: Schema, series: SeriesSet) -> list[Variable]:
    """The model's variables that no series has."""
    seen = np.zeros(len(schema.variables), bool)
    seen[series.variable] = True
    return [v for v in schema.own if not seen[v.inputs].any()]


def _report_new_words(columns: list[ValueColumn]) -> None:
    if names := sorted(name for column in columns for name in column.new_words):
        notify(f"words not seen in training are unused, in {listed(names)}", columns[0].table.name)
