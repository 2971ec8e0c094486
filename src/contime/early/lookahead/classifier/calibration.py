"""Turn scores into probabilities, by class offsets and gains that are curves in time.

The bend raises the gain with the scores' range. Where evidence comes all at once, small scores are
noise and large ones are certain, and one gain for both would make the rule wait after the evidence.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from contime.early.lookahead.classifier.ensemble import knot_weights
from contime.early.lookahead.classifier.prefixes import PrefixRows

PULL = 2.0  # in series, towards leaving the scores as they are; it matters only on tiny data
LEAST_GAIN = 0.1  # held-out noise must not erase or reverse the ranking


class Calibration(NamedTuple):
    knots: np.ndarray  # [3, 2 · kinds + outputs] gains and bends in turn, then offsets
    loss: np.ndarray  # [rows] the weighted log loss that it leaves


def calibrate(rows: PrefixRows, scores: np.ndarray, near: np.ndarray | None = None) -> Calibration:
    """Fit the calibration with the least log loss on held-out `scores` [kinds, rows, outputs].

    The search starts at the `knots` of `near`, which only saves time.
    """
    classes, kinds = len(rows.prior), len(scores)
    mix = np.array(knot_weights(rows.fraction))
    weight, truth = rows.weight / rows.per_series, (rows.labels, np.arange(len(rows.labels)))
    scores = np.pad(scores.transpose(0, 2, 1), ((0, 0), (classes - rows.outputs, 0), (0, 0)))
    scores = np.ascontiguousarray(scores)  # [kinds, classes, rows]
    bends = np.stack([np.ones(scores.shape[::2]), np.ptp(scores, axis=1)], axis=1)
    plain = np.tile([*[1 / kinds, 0.0] * kinds, *rows.prior_logit], (3, 1))
    # The search is far quicker when each parameter's unit matters about equally.
    sizes = np.sqrt(((scores.var(axis=1)[:, None] * bends**2) @ weight).ravel() + PULL)
    sizes = np.tile([*sizes, *np.sqrt(rows.prior[-rows.outputs :] * weight.sum() + PULL)], 3)
    losses = np.empty(len(weight))

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        knots = (flat / sizes).reshape(plain.shape)
        gains = ((knots[:, : 2 * kinds].T @ mix).reshape(bends.shape) * bends).sum(axis=1)
        logit = np.einsum("kcr,kr->cr", scores, gains)
        logit[-rows.outputs :] += knots[:, 2 * kinds :].T @ mix
        logit -= logit.max(axis=0)
        error = np.exp(logit)
        total = error.sum(axis=0)
        losses[:] = weight * (np.log(total) - logit[truth])
        error *= weight / total
        error[truth] -= weight
        by_gain = (np.einsum("kcr,cr->kr", scores, error)[:, None] * bends).reshape(2 * kinds, -1)
        slopes = np.hstack([mix @ by_gain.T, mix @ error[-rows.outputs :].T])
        value = losses.sum() + PULL / 2 * ((knots - plain) ** 2).sum()
        return value, (slopes + PULL * (knots - plain)).ravel() / sizes

    least = np.tile([LEAST_GAIN, *[0] * (2 * kinds - 1), *[-np.inf] * rows.outputs], 3)
    found = optimize.minimize(
        loss,
        (plain if near is None else near).ravel() * sizes,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(least * sizes),
        options={"ftol": 1e-5},
    )
    return Calibration((found.x / sizes).reshape(plain.shape), losses)
