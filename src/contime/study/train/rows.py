"""Choose the rows that one fit trains, validates and tests on, and get their inputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from contime.data.store import Dataset
from contime.study.splits import split
from contime.study.train.fit import Fit

# A subsample's share of the usual validation rows is too few to tune on, so this share of its
# training groups joins them.
EXTRA_VALIDATION = 0.125


@dataclass(frozen=True)
class Rows:
    train: np.ndarray  # positions in the data set
    validation: np.ndarray
    tuning: np.ndarray  # the validation rows that choose settings; all of them choose thresholds
    test: np.ndarray
    weight: np.ndarray  # [classes]: how many of the data set's rows one kept row stands for


def draws(keys: pd.Series, seed: int) -> np.ndarray:
    """A uniform number per key. Tasks that share ids share draws, so their subsamples overlap."""
    return pd.util.hash_array(keys.to_numpy(object), hash_key=f"{seed:016d}"[-16:]) / 2.0**64


def thin(labels: np.ndarray, draw: np.ndarray, size: int | None) -> np.ndarray:
    """Positions of at most `size` rows that keep the rare classes.

    Each class but the commonest gets up to size / (classes + 1) rows, or its natural share if that
    is more; the commonest takes the rest. Within a class the rows of lowest draw are kept.
    """
    if size is None or len(labels) <= size:
        return np.arange(len(labels))
    counts = np.bincount(labels)
    quota = np.minimum(counts, np.maximum(size // (len(counts) + 1), counts * size // len(labels)))
    quota[counts.argmax()] = 0
    quota[counts.argmax()] = max(size - quota.sum(), 1)
    order = np.argsort(draw, kind="stable")
    return np.sort(np.concatenate([order[labels[order] == c][:n] for c, n in enumerate(quota)]))


def rows(dataset: Dataset, fit: Fit) -> Rows:
    scheme = "subject" if fit.variant == "by-subject" else "default"
    parts = split(dataset, fit.split, fit.seed, scheme)
    labels, classes = dataset.labels, len(dataset.classes)
    kept = thin(labels, draws(dataset.units["id"], fit.seed), fit.subsample)
    train, validation, test = (
        np.intersect1d(part, kept) for part in (parts.train, parts.validation, parts.test)
    )
    if len(kept) < len(labels):
        moved = draws(dataset.units["group"].iloc[train], fit.seed + 1 + fit.split)
        validation = np.union1d(validation, train[moved < EXTRA_VALIDATION])
        train = train[moved >= EXTRA_VALIDATION]
    draw = np.random.default_rng([fit.seed, fit.split]).random(len(labels))
    train, tuning = (
        part[thin(labels[part], draw[part], size)]
        for part, size in ((train, fit.rows), (validation, fit.tuning_rows))
    )
    return Rows(train, validation, tuning, test, class_weights(labels, labels[kept], classes))


def class_weights(population: np.ndarray, sample: np.ndarray, classes: int) -> np.ndarray:
    """For each class, the inverse of the chance that one of its rows is in the sample."""
    kept = np.maximum(np.bincount(sample, minlength=classes), 1)
    return np.bincount(population, minlength=classes) / kept


def inputs(dataset: Dataset, variant: str, positions: np.ndarray) -> np.ndarray:
    if "text" not in dataset.units:
        return np.asarray(dataset.array)[positions]
    column = "text_visit" if variant == "whole-visit" else "text"
    return dataset.units[column].iloc[positions].to_numpy(dtype=object)


def shuffle_words(texts: np.ndarray, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return np.array([" ".join(rng.permutation(text.split())) for text in texts], dtype=object)
