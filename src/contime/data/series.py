"""Irregular time series, stored end to end so that no series is padded."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SeriesSet:
    """Many series, of which `i` has the observations `offsets[i]:offsets[i + 1]`.

    They are ordered by time and then variable. Times count from 0 in the data's own unit.
    A series may have no observation.
    """

    ids: np.ndarray  # [series] str objects
    offsets: np.ndarray  # [series + 1] int64
    time: np.ndarray  # [observations] float64
    variable: np.ndarray  # [observations] int32, an index into `variables`
    value: np.ndarray  # [observations] float64, finite
    end: np.ndarray  # [series] float64, the time up to which each series is known
    variables: tuple[str, ...]
    # The variables that are attributes, given at time 0. They alone are no evidence to stop on.
    static: tuple[int, ...] = ()

    @classmethod
    def build(
        cls,
        ids: np.ndarray,
        series: np.ndarray,
        time: np.ndarray,
        variable: np.ndarray,
        value: np.ndarray,
        variables: tuple[str, ...],
        end: np.ndarray | float | None = None,
        static: tuple[int, ...] = (),
    ) -> "SeriesSet":
        """Collect observations given in any order. `series` indexes `ids`.

        Without `end`, each series is known up to its last observation.
        """
        series, variable = np.asarray(series, np.intp), np.asarray(variable, np.int32)
        time, value = np.asarray(time, np.float64), np.asarray(value, np.float64)
        # Complex numbers sort by one part and then the other, in one pass that merges sorted runs.
        order = np.argsort(key := series + 1j * time, kind="stable")
        moment = np.cumsum(np.diff(key[order], prepend=0) != 0)
        order = order[order_by_moment(moment, variable[order], value[order])]
        offsets = series[order].searchsorted(np.arange(len(ids) + 1))
        if end is None:
            end = np.zeros(len(ids))
            np.maximum.at(end, series, time)
        ids, end = np.asarray(ids, object), np.full(len(ids), end, np.float64)
        observations = time[order], variable[order], value[order]
        return cls(ids, offsets, *observations, end, tuple(variables), static)

    @classmethod
    def join(cls, parts: Iterable["SeriesSet"], expected: int = 0) -> "SeriesSet":
        """One or more sets end to end. The arrays grow in place, so that none is held twice.

        Growing is slow, so they begin with room for the `expected` observations.
        """
        fields = [np.empty(expected, kind) for kind in (np.float64, np.int32, np.float64)]
        ids, offsets, end, size = [], [np.zeros(1, np.int64)], [], 0
        for part in parts:
            for joined, own in zip(fields, (part.time, part.variable, part.value), strict=True):
                joined.resize(max(len(joined), size + len(own)), refcheck=False)
                joined[size : size + len(own)] = own
            ids.append(part.ids)
            offsets.append(part.offsets[1:] + size)
            end.append(part.end)
            size += len(part.time)
        for joined in fields:
            joined.resize(size, refcheck=False)
        heads, (time, variable, value) = (np.concatenate(ids), np.concatenate(offsets)), fields
        return cls(*heads, time, variable, value, np.concatenate(end), part.variables, part.static)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def owner(self) -> np.ndarray:
        """[observations] the index of each observation's series."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    @property
    def first(self) -> np.ndarray:
        """[series] the time of the first observation that is no attribute; infinite for none."""
        attribute = np.isin(np.arange(len(self.variables)), self.static)
        first, position = np.full(len(self), np.inf), self.offsets[:-1].copy()
        searching = np.arange(len(self))
        while len(searching := searching[position[searching] < self.offsets[1:][searching]]):
            found = ~attribute[self.variable[position[searching]]]
            first[searching[found]] = self.time[position[searching[found]]]
            searching = searching[~found]
            position[searching] += 1
        return first

    def take(self, index: np.ndarray) -> "SeriesSet":
        """The series at the given positions, in that order."""
        counts = np.diff(self.offsets)[index]
        offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)
        rows = spans(self.offsets[:-1][index], counts)
        observations = self.time[rows], self.variable[rows], self.value[rows]
        ids, end = self.ids[index], self.end[index]
        return SeriesSet(ids, offsets, *observations, end, self.variables, self.static)


def order_by_moment(moment: np.ndarray, variable: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The order of `np.lexsort((value, variable, moment))`. `moment` is int64, from 0."""
    key = moment * (int(variable.max(initial=0)) + 1)
    key += variable
    order = np.argsort(key, kind="stable")
    key = key[order]
    if (repeats := key[1:] == key[:-1]).any():
        tied = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
        among = key[tied] + 1j * value[order[tied]]
        order[tied] = order[tied][np.argsort(among, kind="stable")]
    return order


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges of `counts[i]` numbers from `starts[i]`, end to end."""
    numbers = np.repeat(starts + counts - np.cumsum(counts, dtype=starts.dtype), counts)
    return numbers + np.arange(len(numbers), dtype=starts.dtype)
