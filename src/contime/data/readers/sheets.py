"""A table's values: a long table is one sheet of many variables, and a wide one a sheet each."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from contime.data.readers.arrays import ranks, spans
from contime.data.readers.cells import MAX_VALUE, Cells, Holds
from contime.data.readers.messages import listed, notify
from contime.data.readers.names import name_key
from contime.data.readers.table import Table
from contime.data.readers.variables import Variable
from contime.data.series import stable_order
from contime.errors import InputError

Encoded = tuple[np.ndarray, np.ndarray, np.ndarray]  # each observation's tag, input and value


@dataclass(frozen=True)
class Sheet:
    table: Table
    cells: Cells
    names: list[str]
    which: np.ndarray | None = None  # [rows] an index into `names`, in a long table
    new_words: set[str] = field(default_factory=set)  # the variables in which `encode` met one

    @classmethod
    def long(cls, table: Table, cells: Cells) -> "Sheet":
        codes, written = table.text(table.roles["variable"])
        if "" in written and (nameless := (codes == written.index("")) & cells.filled()).any():
            raise table.error(np.argmax(nameless), "a value has no variable")
        spellings: dict[str, list[str]] = {}
        for name in sorted(written):
            spellings.setdefault(name_key(name), []).append(name)
        if alike := [names for names in spellings.values() if len(names) > 1]:
            more = f", as are the spellings of {len(alike) - 1:,} more" * (len(alike) > 1)
            notify(f"{table.name}: {listed(alike[0])} are read as one variable{more}")
        position = {key: index for index, key in enumerate(sorted(spellings))}
        which = np.array([position[name_key(name)] for name in written], codes.dtype)[codes]
        return cls(table, cells, [spellings[key][0] for key in position], which)

    def variables(self, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """Each variable's name and its part of `rows`. An empty cell of a wide table is no part."""
        if self.which is None:
            yield self.names[0], rows[self.cells.filled()[rows]]
            return
        which = self.which[rows]
        ends = np.cumsum(np.bincount(which, minlength=len(self.names)))
        parts = np.split(rows[np.argsort(which, kind="stable")], ends[:-1])
        yield from ((name, part) for name, part in zip(self.names, parts, strict=True) if name)

    def valued(self) -> list[str]:
        """The names that have a value in some row."""
        if self.which is None:
            return self.names
        return [self.names[i] for i in np.flatnonzero(np.bincount(self.which[self.cells.filled()]))]

    def marks(self, chosen: list[bool], filled: bool) -> np.ndarray:
        """[rows] whether a row is of a `chosen` name, and if that is asked for, has a value."""
        if not any(chosen):
            return np.zeros(len(self.table), bool)
        if self.which is None:
            return self.cells.filled()
        named = np.ones(len(self.table), bool) if all(chosen) else np.array(chosen)[self.which]
        return named & self.cells.filled() if filled else named

    def encode(
        self, rows: np.ndarray, tags: np.ndarray, variables: list[Variable | None]
    ) -> Encoded:
        """The observations in `rows`, by `Variable.encode`, each with the tag of its row.

        `variables` go with `names`.
        """
        if self.which is None:
            filled = np.flatnonzero(self.cells.holds.take(self.cells.entries(rows)) >= Holds.NUMBER)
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
        rest = rest[event | (self.cells.holds[entry[rest]] >= Holds.NUMBER)]
        rest = rest[stable_order(rows[rest])]  # so that an error names the first line
        # Typed numbers have an entry for each row, so like ones are told by their value.
        cell = entry[rest] if self.cells.codes is not None else ranks(value[rest])
        pair = cell.astype(np.int64) * len(variables) + which[rest]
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
        if variable.is_new(cell):
            self.new_words.add(variable.name)
        try:
            return variable.encode(cell)
        except InputError as error:
            raise self.table.error(row, str(error)) from None
