"""A table's rows gathered by series and time. Nothing after this has to sort them again."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from contime.data.readers.arrays import ranks, spans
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
        changes = _changes(table, table.roles["id"]) | _changes(table, column)
        bounds = np.flatnonzero(np.append(changes, True)).astype(np.int32)
        heads = table.take(bounds[:-1], column)
        series, ids = heads.ids()
        return cls.of_runs(ids, series, read_times(heads, column, decimal, dates), bounds)

    @classmethod
    def of_runs(
        cls, ids: np.ndarray, series: np.ndarray, times: Times, bounds: np.ndarray
    ) -> "Moments":
        """From the runs in the file's order. Run `i` is the rows `bounds[i]:bounds[i + 1]`."""
        if _rise(series, times.sortable):
            return cls(ids, series, times, bounds)
        ranked, new = _sorted(series, times)
        moment = np.empty(len(new), np.int32)
        moment[ranked] = np.cumsum(new, dtype=np.int32) - 1
        by_series = stable_order(series).astype(np.int32)
        runs = Runs(moment[by_series], bounds[by_series])

        counts, firsts = np.diff(bounds)[ranked], ranked[new]
        order = spans(bounds[ranked], counts)
        bounds = np.append(0, np.cumsum(np.add.reduceat(counts, np.flatnonzero(new))))
        return cls(ids, series[firsts], times.take(firsts), bounds, order, runs)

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
        """The rows of some moments, each with its moment's of `numbers`, unless that is -1."""
        bounds = self.bounds[part.start : part.stop + 1]
        if self.order is None:
            rows = np.arange(bounds[0], bounds[-1], dtype=np.intp)
        else:
            rows = self.order[bounds[0] : bounds[-1]].astype(np.intp)
        each = numbers.repeat(np.diff(bounds))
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


def _rise(series: np.ndarray, time: np.ndarray) -> bool:
    """Whether each pair is followed by a greater one."""
    later = (series[1:] == series[:-1]) & (time[1:] > time[:-1])
    return bool((later | (series[1:] > series[:-1])).all())


def _sorted(series: np.ndarray, times: Times) -> tuple[np.ndarray, np.ndarray]:
    """The stable order of the pairs, and for each in that order whether it is a new one."""
    key = ranks(times.sortable)
    key += series * (key.max() + 1)
    order = stable_order(key).astype(np.int32)
    key = key[order]
    return order, np.append(True, key[1:] != key[:-1])
