"""A support vector machine with a Gaussian kernel. It runs on the CPU."""

import itertools
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from contime.evaluation.folds import set_aside
from contime.node import settings as shared
from contime.node.contract import Matrix, Predictor, Problem, Shape, Trained
from contime.node.matrices import chunks, mean_norm
from contime.node.training.selection import log_loss

INPUTS = {"images", "points"}
GRID = {"c": [1.0, 10.0], "gamma": [1.0, 3.0]}
ABSENT = -100.0  # the margin of a class with no training row


@dataclass(frozen=True)
class Settings(shared.Settings):
    c: float = 10.0
    gamma: float = 1.0  # in units of 1 / mean ‖x‖², scikit-learn's "scale"
    rows: int = 6000  # it trains on about this many at most: the kernel grows with their square


@dataclass(frozen=True)
class SupportVectorMachine:
    support: np.ndarray  # [vectors, width]
    weights: np.ndarray  # [vectors, pairs]: one machine for each pair of classes
    intercepts: np.ndarray  # [pairs]
    present: np.ndarray  # [classes], whether the class had training rows
    scales: np.ndarray  # the kernel's γ and the softmax's inverse temperature

    def margins(self, x: Matrix) -> np.ndarray:
        """Each class's margin against its strongest rival: [n, classes]."""
        kernels = (rbf_kernel(rows, self.support, self.scales[0]) for rows in chunks(x, 1024))
        pairwise = np.concatenate([kernel @ self.weights for kernel in kernels]) + self.intercepts
        margins = np.tile(np.where(self.present, np.inf, ABSENT), (len(pairwise), 1))
        pairs = itertools.combinations(np.flatnonzero(self.present), 2)
        for margin, (i, j) in zip(pairwise.T, pairs, strict=True):
            margins[:, i] = np.minimum(margins[:, i], margin)
            margins[:, j] = np.minimum(margins[:, j], -margin)
        return margins

    def probability(self, x: Matrix) -> np.ndarray:
        return softmax(self.scales[1] * self.margins(x), axis=1)

    def arrays(self) -> dict[str, np.ndarray]:
        return asdict(self)


def train(problem: Problem, settings: Settings) -> Trained:
    x, labels = problem.train.inputs, problem.train.labels
    if (excess := 1 - settings.rows / len(labels)) > 0:
        rows, _ = set_aside(labels, np.arange(len(labels)), excess, problem.seed)
        x, labels = x[rows], labels[rows]
    gamma = settings.gamma / mean_norm(x, 2)
    weighting = "balanced" if settings.balanced else None
    svc = SVC(C=settings.c, kernel="precomputed", class_weight=weighting)
    svc.fit(rbf_kernel(x, gamma=gamma), labels)  # far faster than libsvm's own kernel
    present = np.isin(np.arange(problem.shape.classes), labels)
    machine = SupportVectorMachine(
        x[svc.support_], *_pairwise_weights(svc), present, np.array([gamma, 1.0])
    )
    # A temperature turns margins into probabilities and leaves each prediction as it is.
    margins, truth = machine.margins(problem.validation.inputs), problem.validation.labels
    inverse_temperature = minimize_scalar(
        lambda s: log_loss(truth, softmax(s * margins, axis=1)), bounds=(0.1, 10), method="bounded"
    ).x
    return Trained(replace(machine, scales=np.array([gamma, inverse_temperature])))


def _pairwise_weights(svc: SVC) -> tuple[np.ndarray, np.ndarray]:
    """Unpack libsvm's coefficients to one column for each pair (i, j), positive where i wins."""
    owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
    columns = [
        svc.dual_coef_[j - 1] * (owner == i) + svc.dual_coef_[i] * (owner == j)
        for i, j in itertools.combinations(range(len(svc.classes_)), 2)
    ]
    sign = -1 if len(svc.classes_) == 2 else 1  # scikit-learn flips it for two classes
    return sign * np.column_stack(columns), sign * svc.intercept_


def restore(shape: Shape, settings: Settings, arrays: dict[str, Any], device: Any) -> Predictor:
    return SupportVectorMachine(**arrays)
