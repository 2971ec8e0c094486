"""Ridge regression over prefixes. It pools the many weak, even effects that trees find slowly.

One regression leans on the early prefixes and one on the late. The weights move evenly between.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from contime.early.lookahead.classifier.prefixes import PrefixRows

MOST_INPUTS = 500  # the work grows with their square; the plainest summaries come first
SHARE = 0.3  # of its score is added to the trees'; it carries over to new data less well
PENALTIES = (150, 1000, 7000)  # in series
FAINT = 0.03  # standard deviations between classes: the least relevance that a term is given


class Ridge(NamedTuple):
    """A fitted linear model: the fields of `Classifier` from `bounds` to `bias`."""

    bounds: np.ndarray
    weight: np.ndarray
    change: np.ndarray
    bias: np.ndarray


def fit_linear(rows: PrefixRows) -> tuple[list[Ridge], np.ndarray]:
    """Fit a model without each fold, then one on all rows; give held-out scores too."""
    inputs, t = rows.inputs[:, :MOST_INPUTS], rows.inputs[:, :1]
    sample = inputs[:: max(1, len(inputs) // 4000) | 1]
    low, high = 10 * np.quantile(sample, [0.005, 0.995], axis=0)
    # Rounded outwards, since an exact extreme would give back one patient's value.
    bounds = np.array([np.floor(low) / 10, np.ceil(high) / 10], np.float32)
    bounds[:, 0] = 0, 1  # the time
    x = np.ones((len(inputs), 2 * inputs.shape[1] + 1), np.float32)  # the last for an intercept
    terms = x[:, :-1]
    signed, absolute = np.hsplit(terms, 2)  # too low and too high often mean the same
    np.abs(np.clip(inputs, bounds[0], bounds[1], out=signed), out=absolute)
    centre = terms.mean(axis=0, dtype=np.float64).astype(np.float32)
    terms -= centre
    width = np.sqrt(np.einsum("ij,ij->j", terms, terms) / len(x)) + 1e-4
    terms /= width
    # On this scale a small score is a change in log-odds.
    share = rows.prior[-rows.outputs :]
    y = ((rows.targets - share) / (share * (1 - share))).astype(np.float32)

    held = [rows.fold == fold for fold in range(rows.folds)]
    roots = np.sqrt(3 * rows.weight[:, None], dtype=np.float32) * np.stack([1 - t, t])
    grams, moments = [], []  # [folds, early and late, terms, terms or outputs]
    for out in held:
        part = x[out] * roots[:, out]
        grams.append(np.stack([end.T @ end for end in part]))
        moments.append(part.transpose(0, 2, 1) @ (y[out] * roots[:, out]))
    gram, moment = np.sum(grams, axis=0), np.sum(moments, axis=0)

    def solve(gram: np.ndarray, moment: np.ndarray, penalty: float) -> np.ndarray:
        """[2, terms, outputs]. The less a term parts the classes by itself, the more it shrinks."""
        apart = moment.sum(axis=0) / gram[:, -1, -1].sum()
        relevance = np.sqrt(apart**2 @ share / share.sum()) + FAINT
        penalties = penalty * rows.per_series * relevance.mean() / relevance
        penalties[-1] = 1
        ridges = gram + np.diag(penalties.astype(np.float32))
        factors = (linalg.cho_factor(ridge.T, overwrite_a=True) for ridge in ridges)
        return np.stack(list(map(linalg.cho_solve, factors, moment)))

    tried = np.empty((rows.folds, len(PENALTIES), *moment.shape), np.float32)
    scores = np.empty((len(PENALTIES), *y.shape))
    for weights, own_gram, own_moment, out in zip(tried, grams, moments, held, strict=True):
        others = gram - own_gram, moment - own_moment
        weights[:] = [solve(*others, each) for each in PENALTIES]
        early, late = (x[out] @ weights).swapaxes(0, 1)
        scores[:, out] = early + t[out] * (late - early)
    best = int(np.argmin(((scores - y) ** 2 * share).sum(axis=2) @ rows.weight))

    def unscaled(weights: np.ndarray) -> Ridge:
        early, late = ends = (SHARE * weights[:, :-1] / width[:, None]).transpose(0, 2, 1)
        bias, late_bias = SHARE * weights[:, -1] - ends.astype(np.float64) @ centre
        weight, change = (w.reshape(rows.outputs, 2, -1).copy() for w in (early, late - early))
        weight[:, 0, 0] += late_bias - bias
        return Ridge(bounds, weight, change, bias)

    weights = [*tried[:, best], solve(gram, moment, PENALTIES[best])]
    return list(map(unscaled, weights)), SHARE * scores[best]
