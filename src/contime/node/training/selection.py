"""Compute the validation scores that choose settings and epochs, and a class's relative logit."""

from typing import Any

import numpy as np

from contime.evaluation import scores
from contime.node.settings import Settings


def row_weights(labels: np.ndarray, balanced: bool) -> np.ndarray:
    """Each row's weight in the loss, with mean 1. If `balanced`, every class weighs the same."""
    if not balanced:
        return np.ones(len(labels))
    counts = np.bincount(labels)
    return len(labels) / (np.count_nonzero(counts) * counts[labels])


def log_loss(labels: np.ndarray, probability: np.ndarray, balanced: bool = False) -> float:
    right = probability[np.arange(len(labels)), labels].clip(1e-15)
    return float(np.average(-np.log(right), weights=row_weights(labels, balanced)))


def evidence(logits: Any, target: np.ndarray) -> Any:
    """A class's logit less the mean of the others: [n, classes], [n] → [n]; arrays or tensors."""
    own = logits[np.arange(len(target)), np.array(target)]
    return own - (logits.sum(1) - own) / (logits.shape[1] - 1)


def validation_scores(
    labels: np.ndarray, probability: np.ndarray, settings: Settings
) -> tuple[float, float]:
    """Return (score, −loss), where higher is better. The loss breaks ties in the score."""
    loss = log_loss(labels, probability, settings.balanced)
    if settings.metric == "log_loss":
        return -loss, -loss
    if settings.metric == "auroc":
        return scores.auroc(labels, probability), -loss
    return float(scores.score(settings.metric, labels, probability)[0]), -loss
