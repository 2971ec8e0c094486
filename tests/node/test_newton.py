"""The solver of the guided regression, held to scikit-learn's."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from contime.node.training.newton import Newton


def examples(classes, noise):
    """Rows of about unit length, and labels of which the first is much the commonest."""
    random = np.random.default_rng(classes)
    x = sparse.csr_matrix(random.random((600, 80)) < 0.1, dtype="f") / np.float32(3)
    logits = x @ random.normal(size=(80, classes)) + noise * random.gumbel(size=(600, classes))
    logits[:, 0] += 1.5
    return x, logits.argmax(1)


def predicted(x, solution):
    slopes, intercepts = solution
    return softmax(x @ slopes + intercepts, axis=1)


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("classes", [2, 4])
def test_warm_and_cold_starts_reach_scikit_learns_solution(classes, noise, balanced):
    x, labels = examples(classes, noise)
    warm, weights = Newton(x, labels, balanced), "balanced" if balanced else None
    for c in 0.1, 3, 100:
        exact = LogisticRegression(C=c, solver="newton-cholesky", tol=1e-8, class_weight=weights)
        expected = exact.fit(x.astype(float), labels).predict_proba(x)
        for newton in warm, Newton(x, labels, balanced):
            assert abs(predicted(x, newton.solve(c, 50)) - expected).mean() < 0.003


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("classes", [2, 4])
def test_the_ends_of_the_penalty(classes):
    x, labels = examples(classes, noise=0)
    blind = predicted(x, Newton(x, labels, False).solve(1e-9, 50))
    assert abs(blind - np.bincount(labels) / len(labels)).max() < 0.005
    sure = predicted(x, Newton(x, labels, False).solve(1e12, 50))
    assert (sure.argmax(1) == labels).all()


@pytest.mark.filterwarnings("error")
def test_rows_that_tell_nothing_leave_even_odds():
    x = sparse.csr_matrix((10, 3), dtype="f")
    assert (predicted(x, Newton(x, np.arange(10) % 2, False).solve(1, 50)) == 0.5).all()
