"""Logistic regression on guided notes, by Newton's method with conjugate gradients.

The objective is scikit-learn's, to which the tests hold it. Its solver takes several times as
long: it multiplies by every row, and stops at one size of gradient whatever the penalty.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import helmert
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import log_softmax

from contime.node.contract import Matrix
from contime.node.training.selection import row_weights

TOLERANCE = 3e-3  # the last step is one that promises less than this share of the objective
RESIDUAL = 0.1  # the share of the gradient that a step may leave unsolved
SURE = 0.2  # a row whose curvature is below this share of the mean
MAX_PRODUCTS, MAX_HALVINGS = 200, 20  # in one step


class Newton:
    """Each solve starts from the last. Logits are [classes, rows], for fast sums over classes."""

    def __init__(self, x: Matrix, labels: np.ndarray, balanced: bool) -> None:
        ones = sparse.csr_matrix(np.ones((len(labels), 1), np.float32))
        self.x = sparse.hstack([x, ones], format="csr")
        self.member = (np.unique(labels)[:, None] == labels).astype(np.float32)
        self.importance = row_weights(labels, balanced).astype(np.float32)
        # Logits that sum to zero need one column fewer. For two classes it holds the log-odds.
        classes = len(self.member)
        self.contrasts = np.array([[-0.5, 0.5]] if classes == 2 else helmert(classes), np.float32)
        self.weight = np.zeros((self.x.shape[1], classes - 1), np.float32)

    def solve(self, c: float, iterations: int) -> tuple[np.ndarray, np.ndarray]:
        """Slopes [width, classes] and intercepts that minimise Σ loss + |slopes|² / 2c."""
        penalty = np.full((len(self.weight), 1), 1 / c, np.float32)
        penalty[-1] = 0
        logits = self._logits(self.x, self.weight)
        now = self._objective(self.weight, logits, penalty)
        for _ in range(iterations):
            step, promised = self._step(np.exp(log_softmax(logits, 0)), penalty)
            shift = self._logits(self.x, step)
            for size in (0.5**i for i in range(MAX_HALVINGS)):
                moved = self.weight + size * step, logits + size * shift
                if (after := self._objective(*moved, penalty)) < now:
                    break
            else:
                break  # single precision can go no further
            (self.weight, logits), now = moved, after
            if promised < TOLERANCE * now:
                break
        weight = self.weight @ self.contrasts
        return weight[:-1], weight[-1]

    def _step(self, probability: np.ndarray, penalty: np.ndarray) -> tuple[np.ndarray, float]:
        """Newton's step, and what the objective would fall by if it were linear.

        The gradient is exact. The Hessian leaves out the rows that the model is sure of, which
        are most of them where a weak penalty calls for many products.
        """
        errors = self.importance * (self.member - probability)
        descent = (self._by_weight(self.x, errors) - penalty * self.weight).ravel()
        curvature = self.importance * (probability * (1 - probability)).sum(0)
        unsure = curvature >= SURE * curvature.mean()
        x, share, importance = self.x[unsure], probability[:, unsure], self.importance[unsure]

        def hessian_times(flat: np.ndarray) -> np.ndarray:
            direction = flat.reshape(self.weight.shape)
            change = share * self._logits(x, direction)
            change = importance * (change - share * change.sum(0))
            return (self._by_weight(x, change) + penalty * direction).ravel()

        hessian = LinearOperator((len(descent),) * 2, hessian_times, dtype=np.float32)
        step = cg(hessian, descent, rtol=RESIDUAL, maxiter=MAX_PRODUCTS)[0]
        return step.reshape(self.weight.shape), float(descent @ step)

    def _objective(self, weight: np.ndarray, logits: np.ndarray, penalty: np.ndarray) -> float:
        losses = -self.importance * self.member * log_softmax(logits, 0)
        return float(losses.sum(dtype=float) + (penalty * weight**2).sum(dtype=float) / 2)

    def _logits(self, x: Matrix, weight: np.ndarray) -> np.ndarray:
        return np.dot(self.contrasts.T, (x @ weight).T)

    def _by_weight(self, x: Matrix, by_logit: np.ndarray) -> np.ndarray:
        """From a derivative by each logit to one by each weight."""
        return x.T @ np.dot(self.contrasts, by_logit).T
