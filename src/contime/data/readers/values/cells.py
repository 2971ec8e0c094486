"""Sorting the cells of a column of values into numbers, words and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.files.table import Table
from contime.data.readers.values.numbers import is_gap, to_number, to_numbers

MAX_VALUE = 1e15  # its square must fit the models' 32-bit floats
Cell: TypeAlias = float | str | None


class CellKind(IntEnum):
    """What a cell holds."""

    NOTHING = 0
    MISSING_CODE = 1  # one that --missing names
    NUMBER = 2
    WORD = 3


@dataclass(frozen=True)
class Cells:
    """A column of values. Text has an entry for each distinct cell, and numbers for each row."""

    kinds: np.ndarray  # [entries] a `CellKind`
    number: np.ndarray  # [entries] NaN for all but numbers
    text: pa.Array | None = None  # [entries]
    codes: np.ndarray | None = None  # [rows] an index into the entries
    decimal: str = "point"

    @classmethod
    def read(cls, table: Table, column: str, decimal: str = "point") -> "Cells":
        cells = table.columns[column]
        if pa.types.is_duration(cells.type):
            cells = cells.cast(pa.duration("s"), safe=False).cast(pa.int64())
        elif pa.types.is_temporal(cells.type):
            cells = cells.cast(pa.string()).fill_null("").dictionary_encode()
        words, numbers = missing_codes(table.reading.missing)
        text = codes = None
        if pa.types.is_dictionary(cells.type):
            text, codes = cells.dictionary, cells.indices.to_numpy()
            number = to_numbers(text, decimal)
        else:
            number = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        kinds = ~np.isnan(number) * np.int8(CellKind.NUMBER)
        if text is not None and len(others := np.flatnonzero(kinds == CellKind.NOTHING)):
            rest = text.take(others)
            named = pc.is_in(pc.utf8_lower(rest), pa.array(sorted(words), pa.string()))
            kinds[others[named.to_numpy(zero_copy_only=False)]] = CellKind.MISSING_CODE
            kinds[others[(kinds[others] == CellKind.NOTHING) & ~is_gap(rest)]] = CellKind.WORD
        if numbers and (coded := np.isin(number, list(numbers))).any():
            kinds[coded], number = CellKind.MISSING_CODE, np.where(coded, np.nan, number)
        return cls(kinds, number, text, codes, decimal)

    @classmethod
    def empty(cls, rows: int) -> "Cells":
        return cls(np.zeros(1, np.int8), np.full(1, np.nan), None, np.zeros(rows, np.int8))

    @classmethod
    def stack(cls, parts: Sequence[tuple["Cells", np.ndarray]]) -> "Cells":
        """Some rows of several columns, end to end."""
        kinds, numbers, texts, codes, size = [], [], [], [], 0
        for cells, rows in parts:
            entries, own = np.unique(cells.entries(rows), return_inverse=True)
            kinds.append(cells.kinds[entries])
            numbers.append(cells.number[entries])
            text = pa.nulls(len(cells.kinds), pa.string()) if cells.text is None else cells.text
            texts.append(text.take(entries))
            codes.append(own + size)
            size += len(entries)
        fields = np.concatenate(kinds), np.concatenate(numbers), pa.concat_arrays(texts)
        return cls(*fields, np.concatenate(codes), parts[0][0].decimal)

    @cached_property
    def comparable(self) -> np.ndarray:
        """[entries] the numbers, with a stand-in above `MAX_VALUE` for each distinct word."""
        if self.text is None or not len(words := np.flatnonzero(self.kinds == CellKind.WORD)):
            return self.number
        ranks = pc.rank(pc.utf8_lower(self.text.take(words)), tiebreaker="dense")
        values = self.number.copy()
        values[words] = 2 * MAX_VALUE + ranks.to_numpy()
        return values

    def entries(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.codes is None else self.codes.take(rows)

    @cached_property
    def filled(self) -> np.ndarray:
        """[rows] whether there is a number or a word."""
        filled = self.kinds >= CellKind.NUMBER
        return filled if self.codes is None else filled.take(self.codes)

    def cell(self, entry: int) -> Cell:
        if self.text is not None and self.kinds[entry] == CellKind.WORD:
            return self.text[int(entry)].as_py()
        return float(self.number[entry]) if self.kinds[entry] == CellKind.NUMBER else None


@cache
def missing_codes(missing: tuple[str, ...]) -> tuple[frozenset[str], frozenset[float]]:
    """The texts of --missing in lower case, and those that are numbers: -1 matches -1.0."""
    numbers = (to_number(text.replace(",", "."), "point") for text in missing)
    return frozenset(map(str.lower, missing)), frozenset(n for n in numbers if n is not None)
