"""A table's columns of values: one for all variables if it is long, or one each if wide."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from contime.data.readers.files.table import Table, stack_rows
from contime.data.readers.messages import notify
from contime.data.readers.names import name_key, with_unit
from contime.data.readers.reading import Reading
from contime.data.readers.schema import Schema
from contime.data.readers.tables.series_rows import SeriesRows
from contime.data.readers.values.cells import MAX_VALUE, Cells
from contime.data.readers.values.numbers import decimal_marks
from contime.data.readers.values.variables import Variable
from contime.data.series import spans
from contime.errors import InputError, listed

Encoded = tuple[np.ndarray, np.ndarray, np.ndarray]  # each observation's tag, input and value


@dataclass(frozen=True)
class ValueColumn:
    """A column's cells, and the name of the variable in each row."""

    table: Table
    cells: Cells
    names: list[str]
    which: np.ndarray | None = None  # [rows] an index into `names`, in a long table
    new_words: set[str] = field(default_factory=set)  # the variables in which `encode` met one

    @classmethod
    def wide(cls, table: Table, key: str, decimal: str) -> "ValueColumn":
        """A column of a wide or static table, which is one variable."""
        return cls(table, Cells.read(table, key, decimal), [table.titles[key]])

    @classmethod
    def long(cls, table: Table, cells: Cells) -> "ValueColumn":
        """The values of a long table. Under --unit, each unit of a variable has its own name."""
        codes, written = table.text(table.roles["variable"])
        if "" in written and (nameless := (codes == written.index("")) & cells.filled).any():
            raise table.error(np.argmax(nameless), "a value has no variable")
        if "unit" in table.roles:
            unit, units = table.text(table.roles["unit"])
            both = codes.astype(np.int64) * len(units) + unit
            pairs, codes = np.unique(both, return_inverse=True)
            written = [with_unit(written[p // len(units)], units[p % len(units)]) for p in pairs]
        return cls._named(table, cells, codes, written)

    @classmethod
    def stack(
        cls, parts: Sequence[tuple["ValueColumn", np.ndarray]], reading: Reading
    ) -> "ValueColumn":
        """Some rows of several columns, end to end, as the values of one long table."""
        codes, written = [], list[str]()
        for column, rows in parts:
            which = np.zeros(len(rows), np.int32) if column.which is None else column.which[rows]
            codes.append(which.astype(np.int32) + len(written))
            written += column.names
        table = replace(stack_rows([(c.table, rows) for c, rows in parts]), reading=reading)
        cells = Cells.stack([(column.cells, rows) for column, rows in parts])
        return cls._named(table, cells, np.concatenate(codes), written)

    @classmethod
    def _named(
        cls, table: Table, cells: Cells, codes: np.ndarray, written: list[str]
    ) -> "ValueColumn":
        """The column whose rows have the names `written[codes]`, however each is spelled."""
        spellings: dict[str, list[str]] = {}
        for name in sorted(set(written)):
            spellings.setdefault(name_key(name), []).append(name)
        if alike := [names for names in spellings.values() if len(names) > 1]:
            more = f", as are the spellings of {len(alike) - 1:,} more" * (len(alike) > 1)
            notify(f"{listed(alike[0])} are read as one variable{more}", table.name)
        position = {key: index for index, key in enumerate(sorted(spellings))}
        which = np.array([position[name_key(name)] for name in written], codes.dtype)[codes]
        return cls(table, cells, [spellings[key][0] for key in position], which)

    def variables(self, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """Each variable's name and its part of `rows`. An empty cell of a wide table is no part."""
        if self.which is None:
            yield self.names[0], rows[self.cells.filled[rows]]
            return
        which = self.which[rows]
        ends = np.cumsum(np.bincount(which, minlength=len(self.names)))
        parts = np.split(rows[np.argsort(which, kind="stable")], ends[:-1])
        yield from ((name, part) for name, part in zip(self.names, parts, strict=True) if name)

    def measurements(self, schema: Schema, static: bool = False, bare: bool = True) -> np.ndarray:
        """[rows] whether a row has a value or an event that the model measures over time.

        Attributes count with `static`, and the empty rows of a `Variable.bare` with `bare`.
        """
        used = [v if v and (static or not v.static) else None for v in map(schema.find, self.names)]
        if self.which is None:
            return self.cells.filled & bool(used[0])
        # What a row needs, to count: 0 for nothing, 1 for a value, and 2 if it never does.
        needs = [2 if v is None else not (v.coded if bare else v.event) for v in used]
        return self.cells.filled >= np.array(needs, np.int8).take(self.which)

    def values(self, rows: np.ndarray) -> np.ndarray:
        """The `Cells.comparable` value of each of the rows; NaN for a gap."""
        return self.cells.comparable.take(self.cells.entries(rows))

    def encode(
        self, rows: np.ndarray, tags: np.ndarray, variables: list[Variable | None]
    ) -> Encoded:
        """The observations in `rows`, by `Variable.encode`, each with the tag of its row.

        `variables` go with `names`.
        """
        if self.which is None:
            filled = np.flatnonzero(self.cells.filled.take(rows))
            rows, tags, which = rows[filled], tags[filled], np.zeros(len(filled), np.int8)
        else:
            which = self.which.take(rows)
        entry = self.cells.entries(rows)
        value = self.cells.number.take(entry)
        firsts = np.array([v.first if v and v.numeric else -1 for v in variables], np.int32)
        index = firsts.take(which)
        plain = (index >= 0) & (np.abs(value) <= MAX_VALUE)  # nearly all, and they need no Python
        if plain.all():
            return tags, index, value

        rest = np.flatnonzero(~plain)
        rest = rest[np.array([v is not None for v in variables])[which[rest]]]
        event = np.array([v is not None and v.coded for v in variables])[which[rest]]
        rest = rest[event | self.cells.filled[rows[rest]]]
        rest = rest[np.argsort(rows[rest])]  # so that an error names the first line
        # Typed numbers have an entry for each row, so like ones are told by their value.
        cell = entry[rest] if self.cells.codes is not None else value[rest]
        pair = np.unique(cell, return_inverse=True)[1] * len(variables) + which[rest]
        _, first, kind = np.unique(pair, return_index=True, return_inverse=True)
        found: list[list[tuple[int, float]]] = [[] for _ in first]
        for order in np.argsort(first):
            at = rest[first[order]]
            found[order] = self._encode(variables[which[at]], entry[at], rows[at])
        counts = np.array([len(pairs) for pairs in found], np.int64)
        pairs = np.array([pair for pairs in found for pair in pairs]).reshape(-1, 2)
        pairs = pairs[spans((np.cumsum(counts) - counts)[kind], counts[kind])]
        return (
            np.concatenate([tags[plain], np.repeat(tags[rest], counts[kind])]),
            np.concatenate([index[plain], pairs[:, 0].astype(np.int32)]),
            np.concatenate([value[plain], pairs[:, 1]]),
        )

    def _encode(self, variable: Variable | None, entry: int, row: int) -> list[tuple[int, float]]:
        assert variable is not None
        cell = self.cells.cell(entry)
        if variable.is_new(cell, self.cells.decimal):
            self.new_words.add(variable.name)
        try:
            return variable.encode(cell, self.cells.decimal)
        except InputError as error:
            raise self.table.error(row, str(error)) from None


def static_columns(
    tables: list[SeriesRows], wanted: Callable[[str], object]
) -> Iterator[tuple[ValueColumn, np.ndarray, np.ndarray]]:
    """Each `wanted` column of some static tables, the rows of its cells, and their series."""
    for static in tables:
        table = static.table
        keys = sorted(table.columns.keys() - {table.roles["id"]})
        keys = [key for key in keys if wanted(key) and not table.reading.ignores(key)]
        for key, mark in decimal_marks(table, keys).items():
            rows = static.rows(key)
            yield ValueColumn.wide(table, key, mark), rows[rows >= 0], np.flatnonzero(rows >= 0)
