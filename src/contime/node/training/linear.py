"""Tuned logistic regression: a baseline, BERT's head and the start of the latent ODE."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from contime.node.contract import Matrix, Problem, Shape, Trained
from contime.node.matrices import mean_norm
from contime.node.settings import FloatOrZero, Settings
from contime.node.text.naive_bayes_weights import NaiveBayesWeights
from contime.node.training.selection import merit

PATH = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0)
ABSENT = -20.0  # the logit of a class with no training row
Solutions = Iterator[tuple[np.ndarray, np.ndarray]]  # slopes and intercepts, for each strength


@dataclass(frozen=True)
class LinearSettings(Settings):
    c: FloatOrZero = 0.0  # inverse L2 strength for rows of unit length; 0 tunes it along `PATH`
    iterations: int = 50  # of Newton's method, for each strength


@dataclass(frozen=True)
class Linear:
    """logits = x W + b"""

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
    solutions = _plain if problem.emphasis is None else _guided
    for i, (c, fitted) in enumerate(zip(path, solutions(problem, settings, path), strict=True)):
        linear = _as_linear(*fitted, np.unique(problem.train.labels), problem.shape)
        now = merit(validation.labels, linear.probability(validation.inputs), settings)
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


def _plain(problem: Problem, settings: LinearSettings, path: Sequence[float]) -> Solutions:
    # Imported here, so that predicting does without scikit-learn.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(
        solver="newton-cg",
        max_iter=settings.iterations,
        tol=1e-5,  # at the default, a warm start often passes for the next solution
        warm_start=True,
        class_weight="balanced" if settings.balanced else None,
    )
    x = problem.train.inputs
    scale = mean_norm(x, 2)  # so that one path suits TF-IDF, pixels and embeddings
    for c in path:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # validation judges the result
            regression.set_params(C=c / scale).fit(x, problem.train.labels)
        # For two classes scikit-learn keeps only the log-odds of the second.
        halves = np.array([-0.5, 0.5]) if len(regression.classes_) == 2 else 1.0
        yield regression.coef_.T * halves, regression.intercept_ * halves


def _guided(problem: Problem, settings: LinearSettings, path: Sequence[float]) -> Solutions:
    from contime.node.training.newton import Newton  # predicting does without SciPy's solvers too

    assert problem.emphasis is not None
    guide, x = NaiveBayesWeights.fit(problem.train, problem.emphasis, problem.seed)
    scale, newton = mean_norm(x, 2), Newton(x, problem.train.labels, settings.balanced)
    return (guide.undo(*newton.solve(c / scale, settings.iterations)) for c in path)


def _as_linear(slopes: np.ndarray, intercepts: np.ndarray, met: np.ndarray, shape: Shape) -> Linear:
    weight = np.zeros((shape.width, shape.classes), dtype=np.float32)
    bias = np.full(shape.classes, ABSENT, dtype=np.float32)
    weight[:, met], bias[met] = slopes, intercepts
    return Linear(weight, bias)
