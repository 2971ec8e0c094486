"""The rows that the classifier learns from: a few prefixes of each series, in folds."""

from dataclasses import dataclass

import numpy as np

from contime.data.series import SeriesSet
from contime.early.lookahead.kernels import Scale
from contime.early.lookahead.summaries import input_count, summarise

FOLDS = 4
ROWS = 24_000  # aimed at; prefixes of one series are alike, so more add little
CELLS = 40_000_000  # rows × inputs aimed at, when there are very many variables
PREFIXES = (4, 24)  # the fewest and the most per series


@dataclass(frozen=True)
class Prefixes:
    inputs: np.ndarray  # [rows, inputs] float32; column 0 is the fraction of the timeline
    labels: np.ndarray  # [rows]
    weight: np.ndarray  # [rows] with mean 1
    fold: np.ndarray  # [rows]
    prior: np.ndarray  # [classes]
    per_series: int

    @property
    def folds(self) -> int:
        return int(self.fold.max()) + 1

    @property
    def outputs(self) -> int:
        return 1 if len(self.prior) == 2 else len(self.prior)

    @property
    def prior_logit(self) -> np.ndarray:
        """[outputs]"""
        return np.log(self.prior / self.prior[0])[-self.outputs :]

    @property
    def targets(self) -> np.ndarray:
        """[rows, outputs] one-hot."""
        return np.eye(len(self.prior))[self.labels][:, -self.outputs :]


def class_prior(labels: np.ndarray, classes: int) -> np.ndarray:
    """[classes] shares, none of them zero."""
    counts = np.bincount(labels, minlength=classes) + 0.5
    return counts / counts.sum()


def cut_folds(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """[series] folds: each class's groups, in the order given, cut into FOLDS runs.

    Runs rather than a shuffle, because neighbours in a file are often neighbours in time.
    scikit-learn's splitters would refuse a class with fewer members than folds.
    """
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    stratum = np.rint(np.bincount(group, labels) / np.bincount(group))
    fold = np.empty(len(first), int)
    for turn, label in enumerate(np.unique(stratum)):
        members = np.flatnonzero(stratum == label)
        runs = np.argsort(np.argsort(first[members])) * FOLDS // len(members)
        fold[members] = runs if len(members) >= FOLDS else (runs + turn) % FOLDS
    return np.unique(fold, return_inverse=True)[1][group]


def prefix_times(
    series: SeriesSet, span: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """[series, count] times spread over each span, of the kinds at which checks happen."""
    shape = (len(series), count)
    # The overshoot puts some prefixes at the very start and some at full length.
    fraction = np.clip((np.arange(count) + rng.random(shape)) / count * 1.07 - 0.01, 0, 1)
    times = fraction * span[:, None]
    at_observation = rng.random(shape) < 0.5
    for i, row in enumerate(times):
        seen = series.time[series.offsets[i] : series.offsets[i + 1]]
        latest = np.searchsorted(seen, row, side="right") - 1
        move = at_observation[i] & (latest >= 0)
        row[move] = seen[latest[move]]
    return np.sort(times)


def sample_prefixes(
    scale: Scale,
    series: SeriesSet,
    labels: np.ndarray,
    fold: np.ndarray,
    classes: int,
    rng: np.random.Generator,
) -> Prefixes:
    count = int(np.clip(min(ROWS, CELLS / input_count(scale)) / len(series), *PREFIXES))
    span = np.minimum(series.end, scale.horizon)
    inputs = summarise(scale, series, prefix_times(series, span, count, rng))
    # A short series has its prefixes closer together. Unweighted, it would count more than its
    # share at early times, and its class with it.
    weight = np.maximum(span / scale.horizon, 0.05)
    return Prefixes(
        inputs.reshape(len(series) * count, -1),
        np.repeat(labels, count),
        np.repeat(weight / weight.mean(), count),
        np.repeat(fold, count),
        class_prior(labels, classes),
        count,
    )
