"""Backward induction on held-out paths: what waiting is worth, at every price of time at once."""

from dataclasses import dataclass

import numpy as np

from contime.early.lookahead import kernels
from contime.early.lookahead.kernels import STEPS
from contime.early.lookahead.paths import Paths

KNOTS = 32
# The price of the whole timeline, in units of the loss of knowing nothing.
LOG_PRICES = np.linspace(np.log(1e-3), np.log(100), 101)
MEMORY = 0.5  # each step's regression also counts the next step's series, at this weight


@dataclass(frozen=True)
class WorthTable:
    """The first three fields of `kernels.Rule`."""

    worth: np.ndarray
    lowest: float
    spacing: float


def balanced_brier(probability: np.ndarray, outcome: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """[series] the Brier score were all classes equally common; predicting the prior gives 1.

    `probability` and `outcome` are [series, classes]. Unbalanced, a rare class would be cheapest
    to give up on.
    """
    balanced = probability / prior
    balanced /= balanced.sum(axis=1, keepdims=True)
    by_class = 1 - 2 * balanced + (balanced**2).sum(axis=1, keepdims=True)
    return (outcome / prior * by_class).sum(axis=1) / (len(prior) - 1)


def log_odds(probability: np.ndarray) -> np.ndarray:
    odds = np.empty(len(probability))
    kernels.log_odds_rows(probability, odds)
    return odds


def break_even(advantage: np.ndarray) -> np.ndarray:
    """[knots] the log price at which the advantage of waiting [knots, prices] falls to 0."""
    advantage = np.minimum.accumulate(advantage, axis=1)
    return np.array([np.interp(0, -row, LOG_PRICES) for row in advantage])


def induce(paths: Paths, prior: np.ndarray) -> WorthTable:
    """Regress the advantage of waiting on the log-odds, from the last step back to the first."""
    lowest, highest = np.quantile(log_odds(paths.probability), [0.001, 0.999])
    spacing = max(highest - lowest, 1.0) / (KNOTS - 1)
    bandwidth = max(1.0, (4000 / len(paths)) ** 0.2)  # in knots
    prices = np.exp(LOG_PRICES)
    # A calibrated final prediction is the label's expectation, without the label's noise.
    outcome = paths.probability[paths.last]

    # [series, prices] the cost that each series comes to under the best rule from here on
    cost = (
        balanced_brier(paths.probability[paths.last], outcome, prior)[:, None]
        + paths.span[:, None] * prices
    )
    worth = np.empty((STEPS, KNOTS))
    total, mass = np.zeros((KNOTS, len(prices))), np.full((KNOTS, 1), 1e-300)
    for step in reversed(range(STEPS)):
        running = np.flatnonzero(paths.span > step / STEPS)
        now = paths.probability[paths.latest(step / STEPS)[running]]
        stopping = balanced_brier(now, outcome[running], prior)[:, None] + step / STEPS * prices
        place = np.clip((log_odds(now) - lowest) / spacing, 0, KNOTS - 1)
        nearness = np.exp(-0.5 * ((np.arange(KNOTS)[:, None] - place) / bandwidth) ** 2)
        total = MEMORY * total + nearness @ (stopping - cost[running])
        mass = MEMORY * mass + nearness.sum(axis=1, keepdims=True) + 1e-300
        worth[step] = break_even(total / mass)
        stop = np.interp(place, np.arange(KNOTS), worth[step])[:, None] <= LOG_PRICES
        cost[running] = np.where(stop, stopping, cost[running])
    return WorthTable(worth, float(lowest), float(spacing))
