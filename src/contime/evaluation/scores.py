"""Test metrics, for one sample or for many bootstrap resamples at once.

scikit-learn defines each of these and the tests hold them to it. They are written out here
because an interval needs a thousand weightings of one sorted sample, not a thousand sorts.
A metric that a sample leaves undefined, such as AUROC with one class, is NaN.
"""

import numpy as np

METRICS = ("accuracy", "auroc", "f1", "balanced_accuracy", "auprc", "brier")


def score(
    metric: str,
    labels: np.ndarray,
    probability: np.ndarray,
    weights: np.ndarray | None = None,
    predicted: np.ndarray | None = None,
) -> np.ndarray:
    """Compute a metric [resamples] of probability [rows, classes] under weights [rows, resamples].

    With two classes, class 1 is the event. With more, F1, AUROC and AUPRC are means over the
    classes, each against the rest. `predicted` replaces the most probable class.
    """
    labels, probability = np.asarray(labels, dtype=np.int64), np.asarray(probability)
    weights = np.ones((len(labels), 1)) if weights is None else weights
    predicted = probability.argmax(1) if predicted is None else np.asarray(predicted, np.int64)
    classes = probability.shape[1]
    with np.errstate(invalid="ignore", divide="ignore"):
        match metric:
            case "accuracy":
                return weighted_mean(predicted == labels, weights)
            case "brier":
                return weighted_mean(squared_error(labels, probability), weights)
            case "balanced_accuracy":
                hits, actual, _ = _tallies(labels, predicted, classes, weights)
                return defined_mean(hits / actual)
            case "f1":
                hits, actual, called = _tallies(labels, predicted, classes, weights)
                f1 = 2 * hits / (actual + called)
                return f1[1] if classes == 2 else defined_mean(f1)
            case "auroc" | "auprc":
                area = _auroc if metric == "auroc" else _average_precision
                events = [1] if classes == 2 else range(classes)
                each = [area(labels == c, probability[:, c], weights) for c in events]
                return defined_mean(np.stack(each))
    raise ValueError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")


def auroc(labels: np.ndarray, probability: np.ndarray) -> float:
    """Compute AUROC for choosing among models, as 0.5 where the sample has one class."""
    value = float(score("auroc", labels, probability)[0])
    return 0.5 if np.isnan(value) else value


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Average values […, rows] under weights [rows, resamples], giving […, resamples]."""
    total = np.asarray(values, dtype=weights.dtype) @ weights
    with np.errstate(invalid="ignore"):
        return total / weights.sum(0).astype(np.float64)


def defined_mean(values: np.ndarray) -> np.ndarray:
    """Average what is not NaN along the first axis. Unlike np.nanmean, it never warns."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / (~np.isnan(values)).sum(0)


def squared_error(labels: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Give each row's Brier score: of the event with two classes, and summed with more."""
    classes = probability.shape[1]
    return ((probability - np.eye(classes)[labels]) ** 2).sum(1) / (2 if classes == 2 else 1)


def _tallies(
    labels: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray
) -> np.ndarray:
    """Weigh each class's hits, members and predictions: [3, classes, resamples]."""
    each = np.arange(classes)[:, None]
    actual, called = labels == each, predicted == each
    rows = np.concatenate([actual & called, actual, called]).astype(weights.dtype)
    return (rows @ weights).astype(np.float64).reshape(3, classes, -1)


def _ranked(
    rows: np.ndarray, risk: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sort the chosen rows' risks, and sum the weight before each: [rows + 1, resamples]."""
    order = np.flatnonzero(rows)[np.argsort(risk[rows], kind="stable")]
    before = np.zeros((len(order) + 1, weights.shape[1]), weights.dtype)
    np.cumsum(weights[order], axis=0, out=before[1:])
    return risk[order], before


def _auroc(event: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give the share of (event, other) pairs in the right order; a tie counts half."""
    others, before = _ranked(~event, risk, weights)
    below = before[np.searchsorted(others, risk[event], "left")]
    below += before[np.searchsorted(others, risk[event], "right")]
    events = weights[event]
    pairs = events.sum(0, dtype=np.float64) * before[-1]
    return np.einsum("ij,ij->j", events, below, dtype=np.float64) / (2 * pairs)


def _average_precision(event: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Average, over events, the precision among rows at least as risky."""

    def at_least(rows: np.ndarray) -> np.ndarray:
        ranked, before = _ranked(rows, risk, weights)
        return before[-1] - before[np.searchsorted(ranked, risk[event], "left")]

    true, false = at_least(event), at_least(~event)
    events = weights[event]
    # 0 / 0 arises only for an event of no weight, which adds nothing.
    return np.nansum(events * true / (true + false), 0, np.float64) / events.sum(0)
