"""Grouping the series that a split must keep together: one patient's, and copies of one."""

import numpy as np

from contime.data.series import SeriesSet

_OPENING = 24  # observations
_SHORT_OPENING = 8  # enough for measurements, but not for codes, which follow protocols
_COMMON = 0.2  # more series than this share may be alike because the data is coarse
_VARIED = 6  # openings with fewer distinct values, such as a flat line, are alike by chance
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
    measured = ~np.isin(np.arange(len(series.variables)), series.static)
    hashes = np.zeros((3, len(series)), np.int64)  # 0 where a series has too little to compare
    for index, own in enumerate(map(slice, series.offsets[:-1], series.offsets[1:])):
        rows = measured.take(series.variable[own]) if series.static else slice(None)
        time, variable, value = (a[own][rows] for a in (series.time, series.variable, series.value))
        pairs = variable[:_OPENING] + 1j * value[:_OPENING]  # each as one number, to compare
        short = pairs[:_SHORT_OPENING]
        if len(time):
            hashes[0, index] = hash((time.tobytes(), variable.tobytes(), value.tobytes()))
        if len(set(pairs.tolist())) >= _VARIED:
            hashes[1, index] = hash(pairs.tobytes())
        if len({pair for pair in short.tolist() if pair.imag not in (0, 1)}) >= _VARIED:
            hashes[2, index] = hash(short.tobytes())
    whole, *begun = (numbered(keys, keys != 0) for keys in hashes)
    # A varied series among many different ones is a copy however often it comes.
    telling = (hashes[1] != 0) & (whole.max() + 1 >= _KINDS)
    same = numbered(whole, _is_uncommon(whole) | telling)
    return [same, *(numbered(groups, _is_uncommon(groups)) for groups in begun)]


def _is_uncommon(groups: np.ndarray) -> np.ndarray:
    return np.bincount(groups)[groups] <= max(2, _COMMON * len(groups))
