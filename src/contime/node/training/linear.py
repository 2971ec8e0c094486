"""Fit and tune logistic regression: a baseline, BERT's head and the start of the latent ODE."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import starmap
from typing import Any

import numpy as np

from contime.node.contract import Matrix, Problem, Shape, Trained
from contime.node.matrices import mean_norm
from contime.node.settings import FloatOrZero, Settings
from contime.node.text.naive_bayes_weights import NaiveBayesWeights
from contime.node.training.selection import validation_scores

PATH = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0)
LBFGS_STEPS = 4  # allowed in place of one step of Newton's method
ABSENT = -20.0  # the logit of a class with no training row
Solutions = Iterator[tuple[np.ndarray, np.ndarray]]  # slopes and intercepts, for each strength


@dataclass(frozen=True)
class LinearSettings(Settings):
    c: FloatOrZero = 0.0  # inverse L2 strength for rows of unit length; 0 tunes it along `PATH`
    iterations: int = 50  # of Newton's method, for each strength


@dataclass(frozen=True)
class Linear:
    """A fitted linear classifier, whose logits are x W + b."""

    weight: np.ndarray  # [width, classes]
    bias: np.ndarray  # [classes]

    def probability(self, x: Matrix) -> np.ndarray:
        logits = (x @ self.weight).astype(np.float64) + self.bias
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)

    def arrays(self) -> dict[str, np.ndarray]:
        return asdict(self)


def train_linear(problem: Problem, settings: LinearSettings) -> Trained:
    """Weaken the penalty, each fit starting from the last, until validation stops improving."""
    validation = problem.validation
    path = (settings.c,) if settings.c else PATH
    curves: dict[str, list[float]] = defaultdict(list)
    fits: list[tuple[tuple[float, float], Linear]] = []
    solutions = _plain_path if problem.column_scale is None else _naive_bayes_path
    for i, (c, fitted) in enumerate(zip(path, solutions(problem, settings, path), strict=True)):
        linear = _as_linear(*fitted, np.unique(problem.train.labels), problem.shape)
        now = validation_scores(validation.labels, linear.probability(validation.inputs), settings)
        # AUROC is nearly flat along the path, and would pick timid probabilities by chance.
        fits.append((now[::-1] if settings.metric == "auroc" else now, linear))
        curves["c"].append(c)
        curves["validation_loss"].append(-now[1])
        curves["validation_score"].append(now[0])
        problem.progress((i + 1) / len(path), "linear model")
        best = max(range(len(fits)), key=lambda j: fits[j][0])
        if best < i and -now[1] > min(curves["validation_loss"]):
            break
    facts = {"c": path[best], "linear_score": curves["validation_score"][best]}
    return Trained(fits[best][1], dict(curves), facts)


def _plain_path(problem: Problem, settings: LinearSettings, path: Sequence[float]) -> Solutions:
    # At the default tolerance, a warm start often passes for the next solution.
    solver = {"solver": "newton-cg", "tol": 1e-5, "max_iter": settings.iterations}
    return _solve(problem.train.inputs, problem.train.labels, settings, path, solver)


def _naive_bayes_path(
    problem: Problem, settings: LinearSettings, path: Sequence[float]
) -> Solutions:
    assert problem.column_scale is not None
    weights, x = NaiveBayesWeights.fit(problem.train, problem.column_scale, problem.seed)
    # On these columns L-BFGS reaches the same validation loss in half the time of Newton-CG.
    solver = {"solver": "lbfgs", "max_iter": LBFGS_STEPS * settings.iterations}
    return starmap(weights.undo, _solve(x, problem.train.labels, settings, path, solver))


def _solve(
    x: Matrix,
    labels: np.ndarray,
    settings: LinearSettings,
    path: Sequence[float],
    solver: dict[str, Any],
) -> Solutions:
    """Fit scikit-learn's logistic regression at each strength, starting from the last fit."""
    # Imported here, so that predicting does without scikit-learn.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    class_weight = "balanced" if settings.balanced else None
    regression = LogisticRegression(warm_start=True, class_weight=class_weight, **solver)
    scale = mean_norm(x, 2)  # so that one path suits TF-IDF, pixels and embeddings
    for c in path:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # validation judges the result
            regression.set_params(C=c / scale).fit(x, labels)
        # For two classes scikit-learn keeps only the log-odds of the second.
        halves = np.array([-0.5, 0.5]) if len(regression.classes_) == 2 else 1.0
        yield regression.coef_.T * halves, regression.intercept_ * halves


def _as_linear(slopes: np.ndarray, intercepts: np.ndarray, met: np.ndarray, shape: Shape) -> Linear:
    weight = np.zeros((shape.width, shape.classes), dtype=np.float32)
    bias = np.full(shape.classes, ABSENT, dtype=np.float32)
    weight[:, met], bias[met] = slopes, intercepts
    return Linear(weight, bias)
