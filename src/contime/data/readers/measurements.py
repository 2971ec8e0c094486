"""A table of observations, long or wide, with its rows gathered into moments."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from contime.data.readers.cells import Cells
from contime.data.readers.containers import is_container, read_container
from contime.data.readers.keyed import Keyed
from contime.data.readers.messages import listed, notify, quoted
from contime.data.readers.moments import Moments
from contime.data.readers.numbers import decimal_marks, is_numeral
from contime.data.readers.reading import Reading
from contime.data.readers.sheets import Sheet
from contime.data.readers.sources import is_frame, read_table
from contime.data.readers.table import Table
from contime.errors import InputError

_BATCH_CELLS = 1 << 16  # so that a batch stays in the processor's cache


@dataclass(frozen=True)
class Measurements:
    table: Table
    sheets: list[Sheet]
    unread: list[str]  # the titles of a wide table's other columns
    moments: Moments
    container: bool  # it had no id column
    positional: bool  # nor an index of series, so that any labels go with them in order

    @classmethod
    def read(
        cls, X: Any, reading: Reading, wanted: Callable[[str], bool], channels: int | None = None
    ) -> "Measurements":
        """Of a wide table, only the `wanted` columns are parsed."""
        container = is_container(X, reading)
        if container:
            table = read_container(X, reading, channels)
        else:
            table = read_table(X, ("id", "time"), reading)
        time = table.roles["time"]
        if "variable" in table.roles:
            value, unread = table.roles.get("value"), []
            marks = marks_of(table, [value] if value else [], reading, time)
            sheets = [Sheet.long(table, _long_values(table, marks, reading))]
        else:
            _refuse_nameless_values(table, reading)
            others = [key for key in value_columns(table) if key != time]
            columns = [key for key in others if wanted(table.titles[key])]
            unread = [table.titles[key] for key in others if key not in columns]
            marks = marks_of(table, columns, reading, time)
            sheets = wide_sheets(table, columns, marks, reading)

        moments = Moments.read(table, marks[time], reading.dialect.dates)
        if "variable" in table.roles and "label" not in table.roles:
            for key in {table.roles["id"], time}:  # the moments hold them in less memory
                del table.columns[key]
        positional = container and not (is_frame(X) and X.index.nlevels == 2)
        return cls(table, sheets, unread, moments, container, positional)

    def keyed(self) -> Keyed:
        return Keyed(self.table, self.moments.ids, self.moments.spread(self.moments.series))

    @cached_property
    def size(self) -> int:
        """The rows of a long table, or the values of a wide one: about its observations."""
        if "variable" in self.table.roles:
            return len(self.table)
        return sum(int(np.count_nonzero(sheet.cells.filled())) for sheet in self.sheets)

    def batches(self) -> Iterator[slice]:
        """Slices of the series that cover them all."""
        moments = self.moments
        before = moments.bounds[moments.offsets[:-1]] * (self.size / len(self.table))
        cuts = np.unique(before // _BATCH_CELLS, return_index=True)[1].tolist()
        return starmap(slice, pairwise([*cuts, len(moments.ids)]))


def value_columns(table: Table) -> list[str]:
    """The columns of a wide or static table that could be variables."""
    return sorted(set(table.columns) - {table.roles["id"]})


def marks_of(table: Table, columns: list[str], reading: Reading, *more: str) -> dict[str, str]:
    """Each column's decimal mark. A column of remarks has no say, whatever is typed in it."""
    marks = dict.fromkeys([*columns, *more], reading.dialect.decimal or "point")
    if reading.dialect.decimal:
        return marks
    texts = [key for key in marks if table.is_text(key) and len(table.columns[key].dictionary)]
    numeric = [k for k in texts if is_numeral(table.columns[k].dictionary[:1000]).mean() >= 0.05]
    return marks | decimal_marks(table, numeric)


def wide_sheets(
    table: Table, columns: list[str], marks: dict[str, str], reading: Reading
) -> list[Sheet]:
    return [
        Sheet(table, Cells.read(table, key, marks[key], reading.missing), [table.titles[key]])
        for key in columns
    ]


def _long_values(table: Table, marks: dict[str, str], reading: Reading) -> Cells:
    if value := table.roles.get("value"):
        return Cells.read(table, value, marks[value], reading.missing)
    others = [title for key, title in table.titles.items() if key not in table.roles.values()]
    if reading.value or (others and not reading.variable):
        raise InputError(
            f"{table.name}: there is a column {quoted(table.titles[table.roles['variable']])} but "
            f"no column {quoted(reading.value or 'value')} among {listed(others, shown=20)}; "
            "name it with --value"
        )
    if others:
        notify(
            f"{table.name}: with no column of values each row is an event; "
            f"if one of {listed(others)} holds them, name it with --value"
        )
    return Cells.empty(len(table))


def _refuse_nameless_values(table: Table, reading: Reading) -> None:
    """Read as wide, a long table would have all its variables merged into one."""
    others = [title for key, title in table.titles.items() if key not in table.roles.values()]
    if (value := table.roles.get("value")) and others:
        raise InputError(
            f"{table.name}: there is a column {quoted(table.titles[value])} but no column "
            f"{quoted(reading.variable or 'variable')}; name the one that says what was measured "
            f"({listed(others, shown=20)}) with --variable, or pass --use {table.titles[value]}"
        )
