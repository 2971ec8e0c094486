"""Setting part of a user's data aside, and scoring a model on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, roc_auc_score

from contime.data.duplicates import text_groups
from contime.data.readers.messages import listed
from contime.errors import InputError

HELD_OUT = 0.2
MIN_PER_CLASS = 3  # one each to train on, to tune on and to score on
RESAMPLES = 200


@dataclass(frozen=True)
class Quality:
    """Scores on rows that played no part in fitting or tuning."""

    auroc: float  # the mean of one class against the rest, where there are more than two
    auroc_interval: tuple[float, float]  # 95%, by a bootstrap within each class
    accuracy: float
    recall: tuple[float, ...]  # [classes]
    counts: tuple[int, ...]  # [classes] rows scored

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(self.recall))

    @property
    def majority_accuracy(self) -> float:
        return max(self.counts) / sum(self.counts)


def require_examples(source: str, classes: Sequence[object], labels: np.ndarray) -> None:
    counts = np.bincount(labels, minlength=len(classes))
    if scarce := [classes[index] for index in np.flatnonzero(counts < MIN_PER_CLASS).tolist()]:
        raise InputError(
            f"{source}: fewer than {MIN_PER_CLASS} examples of class {listed(scarce)}; "
            "each class needs one to train on, one to tune on and one to score on"
        )


def set_aside(labels: np.ndarray, fraction: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions (kept, aside). Unlike scikit-learn's split, even a rare class is on both sides."""
    generator = np.random.default_rng(seed)
    aside = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = generator.permutation(np.flatnonzero(labels == label))
        aside[members[: max(1, round(fraction * len(members)))]] = True
    return np.flatnonzero(~aside), np.flatnonzero(aside)


def set_texts_aside(
    source: str, texts: np.ndarray, classes: Sequence[object], labels: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Positions (kept, aside). Copies of a text stay together, or they would flatter the score."""
    copy_of = text_groups(pd.Series(texts))
    # A text under several labels counts for the rarest, which needs it most.
    by_rarity = np.argsort(np.bincount(labels))
    rank = np.full(copy_of.max() + 1, len(classes) - 1)
    np.minimum.at(rank, copy_of, np.argsort(by_rarity)[labels])
    require_examples(f"{source}, counting copies of a text once", classes, by_rarity[rank])
    aside = np.isin(copy_of, set_aside(by_rarity[rank], HELD_OUT, seed)[1])
    return np.flatnonzero(~aside), np.flatnonzero(aside)


def auroc(labels: np.ndarray, probability: np.ndarray) -> float:
    classes = [1] if probability.shape[1] == 2 else range(probability.shape[1])
    return float(np.mean([roc_auc_score(labels == c, probability[:, c]) for c in classes]))


def quality(
    labels: np.ndarray,
    probability: np.ndarray,
    predicted: np.ndarray,
    groups: np.ndarray | None = None,
) -> Quality:
    """Rows of one class that share a number in `groups` are resampled together."""
    generator = np.random.default_rng(0)
    classes, positions = probability.shape[1], np.arange(len(labels))
    unit = (positions if groups is None else groups) * classes + labels
    members = [np.unique(unit[labels == label]) for label in range(classes)]
    resampled = []
    for _ in range(RESAMPLES):
        drawn = np.concatenate([generator.choice(units, len(units)) for units in members])
        rows = np.repeat(positions, np.bincount(drawn, minlength=unit.max() + 1)[unit])
        resampled.append(auroc(labels[rows], probability[rows]))
    low, high = np.quantile(resampled, [0.025, 0.975])
    confusion = confusion_matrix(labels, predicted)
    return Quality(
        auroc=auroc(labels, probability),
        auroc_interval=(float(low), float(high)),
        accuracy=float(confusion.trace() / confusion.sum()),
        recall=tuple((confusion.diagonal() / confusion.sum(axis=1)).tolist()),
        counts=tuple(confusion.sum(axis=1).tolist()),
    )
