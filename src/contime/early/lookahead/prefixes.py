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


def deal_folds(labels: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[series] folds: whole groups dealt in order of their mean label, to spread every class.

    scikit-learn's splitters refuse classes with fewer members than folds.
    """
    group = np.unique(groups, return_inverse=True)[1]
    mean_label = np.bincount(group, labels) / np.bincount(group)
    order = np.lexsort((rng.random(len(mean_label)), mean_label))
    return (np.argsort(order) % FOLDS)[group]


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
