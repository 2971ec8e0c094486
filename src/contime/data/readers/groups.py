"""Grouping the series that a split must keep together: one patient's, and copies of one."""

import numpy as np

from contime.data.readers.arrays import distinct, spans
from contime.data.series import SeriesSet

_OPENING = 24  # observations
_SHORT_OPENING = 8  # enough for measurements, but not for codes, which follow protocols
_COMMON = 0.2  # more series than this share may be alike because the data is coarse
_CACHED = 1 << 15  # so many numbers stay in the processor's cache
_KINDS = 10  # data with fewer different series is coarse


def numbered(keys: np.ndarray, given: np.ndarray) -> np.ndarray:
    """[series] one number for equal keys. A series whose key is not `given` has its own."""
    numbers = np.arange(len(keys)) + len(keys)
    numbers[given] = np.unique(keys[given], return_inverse=True)[1]
    return by_first_member(numbers)


def by_first_member(groups: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 in the order of their first series."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def merged_groups(*links: np.ndarray) -> np.ndarray:
    """[series] one number for all that are linked, through any of several numberings from 0."""
    groups = np.arange(count := len(links[0]))
    while True:
        before = groups
        for link in links:
            lowest = np.full(count, count)
            np.minimum.at(lowest, link, groups)
            groups = lowest[link]
        groups = groups[groups]
        if (groups == before).all():
            return by_first_member(groups)


def copies(series: SeriesSet) -> list[np.ndarray]:
    """Numberings that link series with the same observations, or the same opening on any clock."""
    time, variable, value, offsets = series.time, series.variable, series.value, series.offsets
    if series.static:
        measured = np.flatnonzero(~np.isin(variable, series.static))
        time, variable, value = time[measured], variable[measured], value[measured]
        offsets = measured.searchsorted(offsets)
    counts = np.diff(offsets)
    what = _mixed((value + 0.0).view(np.uint64))
    what += variable.astype(np.uint32)
    what = _mixed(what)

    opened = np.minimum(counts, _OPENING)
    rows, owner = spans(offsets[:-1], opened), np.repeat(np.arange(len(series)), opened)
    rank = rows - offsets[owner]
    opening, value = what[rows], value[rows]

    def varied(chosen: np.ndarray) -> np.ndarray:
        """Openings of a few distinct values, such as a flat line, are alike by chance."""
        values = distinct(opening[chosen] << 32 >> 32 | owner[chosen].astype(np.uint64) << 32)
        return np.bincount((values >> 32).astype(np.int64), minlength=len(series)) >= 6

    def begun(length: int, eligible: np.ndarray) -> np.ndarray:
        parts = (opening + rank.astype(np.uint64))[rank < length]
        groups = _alike(parts, np.minimum(counts, length), eligible)
        return numbered(groups, _is_uncommon(groups))

    changing = varied(rank < _OPENING)
    numbers = varied((rank < _SHORT_OPENING) & (value != 0) & (value != 1))
    what += (time + 0.0).view(np.uint64)
    whole = _alike(what, counts, counts > 0)
    # A varied series among many different ones is a copy however often it comes.
    telling = changing & (len(distinct(whole)) >= _KINDS)
    return [
        numbered(whole, _is_uncommon(whole) | telling),
        begun(_OPENING, changing),
        begun(_SHORT_OPENING, numbers),
    ]


def _alike(parts: np.ndarray, counts: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """[series] one number for those with the same `parts`, of which each has `counts` in turn."""
    sums, some = np.zeros(len(counts), np.uint64), counts > 0
    sums[some] = np.add.reduceat(_mixed(parts), (np.cumsum(counts) - counts)[some])
    return numbered(sums, eligible)


def _is_uncommon(groups: np.ndarray) -> np.ndarray:
    return np.bincount(groups)[groups] <= max(2, _COMMON * len(groups))


def _mixed(bits: np.ndarray) -> np.ndarray:
    """Hash each number in place, by the finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    for part in np.array_split(bits, len(bits) // _CACHED + 1):
        part ^= part >> 30
        part *= np.uint64(0xBF58476D1CE4E5B9)
        part ^= part >> 27
        part *= np.uint64(0x94D049BB133111EB)
        part ^= part >> 31
    return bits
