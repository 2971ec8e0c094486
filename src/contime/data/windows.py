"""Cut a person's timeline into overlapping windows, and split them in time.

Everything here looks at times and labels alone. Times are in minutes.
"""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from contime.errors import InputError

WINDOW = 100.0
MIN_ROWS = 75  # recorded minutes that a window needs, whatever its label
CUT_STEP = 25.0
SHARES = {"train": 0.6, "validation": 0.1, "test": 0.3}
LIMITS: dict[Any, int] = {"train": 1500, "validation": 400, "test": 1000}  # windows, over all users
FOLDS = 5
FOLD_LIMITS = dict.fromkeys(range(FOLDS), 500)  # three folds train, so as many windows as in LIMITS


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


def cut(windows: pd.DataFrame, bouts: np.ndarray, earlier: list[pd.DataFrame]) -> np.ndarray:
    """Give each window its side, train, validation or test, in that order, or "" in a gap.

    Among the cuts that divide no episode, this takes the one whose counts of balanced pairs have
    the largest geometric mean, weighted by SHARES. A user with too few episodes for three sides
    goes where the pool of `earlier` users gains most.
    """
    start, label = windows["start"].to_numpy(), windows["label"].to_numpy()
    grid = np.arange(start[0] - 2 * WINDOW, start[-1] + 3 * WINDOW, CUT_STEP)
    divides = (bouts[:, :1] < grid) & (grid + WINDOW <= bouts[:, 1:])
    grid = grid[~divides.any(axis=0)]
    # Of cuts that leave the same windows on each side, the first stands for all.
    passed = np.searchsorted(start, [grid - WINDOW, grid + WINDOW]).sum(axis=0)
    grid = grid[np.unique(passed, return_index=True)[1]]
    a, b = (grid[index] for index in np.triu_indices(len(grid)))
    # [cuts, sides] the range of starts, which leaves a window's length unused after `a` and `b`.
    low = np.column_stack([a - np.inf, a, b]) + WINDOW
    high = np.column_stack([a, b, b + np.inf]) - WINDOW
    starts = (start[label == cls] for cls in (0, 1))
    pairs = np.minimum(*(own.searchsorted(high) - own.searchsorted(low) for own in starts)).clip(0)
    weights, complete = np.array(list(SHARES.values())), pairs.all(axis=1)
    if complete.any():
        score = np.where(complete, (np.log(pairs.clip(1)) * weights).sum(axis=1), -np.inf)
    else:
        others = sum(pair_counts(table, SHARES) for table in earlier)
        score = (np.log1p(pairs + others) * weights).sum(axis=1)
    best = score.round(9).argmax()
    inside = (low[best, :, None] <= start) & (start < high[best, :, None])
    return np.select(list(inside), list(SHARES), "")


def blocks(windows: pd.DataFrame, bouts: np.ndarray, earlier: list[pd.DataFrame]) -> np.ndarray:
    """Give each window its fold, or −1 in a gap.

    The timeline is cut into at most FOLDS blocks, which join the folds that have the fewest
    episodes of the `earlier` users. Cuts lie midway between episodes, with a window's length unused
    at each. They minimise the variance of a mean over the blocks, taking a window's length of
    balanced pairs as one unit: the sum of 1 / episodes + 1 / units.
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

    held = np.zeros(FOLDS, int)
    for table in earlier:
        events = table.query("label == 1 and part >= 0").drop_duplicates("group")
        held += np.bincount(events["part"], minlength=FOLDS)
    folds = np.argsort(held, kind="stable")[: len(bouts)]
    chosen = [inside(i, j) for i, j in pairwise((0, *best(0, len(folds))[1]))]
    return np.select(chosen, list(folds), -1)


def pair_counts(windows: pd.DataFrame, parts: Iterable[Any]) -> np.ndarray:
    """Return the size of the smaller class in each part."""
    labels = [windows.loc[windows["part"] == part, "label"] for part in parts]
    return np.array([np.bincount(side, minlength=2).min() for side in labels])


def select(users: dict[str, pd.DataFrame], activity: str, folds: bool) -> tuple[pd.DataFrame, int]:
    """Choose windows within the limits, and count how many there were before the limits.

    A window's `part` is its fold, or without `folds` its side of one cut. Classes are balanced
    within each user and part, so that knowing the user says nothing about the label.
    """
    divide, limits = (blocks, FOLD_LIMITS) if folds else (cut, LIMITS)
    tables: list[pd.DataFrame] = []
    for user, timeline in users.items():
        time, label = timeline["time"].to_numpy(), timeline[activity].to_numpy()
        windows = labelled_windows(time, label)
        if windows["label"].nunique() == 2:
            part = divide(windows, episodes(time, label), tables)
            tables.append(windows.assign(user=user, part=part))
    pairs = np.array([pair_counts(table, limits) for table in tables]).reshape(-1, len(limits))
    if not (total := pairs.sum(axis=0)).all():
        raise InputError(f"{activity}: no cut in time leaves both classes on each side")
    allowed = np.minimum(total, np.array(list(limits.values())) // 2)
    kept = []
    for table, counts in zip(tables, pairs * allowed // total, strict=True):
        chosen = []
        for (part, count), cls in product(zip(limits, counts, strict=True), (0, 1)):
            rows = np.flatnonzero((table["part"] == part) & (table["label"] == cls))
            chosen.append(rows[np.arange(count) * len(rows) // max(count, 1)])  # an even stride
        kept.append(table.iloc[np.sort(np.concatenate(chosen))])
    return pd.concat(kept, ignore_index=True), 2 * int(total.sum())
