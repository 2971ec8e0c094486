"""A table's rows gathered by series and time. Nothing after this has to sort them again."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from contime.data.readers.arrays import spans
from contime.data.readers.table import Table
from contime.data.readers.times import Times, read_times
from contime.data.series import stable_order


class Runs(NamedTuple):
    """Stretches of rows with one id and one time: by series, and within each as in the file."""

    moment: np.ndarray  # [runs]
    row: np.ndarray  # [runs] the first of each

    def among(self, chosen: np.ndarray) -> "Runs":
        """Those of the `chosen` moments, which are numbered afresh."""
        if chosen.all():
            return self
        kept = chosen[self.moment]
        return Runs((np.cumsum(chosen) - 1)[self.moment[kept]], self.row[kept])


@dataclass(frozen=True)
class Moments:
    """A moment is all the rows with one id and one time. A long table has far fewer of them."""

    ids: np.ndarray  # [series] str objects, in natural order
    series: np.ndarray  # [moments] an index into `ids`; it never falls
    times: Times  # [moments] rising within a series, from a missing one if it has attributes
    bounds: np.ndarray  # [moments + 1] moment `i` is the rows `order[bounds[i]:bounds[i + 1]]`
    # Both are None where the table is in that order as it stands.
    order: np.ndarray | None = None  # [rows]
    runs: Runs | None = None

    @classmethod
    def read(cls, table: Table, decimal: str, dates: str | None) -> "Moments":
        column = table.roles["time"]
        begins = np.flatnonzero(_changes(table, table.roles["id"]) | _changes(table, column))
        heads = table.take(begins, column)
        series, ids = heads.ids()
        times = read_times(heads, column, decimal, dates)
        return cls.of_runs(ids, series, times, np.append(begins, len(table)))

    @classmethod
    def of_runs(
        cls, ids: np.ndarray, series: np.ndarray, times: Times, bounds: np.ndarray
    ) -> "Moments":
        """From the runs in the file's order. Run `i` is the rows `bounds[i]:bounds[i + 1]`."""
        if _rise(series, times.sortable).all():
            return cls(ids, series, times, bounds)
        bounds = bounds.astype(np.int32)
        by_series = stable_order(series)
        series, time = series[by_series], times.sortable[by_series]
        if _rise(series, time).all():
            by_time = np.arange(len(time))
        else:
            by_time = stable_order(_time_within_series(series, time))
        new = np.append(True, _rise(series, time[by_time]))
        moment = np.empty(len(new), np.int32)
        moment[by_time] = np.cumsum(new, dtype=np.int32) - 1
        runs = Runs(moment, bounds[by_series])

        ranked = by_series[by_time]
        counts = np.diff(bounds)[ranked]
        order = spans(bounds[ranked], counts)
        bounds = np.append((np.cumsum(counts) - counts)[new], len(order))
        return cls(ids, series[new], times.take(ranked[new]), bounds, order, runs)

    def __len__(self) -> int:
        return len(self.series)

    @property
    def offsets(self) -> np.ndarray:
        """[series + 1] series `i` has the moments `offsets[i]:offsets[i + 1]`."""
        return self.series.searchsorted(np.arange(len(self.ids) + 1, dtype=self.series.dtype))

    @property
    def appearance(self) -> np.ndarray:
        """[series] positions in `ids`, in the order that the table first names them."""
        first = self.bounds[self.offsets[:-1]]
        return np.argsort(first if self.order is None else np.minimum.reduceat(self.order, first))

    def rows(self, part: slice, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of some moments, each with its moment's number, but for those numbered -1."""
        bounds = self.bounds[part.start : part.stop + 1]
        if self.order is None:
            rows = np.arange(bounds[0], bounds[-1])
        else:
            rows = self.order[bounds[0] : bounds[-1]].astype(np.intp)
        each = numbers[part].repeat(np.diff(bounds))
        return (rows, each) if (kept := each >= 0).all() else (rows[kept], each[kept])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """[rows] what `values` [moments] holds for each one's moment."""
        spread = np.repeat(values, np.diff(self.bounds))
        if self.order is not None:
            spread[self.order] = spread.copy()
        return spread

    def any(self, marked: np.ndarray) -> np.ndarray:
        """[moments] whether one of its rows is `marked`."""
        if marked.all():
            return np.ones(len(self), bool)
        in_order = marked if self.order is None else marked[self.order]
        return np.logical_or.reduceat(in_order, self.bounds[:-1])


def _changes(table: Table, column: str) -> np.ndarray:
    """[rows] whether a cell differs from the one above."""
    cells = table.columns[column]
    plain = (cells.indices if table.is_text(column) else cells).to_numpy(zero_copy_only=False)
    return np.append(True, plain[1:] != plain[:-1])


def _rise(series: np.ndarray, time: np.ndarray) -> np.ndarray:
    """[pairs − 1] whether each pair is followed by a greater one."""
    return (series[1:] > series[:-1]) | ((series[1:] == series[:-1]) & (time[1:] > time[:-1]))


def _time_within_series(series: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Whole numbers that sort as the pairs do. Only the distinct times are compared."""
    coded = pa.array(time).dictionary_encode()
    rank = np.unique(coded.dictionary.to_numpy(), return_inverse=True)[1]
    return series * np.int64(len(rank)) + rank.take(coded.indices.to_numpy())
