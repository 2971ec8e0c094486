"""Splitting a user's data so that each patient stays on one side, and rare classes on both."""

from collections.abc import Iterator, Sequence

import numpy as np

from contime.errors import InputError, listed

HELD_OUT = 0.2
FOLDS = 4
FEWEST = 3  # per class: one each to train on, to tune on and to score on


def scoring_share(holdout: float | None, refit: bool) -> float | None:
    """Check and give the share to score a fit on: 0 for no score, and None to cross-validate."""
    if holdout is None:
        return None if refit else HELD_OUT
    if not 0 <= holdout < 0.5:
        raise InputError(f"holdout is a fraction from 0 to below 0.5, not {holdout}")
    return holdout


def require_examples(
    source: str, classes: Sequence[object], labels: np.ndarray, groups: np.ndarray
) -> None:
    """Refuse data in which a class has too few patients to split."""
    pairs = np.unique(np.column_stack([labels, groups]), axis=0)
    counts = np.bincount(pairs[:, 0], minlength=len(classes))
    if scarce := [classes[index] for index in np.flatnonzero(counts < FEWEST).tolist()]:
        once = ", counting a patient or a set of copies once" if len(pairs) < len(labels) else ""
        raise InputError(
            f"{source}: fewer than {FEWEST} examples of class {listed(scarce)}{once}; "
            "each class needs one to train on, one to tune on and one to score on"
        )


def set_aside(
    labels: np.ndarray, groups: np.ndarray, fraction: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Split positions into (kept, aside), so that even a rare class is on both sides."""
    chosen = [
        members[: min(max(1, round(fraction * len(members))), len(members) - 1)]
        for members in _strata(labels, groups, seed)
    ]
    aside = np.isin(groups, np.concatenate(chosen))
    return np.flatnonzero(~aside), np.flatnonzero(aside)


def cut(
    labels: np.ndarray, groups: np.ndarray, count: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Split positions into (kept, aside) for each of `count` folds, or of as many as groups."""
    dealt = np.concatenate(list(_strata(labels, groups, seed)))
    folds = [np.isin(groups, dealt[fold::count]) for fold in range(min(count, len(dealt)))]
    return [(np.flatnonzero(~aside), np.flatnonzero(aside)) for aside in folds]


def _strata(labels: np.ndarray, groups: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Yield each class's groups, shuffled. A group of several classes counts for the rarest."""
    generator, taken = np.random.default_rng(seed), groups[:0]
    for label in np.argsort(np.bincount(labels), kind="stable"):
        members = np.setdiff1d(groups[labels == label], taken)
        taken = np.concatenate([taken, members])
        if len(members):
            yield generator.permutation(members)
