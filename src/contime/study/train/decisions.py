"""Turn a classifier's probabilities into labels, with thresholds chosen on validation data."""

import numpy as np
from sklearn.metrics import roc_curve


def restore_prevalence(probability: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Bayes' rule for a model trained on a sample that kept 1 in weight[c] rows of class c."""
    joint = probability * weight
    return joint / joint.sum(axis=1, keepdims=True)


def thresholds(labels: np.ndarray, score: np.ndarray, weight: np.ndarray) -> dict[str, float]:
    """The cuts (`score >= cut` is the event) with the best weighted accuracy and the best F1."""
    false_rate, true_rate, cuts = roc_curve(
        labels, score, sample_weight=weight, drop_intermediate=False
    )
    positives, negatives = weight[labels == 1].sum(), weight[labels == 0].sum()
    hits, false_alarms = true_rate * positives, false_rate * negatives
    # Halfway to the next score down, so that rounding cannot move a row across the cut.
    cuts = (cuts + np.append(cuts[1:], 0.0)) / 2
    return {
        "accuracy": float(cuts[np.argmax(hits - false_alarms)]),
        "f1": float(cuts[np.argmax(2 * hits / (hits + false_alarms + positives))]),
    }


def decide(probability: np.ndarray, cut: float | None) -> np.ndarray:
    """The event where its probability reaches the cut; with no cut, the likeliest class."""
    return probability.argmax(axis=1) if cut is None else (probability[:, 1] >= cut).astype(int)
