"""Split a data set into train, validation and test rows, the same for every method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from contime.data.dataset import Dataset
from contime.errors import InputError

FOLDS = {"default": 10, "subject": 5}
VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Split:
    """The ascending positions of each side's rows."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def _strata(group: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Rank each group by the rarest class among its rows; 0 is the rarest of all."""
    rank = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    return pd.Series(rank[labels]).groupby(group).min().to_numpy()


def _validation(strata: np.ndarray, rest: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Choose a tenth of each stratum of `rest`: at least one group, but never training's last."""
    chosen = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = np.flatnonzero(rest & (strata == stratum))
        if len(members) > 1:
            count = max(1, round(VALIDATION_SHARE * len(members)))
            chosen[rng.choice(members, count, replace=False)] = True
    return chosen


def split(dataset: Dataset, index: int, seed: int, scheme: str = "default") -> Split:
    """Return split number `index`. For one seed, different indices have disjoint test sets.

    `default` tests on a stratified tenth, with whole groups where the data set asks for that.
    `subject` tests on a fifth of the groups, so that indices 0 to 4 cover each group once.
    A data set that is cut in time has the same split for every index. One in blocked folds tests
    on fold `index` and validates on the next.
    """
    if scheme not in FOLDS:
        raise InputError(f"unknown split scheme {scheme!r}; choose from {', '.join(FOLDS)}")
    units = dataset.units
    if "part" in units:
        return Split(*(np.flatnonzero(units["part"] == p) for p in ("train", "validation", "test")))
    if "fold" in units:
        fold = units["fold"].to_numpy()
        if not 0 <= index < (count := fold.max() + 1):
            raise InputError(f"{dataset.name} has {count} folds; set its `splits` to that or fewer")
        turn = (fold - index) % count
        return Split(*(np.flatnonzero(side) for side in (turn > 1, turn == 1, turn == 0)))
    if not 0 <= index < FOLDS[scheme]:
        raise InputError(f"split {index}: the {scheme} scheme has {FOLDS[scheme]} test sets")
    grouped = scheme == "subject" or dataset.split_by_group
    group = pd.factorize(units["group"])[0] if grouped else np.arange(len(units))
    strata = _strata(group, dataset.labels)
    # The groups are dealt to the folds in turn, from one shuffled stratum after another.
    # scikit-learn's stratified splitters refuse a class with too few members, and the grouped one
    # loops over the groups in Python, which every job would pay for.
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    test = np.argsort(order) % FOLDS[scheme] == index
    validation = _validation(strata, ~test, np.random.default_rng([seed, index + 1]))
    return Split(*(np.flatnonzero(side[group]) for side in (~test & ~validation, validation, test)))
