"""Gathering a table's rows by series and time. Nothing after this has to sort them again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from contime.data.readers.files.table import Table
from contime.data.readers.values.times import Times, read_times
from contime.data.series import spans


@dataclass(frozen=True)
class TimePoints:
    """The distinct times of each series, each with the rows that have that id and time."""

    ids: np.ndarray  # [series] str objects, in natural order
    series: np.ndarray  # [points] an index into `ids`; it never falls
    times: Times  # [points] rising within a series, from a missing one if it has attributes
    bounds: np.ndarray  # [points + 1] point `i` is the rows `order[bounds[i]:bounds[i + 1]]`
    order: np.ndarray  # [rows]

    @classmethod
    def read(cls, table: Table, decimal: str, dates: str | None) -> "TimePoints":
        column = table.roles["time"]
        changes = _changes(table, table.roles["id"]) | _changes(table, column)
        bounds = np.flatnonzero(np.append(changes, True)).astype(np.int32)
        heads = table.take(bounds[:-1], column)
        series, ids = heads.ids()
        return cls.of_runs(ids, series, read_times(heads, column, decimal, dates), bounds)

    @classmethod
    def of_runs(
        cls, ids: np.ndarray, series: np.ndarray, times: Times, bounds: np.ndarray
    ) -> "TimePoints":
        """Gather runs of rows with one id and time: run `i` is `bounds[i]:bounds[i + 1]`."""
        coded = pa.array(times.values).dictionary_encode()  # so only distinct times are sorted
        ranks = np.unique(coded.dictionary, return_inverse=True)[1] + 1
        key = np.where(times.missing, 0, ranks[coded.indices])
        key += series * (key.max() + 1)
        ranked = np.argsort(key, kind="stable").astype(np.int32)
        new = np.diff(key[ranked], prepend=-1) != 0
        counts, firsts = np.diff(bounds)[ranked], ranked[new]
        order = spans(bounds[ranked], counts)
        bounds = np.append(0, np.cumsum(np.add.reduceat(counts, np.flatnonzero(new))))
        return cls(ids, series[firsts], times.take(firsts), bounds, order)

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def offsets(self) -> np.ndarray:
        """[series + 1] series `i` has the points `offsets[i]:offsets[i + 1]`."""
        return self.series.searchsorted(np.arange(len(self.ids) + 1, dtype=self.series.dtype))

    @property
    def appearance(self) -> np.ndarray:
        """[series] positions in `ids`, in the order that the table first names them."""
        return np.argsort(np.minimum.reduceat(self.order, self.bounds[self.offsets[:-1]]))

    def rows(self, own: slice, tags: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
        """The rows of the `chosen` points of some series, and each one's tag. Both are [points]."""
        first, last = self.offsets[own.start], self.offsets[own.stop]
        points = first + np.flatnonzero(chosen[first:last])
        counts = self.bounds[points + 1] - self.bounds[points]
        rows = self.order.take(spans(self.bounds[points], counts))
        return rows.astype(np.intp), tags[points].repeat(counts)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """[rows] what `values` [points] holds for each one's point."""
        spread = np.empty(len(self.order), values.dtype)
        spread[self.order] = np.repeat(values, np.diff(self.bounds))
        return spread

    def any(self, marked: np.ndarray) -> np.ndarray:
        """[points] whether one of its rows is `marked`."""
        return np.logical_or.reduceat(marked.take(self.order), self.bounds[:-1])


def _changes(table: Table, column: str) -> np.ndarray:
    """[rows] whether a cell differs from the one above."""
    cells = table.columns[column]
    plain = (cells.indices if table.is_text(column) else cells).to_numpy(zero_copy_only=False)
    return np.append(True, plain[1:] != plain[:-1])
