"""Cut a person's timeline into overlapping windows, and split them in time.

Everything here looks at times and labels alone. Times are in minutes.
"""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

WINDOW = 100.0
MIN_ROWS = 75  # recorded minutes that a window needs, whatever its label
CUT_STEP = 25.0
SHARES = {"train": 0.6, "validation": 0.1, "test": 0.3}
LIMITS = {"train": 1500, "validation": 400, "test": 1000}  # windows, over all users
FOLDS, FOLD_LIMIT = 5, 500  # three folds train, so as many windows as in LIMITS


def episodes(time: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Find [episodes, 2] the first and last time of each bout. No window reaches two of them."""
    active = time[label == 1]
    bouts = np.split(active, np.flatnonzero(np.diff(active) >= WINDOW) + 1)
    return np.array([(bout[0], bout[-1]) for bout in bouts if len(bout)]).reshape(-1, 2)


def labelled_windows(time: np.ndarray, label: np.ndarray) -> pd.DataFrame:
    """Make one window from each recorded minute on: its start, label and group.

    It is positive if any of its rows is, negative if all are known not to be, and else left out.
    Positives are grouped by episode and negatives by stretches of two windows' length.
    """
    first = np.unique(np.floor(time), return_index=True)[1]
    start = time[first]
    stop = np.searchsorted(time, start + WINDOW)

    def count(flag: np.ndarray) -> np.ndarray:
        total = np.concatenate([[0], np.cumsum(flag)])
        return total[stop] - total[first]

    positive = count(label == 1) > 0
    usable = (stop - first >= MIN_ROWS) & (positive | (count(np.isnan(label)) == 0))
    episode = np.searchsorted(episodes(time, label)[:, 1], start)
    block = (start // (2 * WINDOW)).astype(int)
    group = [
        f"episode-{e}" if p else f"block-{b}"
        for p, e, b in zip(positive, episode, block, strict=True)
    ]
    return pd.DataFrame({"start": start, "label": positive.astype(int), "group": group})[usable]


def _bounds(a: np.ndarray, b: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each side's range of starts, leaving a window's length unused after `a` and `b`."""
    return [(a - np.inf, a - WINDOW), (a + WINDOW, b - WINDOW), (b + WINDOW, b + np.inf)]


def cut(windows: pd.DataFrame, bouts: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Give each window its side, train, validation or test, in that order, or "" in a gap.

    Among the cuts that divide no episode, this takes the one whose counts of balanced pairs have
    the largest geometric mean, weighted by SHARES. A user with too few episodes for three sides
    goes where the pool gains most; `others` [3] counts the pairs that it already has.
    """
    start, label = windows["start"].to_numpy(), windows["label"].to_numpy()
    grid = np.arange(start[0] - 2 * WINDOW, start[-1] + 3 * WINDOW, CUT_STEP)
    divides = (bouts[:, :1] < grid) & (grid + WINDOW <= bouts[:, 1:])
    grid = grid[~divides.any(axis=0)]
    # Of cuts that leave the same windows on each side, the first stands for all.
    passed = np.searchsorted(start, [grid - WINDOW, grid + WINDOW]).sum(axis=0)
    grid = grid[np.unique(passed, return_index=True)[1]]
    a, b = (grid[index] for index in np.triu_indices(len(grid)))

    def count(cls: int, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        own = start[label == cls]
        return (np.searchsorted(own, high) - np.searchsorted(own, low)).clip(0)

    pairs = np.column_stack([np.minimum(count(0, *r), count(1, *r)) for r in _bounds(a, b)])
    weights, complete = np.array(list(SHARES.values())), pairs.all(axis=1)
    if complete.any():
        score = np.where(complete, (np.log(pairs.clip(1)) * weights).sum(axis=1), -np.inf)
    else:
        score = (np.log1p(pairs + others) * weights).sum(axis=1)
    best = score.round(9).argmax()
    inside = [(low <= start) & (start < high) for low, high in _bounds(a[best], b[best])]
    return np.select(inside, list(SHARES), "")


def blocks(windows: pd.DataFrame, bouts: np.ndarray, count: int) -> np.ndarray:
    """Give each window its block of the timeline, from 0 to `count` − 1, or −1 in a gap.

    Cuts lie midway between episodes, with a window's length unused at each. They minimise the
    variance of a mean over the blocks, taking a window's length of balanced pairs as one unit:
    the sum of 1 / episodes + 1 / units.
    """
    start, label = windows["start"].to_numpy(), windows["label"].to_numpy()
    edges = np.array([-np.inf, *(bouts[:-1, 1] + bouts[1:, 0]) / 2, np.inf])

    def inside(i: int, j: int) -> np.ndarray:
        return (edges[i] + WINDOW / 2 <= start) & (start + WINDOW <= edges[j] - WINDOW / 2)

    @cache
    def best(i: int, left: int) -> tuple[float, tuple[int, ...]]:
        """The score and the further edges of the best `left` blocks from edge `i` on."""
        found = []
        for j in range(i + 1, len(bouts) - left + 2) if left > 1 else [len(bouts)]:
            score, rest = best(j, left - 1) if left > 1 else (0.0, ())
            pairs = np.bincount(label[inside(i, j)], minlength=2).min()
            found.append((score + 1 / (j - i) + WINDOW / (1 + pairs), (j, *rest)))
        return min(found)

    chosen = [inside(i, j) for i, j in pairwise((0, *best(0, count)[1]))]
    return np.select(chosen, list(range(count)), -1)


def pair_counts(windows: pd.DataFrame, parts: Iterable[Any] = SHARES) -> np.ndarray:
    """Return the size of the smaller class in each part."""
    labels = [windows.loc[windows["part"] == part, "label"] for part in parts]
    return np.array([np.bincount(side, minlength=2).min() for side in labels])


def balance(windows: pd.DataFrame, pairs: np.ndarray, parts: Iterable[Any]) -> pd.DataFrame:
    """Keep `pairs` [parts] windows of each class in each part, at an even stride and none twice."""
    kept = []
    for part, count in zip(parts, pairs, strict=True):
        for cls in (0, 1):
            rows = np.flatnonzero((windows["part"] == part) & (windows["label"] == cls))
            kept.append(rows[np.arange(count) * len(rows) // max(count, 1)])
    return windows.iloc[np.sort(np.concatenate(kept))]


def select(timelines: dict[str, tuple[np.ndarray, np.ndarray]]) -> tuple[pd.DataFrame, int]:
    """Choose balanced windows within LIMITS, and count how many there were before the limits.

    `timelines` maps each user to (time, label). Classes are balanced within each user and side,
    so that knowing the user says nothing about the label.
    """
    tables, pairs = [], np.zeros((0, 3), int)
    for user, (time, label) in timelines.items():
        windows = labelled_windows(time, label)
        if windows["label"].nunique() == 2:
            part = cut(windows, episodes(time, label), pairs.sum(axis=0))
            tables.append(windows.assign(user=user, part=part))
            pairs = np.vstack([pairs, pair_counts(tables[-1])])
    return _thinned(tables, LIMITS)


def select_folds(timelines: dict[str, tuple[np.ndarray, np.ndarray]]) -> tuple[pd.DataFrame, int]:
    """Choose balanced windows in FOLDS folds that share out the episodes.

    A timeline is cut between episodes into at most FOLDS blocks, each of which joins another of the
    folds that have the fewest episodes so far.
    """
    tables, held = [], np.zeros(FOLDS, int)
    for user, (time, label) in timelines.items():
        windows, bouts = labelled_windows(time, label), episodes(time, label)
        if windows["label"].nunique() == 2:
            folds = np.argsort(held, kind="stable")[: len(bouts)]
            block = blocks(windows, bouts, len(folds))
            tables.append(windows.assign(user=user, part=np.where(block < 0, -1, folds[block])))
            events = tables[-1].query("label == 1 and part >= 0").drop_duplicates("group")
            held += np.bincount(events["part"], minlength=FOLDS)
    chosen, available = _thinned(tables, dict.fromkeys(range(FOLDS), FOLD_LIMIT))
    return chosen.rename(columns={"part": "fold"}), available


def _thinned(tables: list[pd.DataFrame], limits: dict[Any, int]) -> tuple[pd.DataFrame, int]:
    pairs = np.array([pair_counts(table, limits) for table in tables]).reshape(-1, len(limits))
    total = pairs.sum(axis=0)
    if not total.all():
        raise ValueError("no cut in time leaves both classes on each side")
    allowed = np.minimum(total, np.array(list(limits.values())) // 2)
    kept = [balance(t, p * allowed // total, limits) for t, p in zip(tables, pairs, strict=True)]
    return pd.concat(kept, ignore_index=True), 2 * int(total.sum())
