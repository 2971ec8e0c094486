"""What a cell of values holds: a number, a word or nothing."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.numbers import is_gap, to_numbers
from contime.data.readers.table import Table

MAX_VALUE = 1e15  # its square must fit the models' 32-bit floats
Cell: TypeAlias = float | str | None


class Holds(IntEnum):
    NOTHING = 0
    MISSING_CODE = 1  # one that --missing names
    NUMBER = 2
    WORD = 3


@dataclass(frozen=True)
class Cells:
    """A column of values. Text has an entry for each distinct cell, and numbers for each row."""

    holds: np.ndarray  # [entries] a `Holds`
    number: np.ndarray  # [entries] NaN for all but numbers
    text: pa.Array | None = None  # [entries]
    codes: np.ndarray | None = None  # [rows] an index into the entries

    @classmethod
    def read(cls, table: Table, column: str, decimal: str, missing: tuple[str, ...]) -> "Cells":
        cells = table.columns[column]
        if pa.types.is_duration(cells.type):
            cells = cells.cast(pa.duration("s"), safe=False).cast(pa.int64())
        elif pa.types.is_temporal(cells.type):
            cells = cells.cast(pa.string()).fill_null("").dictionary_encode()
        words, numbers = missing_codes(missing)
        text = codes = None
        if pa.types.is_dictionary(cells.type):
            text, codes = cells.dictionary, cells.indices.to_numpy()
            number = to_numbers(text, decimal)
        else:
            number = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        holds = ~np.isnan(number) * np.int8(Holds.NUMBER)
        if text is not None and len(others := np.flatnonzero(holds == Holds.NOTHING)):
            rest = text.take(others)
            named = pc.is_in(pc.utf8_lower(rest), pa.array(sorted(words), pa.string()))
            holds[others[named.to_numpy(zero_copy_only=False)]] = Holds.MISSING_CODE
            holds[others[(holds[others] == Holds.NOTHING) & ~is_gap(rest)]] = Holds.WORD
        if numbers and (coded := np.isin(number, list(numbers))).any():
            holds[coded], number = Holds.MISSING_CODE, np.where(coded, np.nan, number)
        return cls(holds, number, text, codes)

    @classmethod
    def empty(cls, rows: int) -> "Cells":
        return cls(np.zeros(1, np.int8), np.full(1, np.nan), None, np.zeros(rows, np.int8))

    def entries(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.codes is None else self.codes.take(rows)

    def filled(self) -> np.ndarray:
        """[rows] whether there is a number or a word."""
        filled = self.holds >= Holds.NUMBER
        if self.codes is None:
            return filled
        # Gaps have few spellings, and comparing with each is quicker than looking every row up.
        gaps = np.flatnonzero(~filled).astype(self.codes.dtype)
        return np.isin(self.codes, gaps, invert=True, kind="sort")

    def cell(self, entry: int) -> Cell:
        if self.text is not None and self.holds[entry] == Holds.WORD:
            return self.text[int(entry)].as_py()
        return float(self.number[entry]) if self.holds[entry] == Holds.NUMBER else None


@cache
def missing_codes(missing: tuple[str, ...]) -> tuple[frozenset[str], frozenset[float]]:
    """The texts of --missing in lower case, and those that are numbers: -1 matches -1.0."""
    if not missing:  # Arrow imports pandas to make an array, and a stream needs no other
        return frozenset(), frozenset()
    numbers = to_numbers(pa.array([text.replace(",", ".") for text in missing], "string"), "point")
    return frozenset(map(str.lower, missing)), frozenset(numbers[~np.isnan(numbers)].tolist())
