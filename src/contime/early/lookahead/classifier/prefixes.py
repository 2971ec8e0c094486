"""The rows that the classifier learns from: a few prefixes of each series, in folds."""

from dataclasses import dataclass, replace

import numpy as np

from contime.data.series import SeriesSet
from contime.early.lookahead.batch import each_series, inputs_at
from contime.early.lookahead.features.summaries import Scale, input_count

FOLDS = 4
ROWS = 24_000  # aimed at; prefixes of one series are alike, so more add little
CELLS = 40_000_000  # rows × inputs aimed at, when there are very many variables
MOST_INPUTS = 6001  # the plainest summaries come first, and 500 variables keep twelve each
PREFIXES = (2, 24)  # the fewest and the most per series
# Fractions of the timeline. Times are drawn from a little before 0 to a little past the horizon,
# which puts some prefixes at each, and half of them move on to an observation within reach.
BEFORE, AFTER, REACH = 0.02, 0.06, 0.1


@dataclass(frozen=True)
class PrefixRows:
    """The training table, with one row for each sampled prefix of a series."""

    inputs: np.ndarray  # [rows, inputs] float32; column 0 is the fraction of the timeline
    times: np.ndarray  # [rows] in the data's unit
    labels: np.ndarray  # [rows]
    weight: np.ndarray  # [rows] with mean 1
    fold: np.ndarray  # [rows]
    prior: np.ndarray  # [classes]
    per_series: int
    folds: int
    variables: int = 1

    def of(self, series: np.ndarray) -> np.ndarray:
        """Find the rows of those series."""
        return (series[:, None] * self.per_series + np.arange(self.per_series)).ravel()

    def take(self, rows: np.ndarray) -> "PrefixRows":
        """Keep those rows, with no input but the time."""
        kept = {name: getattr(self, name)[rows] for name in ("times", "labels", "weight", "fold")}
        return replace(self, inputs=self.inputs[rows, :1], **kept)

    @property
    def fraction(self) -> np.ndarray:
        return self.inputs[:, 0].astype(np.float64)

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
    """Assign [series] folds, by cutting each class's groups, in their order, into FOLDS runs.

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
    series: SeriesSet, horizon: float, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw [series, count] rising times, like those at which checks happen, and their weights.

    The expected weight at a time depends on nothing that follows it. A live system cannot know that
    a series is about to end, so the end must be no likelier a prefix than any other time.
    """
    shape, end = (len(series), count), np.minimum(series.end, horizon)[:, None]
    length = end + horizon * (BEFORE + AFTER * (end == horizon))
    times = (np.arange(count) + rng.random(shape)) / count * length - BEFORE * horizon
    moves = rng.random(shape) < 0.5
    for i, row in enumerate(times):
        seen = np.append(series.time[series.offsets[i] : series.offsets[i + 1]], np.inf)
        row[moves[i]] = np.minimum(seen[seen.searchsorted(row)], row + REACH * horizon)[moves[i]]
    times = np.sort(np.clip(times, 0, horizon))
    # A short series has its prefixes closer together, so each counts less.
    return np.minimum(times, end), length * (times <= end)


def sample_prefixes(
    scale: Scale,
    series: SeriesSet,
    labels: np.ndarray,
    fold: np.ndarray,
    classes: int,
    rng: np.random.Generator,
) -> PrefixRows:
    count = int(np.clip(min(ROWS, CELLS / input_count(scale)) / len(series), *PREFIXES))
    times, weight = prefix_times(series, scale.horizon, count, rng)
    inputs = inputs_at(scale, each_series(scale, series), times, slice(MOST_INPUTS))
    return PrefixRows(
        inputs,
        times.ravel(),
        np.repeat(labels, count),
        weight.ravel() / weight.mean(),
        np.repeat(fold, count),
        class_prior(labels, classes),
        count,
        int(fold.max()) + 1,
        len(scale.centre),
    )
