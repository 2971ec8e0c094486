"""The scores by which settings and epochs are chosen on validation data."""

import numpy as np
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight

from contime.node.settings import Settings


def row_weights(labels: np.ndarray, balanced: bool) -> np.ndarray:
    """[n], with mean 1."""
    return compute_sample_weight("balanced" if balanced else None, labels)


def log_loss(labels: np.ndarray, probability: np.ndarray, balanced: bool = False) -> float:
    right = probability[np.arange(len(labels)), labels].clip(1e-15)
    return float(np.average(-np.log(right), weights=row_weights(labels, balanced)))


def auroc(labels: np.ndarray, probability: np.ndarray) -> float:
    """One class against the rest, averaged over the classes present; 0.5 if there is only one."""
    present = np.unique(labels)
    if len(present) < 2:
        return 0.5
    scored = [1] if probability.shape[1] == 2 else present
    return float(np.mean([roc_auc_score(labels == c, probability[:, c]) for c in scored]))


def accuracy(labels: np.ndarray, probability: np.ndarray) -> float:
    return float(np.mean(probability.argmax(1) == labels))


def balanced_accuracy(labels: np.ndarray, probability: np.ndarray) -> float:
    present = np.unique(labels)
    return float(recall_score(labels, probability.argmax(1), labels=present, average="macro"))


SCORES = {"auroc": auroc, "accuracy": accuracy, "balanced_accuracy": balanced_accuracy}


def merit(labels: np.ndarray, probability: np.ndarray, settings: Settings) -> tuple[float, float]:
    """(score, −loss); higher is better. The loss breaks the ties of a score that has saturated."""
    loss = log_loss(labels, probability, settings.balanced)
    if settings.metric == "log_loss":
        return -loss, -loss
    return SCORES[settings.metric](labels, probability), -loss
