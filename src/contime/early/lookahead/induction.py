"""Learn the break-even price of waiting by backward induction on held-out predictions."""

from collections.abc import Callable

import numpy as np

from contime.early.lookahead.paths import Paths
from contime.early.lookahead.rule import NO_TABLES, STEPS, BreakEvenTables, read

KNOTS = 32
# The price of the whole timeline, in the unit of a loss.
LOG_PRICES = np.linspace(np.log(1e-3), np.log(100), 101)
MEMORY = 0.5  # each step's regression also counts the next step's series, at this weight
NO_ANSWER = 2.0  # the balanced Brier score of a guess that is drawn by lot


def balanced_brier(probability: np.ndarray, outcome: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """[series] the Brier score were all classes equally common; predicting the prior gives 1.

    `probability` and `outcome` are [series, classes]. Unbalanced, a rare class would be cheapest
    to give up on.
    """
    balanced = probability / prior
    balanced /= balanced.sum(axis=1, keepdims=True)
    by_class = 1 - 2 * balanced + (balanced**2).sum(axis=1, keepdims=True)
    return (outcome / prior * by_class).sum(axis=1) / (len(prior) - 1)


def error(probability: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """[series] the chance that the likeliest class is wrong.

    The prediction and the outcome each estimate it, and their mean is the steadier.
    """
    right = (probability + outcome) / 2
    return 1 - right[np.arange(len(right)), probability.argmax(axis=1)]


def break_even(advantage: np.ndarray) -> np.ndarray:
    """[knots] the log price at which the advantage of waiting [knots, prices] falls to 0."""
    advantage = np.minimum.accumulate(advantage, axis=1)
    return np.array([np.interp(0, -row, LOG_PRICES) for row in advantage])


def induce(paths: Paths, labels: np.ndarray, prior: np.ndarray) -> BreakEvenTables:
    """Fit the break-even tables of both losses."""
    odds = read(NO_TABLES.under({}), paths.fraction, paths.probability)[0]
    lowest, highest = np.quantile(odds, [0.001, 0.999])
    spacing = max(highest - lowest, 1.0) / (KNOTS - 1)
    positions = np.clip((odds - lowest) / spacing, 0, KNOTS - 1)
    # A calibrated final prediction is the label's expectation, without the label's noise. But that
    # a series was cut short may say more than its last prediction knew.
    final = paths.probability[paths.last]
    outcome = np.where(paths.cut_short[:, None], np.eye(len(prior))[labels], final)
    guess = NO_ANSWER * (outcome / prior).mean(axis=1)
    return BreakEvenTables(
        _regress(paths, positions, outcome, lambda p, y: balanced_brier(p, y, prior), guess),
        _regress(paths, positions, outcome, error, 1.0),
        float(lowest),
        float(spacing),
    )


def _regress(
    paths: Paths,
    positions: np.ndarray,
    outcome: np.ndarray,
    loss_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
    unanswered: np.ndarray | float,
) -> np.ndarray:
    """Regress the advantage of waiting on the log-odds, from the last step back to the first.

    `positions` [checks] are the log-odds, in knots.
    """
    bandwidth, prices = max(1.0, (4000 / len(paths)) ** 0.2), np.exp(LOG_PRICES)
    loss = np.where(paths.cut_short, unanswered, loss_of(paths.probability[paths.last], outcome))
    # [series, prices] the cost that each series comes to under the best rule from here on
    cost = loss[:, None] + paths.span[:, None] * prices
    log_price = np.empty((STEPS, KNOTS))
    total, mass = np.zeros((KNOTS, len(prices))), np.full((KNOTS, 1), 1e-300)
    for step in reversed(range(STEPS)):
        running = np.flatnonzero((paths.span > step / STEPS) & (paths.start < (step + 1) / STEPS))
        now = paths.latest(step / STEPS)[running]
        loss, position = loss_of(paths.probability[now], outcome[running]), positions[now]
        stopping = loss[:, None] + np.maximum(paths.start[running], step / STEPS)[:, None] * prices
        nearness = np.exp(-0.5 * ((np.arange(KNOTS)[:, None] - position) / bandwidth) ** 2)
        total = MEMORY * total + nearness @ (stopping - cost[running])
        mass = MEMORY * mass + nearness.sum(axis=1, keepdims=True) + 1e-300
        log_price[step] = break_even(total / mass)
        stop = np.interp(position, np.arange(KNOTS), log_price[step])[:, None] <= LOG_PRICES
        cost[running] = np.where(stop, stopping, cost[running])
    return log_price
