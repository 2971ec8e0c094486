"""Reading tables of observations, long or wide, and joining several into one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from contime.data.readers.files.containers import is_container, read_container
from contime.data.readers.files.sources import is_frame, read_table
from contime.data.readers.files.table import Table, no_column, stack_cells
from contime.data.readers.names import name_key, natural_key
from contime.data.readers.reading import Reading
from contime.data.readers.schema import Schema
from contime.data.readers.tables.series_rows import SeriesRows, positions
from contime.data.readers.tables.time_points import TimePoints
from contime.data.readers.tables.value_column import ValueColumn
from contime.data.readers.values.cells import Cells
from contime.data.readers.values.numbers import decimal_marks
from contime.data.readers.values.times import Times
from contime.data.series import order_by_moment
from contime.errors import InputError, listed, quoted

_BATCH_CELLS = 1 << 17  # so that a batch stays in the processor's cache


@dataclass(frozen=True)
class Observations:
    """A table's columns of values, with its rows gathered by series and time."""

    table: Table
    columns: list[ValueColumn]
    unread: list[str]  # the titles of a wide table's other columns
    points: TimePoints
    container: bool = False  # it had no id column
    positional: bool = False  # nor an index of series, so that any labels go with them in order
    joined: tuple["Observations", ...] = ()  # the tables that it was made of, if several

    @classmethod
    def read(cls, X: Any, reading: Reading, schema: Schema | None) -> "Observations":
        """Read one table. Of a wide one, only the columns that a `schema` knows are parsed."""
        if container := is_container(X, reading):
            table = read_container(X, reading, len(schema.measured) if schema else None)
        else:
            table = read_table(X, ("id", "time"), reading)
        table = _first_filled(_first_filled(table, "time"), "value")
        time, unread = table.roles["time"], []
        if "variable" in table.roles:
            marks = decimal_marks(table, [time, *filter(None, [table.roles.get("value")])])
            columns = [ValueColumn.long(table, _long_values(table, marks))]
        else:
            _refuse_nameless_values(table)
            others = sorted(table.columns.keys() - {table.roles["id"], time, *reading.keys("time")})
            keys = [k for k in others if not reading.ignores(k) and (not schema or schema.find(k))]
            unread = [table.titles[key] for key in others if key not in keys]
            marks = decimal_marks(table, [*keys, time])
            columns = [ValueColumn.wide(table, key, marks[key]) for key in keys]

        points = TimePoints.read(table, marks[time], reading.dialect.dates)
        positional = container and not (is_frame(X) and X.index.nlevels == 2)
        return cls(table, columns, unread, points, container, positional)

    @classmethod
    def join(cls, parts: list["Observations"], reading: Reading) -> "Observations":
        """Several tables as one long table, in which variables of one name are one."""
        if len(parts) == 1:
            return parts[0]
        ids = {name for part in parts for name in part.points.ids}
        every = np.array(sorted(ids, key=natural_key), object)
        pieces, series, times, unread = [], [], [], []
        for part in parts:
            point = part.points.spread(np.arange(len(part.points)))
            owner = positions(part.points.ids, every)[part.points.series]
            for column, rows in part._long_form():
                pieces.append((column, rows))
                series.append(owner[point[rows]])
                times.append(part.points.times.take(point[rows]))
            unread += [*part.unread, *filter(part.table.reading.ignores, part.names)]
        own = [part.table.reading for part in parts]
        reading = replace(
            reading,
            use=tuple(name for each in own for name in each.use if not reading.ignores(name)),
            unit=next((each.unit for each in own if each.unit), None),
        )
        column = ValueColumn.stack(pieces, reading)
        stacked, bounds = Times.stack(times, column.table.name), np.arange(len(column.table) + 1)
        points = TimePoints.of_runs(every, np.concatenate(series), stacked, bounds)
        return cls(column.table, [column], unread, points, joined=tuple(parts))

    @property
    def parts(self) -> tuple["Observations", ...]:
        """The tables as they were given."""
        return self.joined or (self,)

    @property
    def names(self) -> list[str]:
        """The names of the variables that were read."""
        return [name for column in self.columns for name in column.names if name]

    def by_series(self, ids: np.ndarray) -> SeriesRows:
        """This table's rows, matched to `ids`, which include its own."""
        series = positions(self.points.ids, ids)[self.points.series]
        return SeriesRows(self.table, ids, self.points.spread(series))

    def batches(self) -> Iterator[slice]:
        """Slices of the series that cover them all."""
        points = self.points
        before = points.bounds[points.offsets[:-1]] * float(len(self.columns))
        cuts = np.unique(before // _BATCH_CELLS, return_index=True)[1].tolist()
        return starmap(slice, pairwise([*cuts, len(points.ids)]))

    def measured(self, schema: Schema, static: bool = False) -> np.ndarray:
        """[rows] whether a row has a value or an event that the model uses."""
        used = np.zeros(len(self.table), bool)
        for column in self.columns:
            used |= column.measurements(schema, static)
        return used

    def closing_runs(self, schema: Schema, chosen: np.ndarray) -> np.ndarray:
        """[time points] whether each of the `chosen` comes after its series' last new value.

        A value is new unless it is 0, or the one that its variable had last. An event is new.
        """
        points, numbers = self.points, np.arange(len(self.points))
        last = np.full(len(points.ids), len(points))  # if nothing is ever new, its first row
        np.minimum.at(last, points.series[chosen], numbers[chosen])
        counted = [(c, c.measurements(schema, bare=False)) for c in self.columns]
        for own in self.batches():
            rows, point = points.rows(own, numbers, chosen)
            for column, measured in counted:
                kept = measured.take(rows)
                at, value = point[kept], column.values(rows[kept])
                key = points.series[at].astype(np.int64)
                if column.which is not None:
                    which = column.which[rows[kept]].astype(np.int64)
                    order = order_by_moment(which, at, np.nan_to_num(value))
                    at, value, key = at[order], value[order], (which * len(last) + key)[order]
                new = value != 0  # an event's value is NaN, which equals nothing
                new[1:] &= (value[1:] != value[:-1]) | (key[1:] != key[:-1])
                np.maximum.at(last, points.series[at[new]], at[new])
        return chosen & (numbers > last[points.series])

    def _long_form(self) -> Iterator[tuple[ValueColumn, np.ndarray]]:
        """The rows of each column that a long table would have."""
        everything = np.arange(len(self.table))
        if "variable" in self.table.roles:
            (column,) = self.columns
            names = ["" if self.table.reading.ignores(name) else name for name in column.names]
            yield replace(column, names=names), everything
            return
        # A row with no value still shows that its series was watched.
        yield ValueColumn(self.table, Cells.empty(len(self.table)), [""]), everything
        yield from ((column, np.flatnonzero(column.cells.filled)) for column in self.columns)


def _first_filled(table: Table, role: str) -> Table:
    """Where a role has several columns, give it a new one with each row's first filled cell."""
    keys = [key for key in map(name_key, table.reading.titles(role)) if key in table.columns]
    if len(keys) < 2:
        return table
    source = np.argmax([Cells.read(table, key).filled for key in keys], axis=0)
    cells = stack_cells([table.columns[key].filter(source == i) for i, key in enumerate(keys)])
    cells = cells.take(np.argsort(np.argsort(source, kind="stable")))
    title = " or ".join(table.titles[key] for key in keys)  # no key has spaces
    return replace(
        table,
        columns=table.columns | {title: cells},
        titles=table.titles | {title: title},
        roles=table.roles | {role: title},
    )


def _long_values(table: Table, marks: dict[str, str]) -> Cells:
    reading, others = table.reading, table.spare_titles()
    if reading.unit and "unit" not in table.roles:
        raise no_column(table.name, list(table.titles.values()), ["unit"], reading)
    if value := table.roles.get("value"):
        return Cells.read(table, value, marks[value])
    if reading.value or (others and not reading.variable):
        raise InputError(
            f"{table.name}: there is a column {quoted(table.titles[table.roles['variable']])} but "
            f"no column {listed(reading.titles('value') or ['value'])} among "
            f"{listed(others, shown=20)}; name it with --value"
        )
    return Cells.empty(len(table))


def _refuse_nameless_values(table: Table) -> None:
    """Refuse a long table whose variable column is unnamed: all its variables would be merged."""
    if (value := table.roles.get("value")) and (others := table.spare_titles()):
        raise InputError(
            f"{table.name}: there is a column {quoted(table.titles[value])} but no column "
            f"{quoted(table.reading.variable or 'variable')}; name the one that says what was "
            f"measured ({listed(others, shown=20)}) with --variable, "
            f"or pass --use {table.titles[value]}"
        )
