"""L2-regularised logistic regression: a baseline, BERT's head and the start of the latent ODE."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from contime.node import settings as shared
from contime.node.contract import Matrix, Problem, Shape, Trained
from contime.node.matrices import mean_norm
from contime.node.text.naive_bayes_weights import NaiveBayesWeights
from contime.node.training.selection import validation_scores

INPUTS = {"notes", "images", "points"}
CPU_ONLY = True
GRID: dict[str, list[float]] = {}  # the strength is tuned along `PATH`, within one fit
PATH = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0)
LBFGS_STEPS = 4  # allowed in place of one step of Newton's method
ABSENT = -20.0  # the logit of a class with no training row


@dataclass(frozen=True)
class Settings(shared.Settings):
    c: shared.FloatOrZero = 0.0  # inverse L2 strength for rows of unit length; 0 tunes it
    iterations: int = 50  # of Newton's method, for each strength


@dataclass(frozen=True)
class Linear:
    """A fitted linear classifier, whose logits are x W + b."""

    weight: np.ndarray  # [width, classes]
    bias: np.ndarray  # [classes]

    def probability(self, x: Matrix) -> np.ndarray:
        return softmax((x @ self.weight).astype(np.float64) + self.bias, axis=1)

    def arrays(self) -> dict[str, np.ndarray]:
        return asdict(self)


def train(problem: Problem, settings: Settings) -> Trained:
    """Weaken the penalty, each fit starting from the last, until validation stops improving."""
    validation = problem.validation
    path = (settings.c,) if settings.c else PATH
    curves: dict[str, list[float]] = defaultdict(list)
    fits: list[tuple[tuple[float, float], Linear]] = []
    for i, (c, linear) in enumerate(zip(path, _solutions(problem, settings, path), strict=True)):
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
    return Trained(fits[best][1], dict(curves), {"c": path[best]})


def restore(shape: Shape, settings: Settings, arrays: dict[str, Any], device: Any) -> Linear:
    return Linear(**arrays)


def _solutions(problem: Problem, settings: Settings, path: tuple[float, ...]) -> Iterator[Linear]:
    """Fit scikit-learn's logistic regression at each strength, starting from the last fit."""
    # Imported here, so that predicting does without scikit-learn.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    x, shape, bayes = problem.train.inputs, problem.shape, None
    # At the default tolerance, a warm start often passes for the next solution.
    solver = {"solver": "newton-cg", "tol": 1e-5, "max_iter": settings.iterations}
    if problem.column_scale is not None:
        bayes, x = NaiveBayesWeights.fit(problem.train, problem.column_scale, problem.seed)
        # On these columns L-BFGS reaches the same validation loss in half the time of Newton-CG.
        solver = {"solver": "lbfgs", "max_iter": LBFGS_STEPS * settings.iterations}
    class_weight = "balanced" if settings.balanced else None
    regression = LogisticRegression(warm_start=True, class_weight=class_weight, **solver)
    scale = mean_norm(x, 2)  # so that one path suits TF-IDF, pixels and embeddings
    for c in path:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # validation judges the result
            regression.set_params(C=c / scale).fit(x, problem.train.labels)
        # For two classes scikit-learn keeps only the log-odds of the second.
        halves = np.array([-0.5, 0.5]) if len(met := regression.classes_) == 2 else 1.0
        fitted = regression.coef_.T * halves, regression.intercept_ * halves
        weight = np.zeros((shape.width, shape.classes), dtype=np.float32)
        bias = np.full(shape.classes, ABSENT, dtype=np.float32)
        weight[:, met], bias[met] = bayes.undo(*fitted) if bayes else fitted
        yield Linear(weight, bias)
