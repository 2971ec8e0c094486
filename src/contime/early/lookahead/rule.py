"""The halting rule: stop at the deadline, or once waiting gains less than its time costs."""

import math
from typing import NamedTuple

import numpy as np

from contime.early.contract import Setting
from contime.early.lookahead.compiled import inline, kernel, plain

STEPS = 40  # a series is checked at STEPS + 1 even times, and at its observations


class BreakEvenTable(NamedTuple):
    """The break-even price of time, by step and log-odds. At any higher price a series stops."""

    log_price: np.ndarray  # [STEPS, knots] the log of the highest price at which waiting pays
    lowest: float  # the log-odds of the first knot
    spacing: float  # between knots


class BreakEvenTables(NamedTuple):
    """A `BreakEvenTable` for each of two losses. A setting's price is in the unit of one."""

    by_brier: np.ndarray  # by the balanced Brier score, for a wanted earliness
    by_errors: np.ndarray  # by errors, for a price of delay
    lowest: float
    spacing: float

    def under(self, setting: Setting) -> BreakEvenTable:
        log_price = self.by_errors if setting.get("errors") else self.by_brier
        return BreakEvenTable(log_price, self.lowest, self.spacing)


class HaltingRule(NamedTuple):
    """One operating point, in the form that the series kernel reads."""

    table: BreakEvenTable
    log_price: float
    deadline: float  # in the data's unit
    hop: np.ndarray  # [STEPS] bool, the steps in which the classifier need not be asked


NO_TABLES = BreakEvenTables(np.zeros((STEPS, 2)), np.zeros((STEPS, 2)), 0.0, 1.0)


def preset(deadline: float) -> Setting:
    """Make the setting at which all series wait for `deadline`, a fraction of the timeline."""
    return {"price": 0.0, "deadline": float(deadline)}


def priced(price: float) -> Setting:
    """Make the setting that minimises error + `price` × halt time."""
    return {"price": float(price), "deadline": 1.0, "errors": 1.0}


def make_rule(tables: BreakEvenTables, setting: Setting, horizon: float) -> HaltingRule:
    table, price, deadline = tables.under(setting), setting["price"], setting["deadline"]
    log_price = math.log(price) if price else -math.inf
    # Rounded, or 7/23 of 23 hours could fall just short of an observation at hour 7.
    time = min(float(f"{deadline * horizon:.15g}"), horizon) if deadline < 1 else horizon
    return HaltingRule(table, log_price, time, table.log_price.min(axis=1) > log_price)


@inline
def step_at(fraction: float) -> int:
    return max(min(int(fraction * STEPS + 1e-9), STEPS - 1), 0)


@inline
def _log_odds(probability: np.ndarray) -> float:
    p = probability[1]
    if len(probability) > 2:
        for k in range(len(probability)):
            p = max(p, probability[k])
    return math.log((p + 1e-4) / (1 - p + 1e-4))


@inline
def break_even_at(table: BreakEvenTable, fraction: float, probability: np.ndarray) -> float:
    row = table.log_price[step_at(fraction)]
    position = min(
        max((_log_odds(probability) - table.lowest) / table.spacing, 0.0), len(row) - 1.0
    )
    knot = max(min(int(position), len(row) - 2), 0)
    return row[knot] + (position - knot) * (row[knot + 1] - row[knot])


@kernel
def _read(
    table: BreakEvenTable,
    fraction: np.ndarray,
    probability: np.ndarray,
    odds: np.ndarray,
    log_price: np.ndarray,
) -> None:
    for row in range(len(fraction)):
        odds[row] = _log_odds(probability[row])
        log_price[row] = break_even_at(table, fraction[row], probability[row])


def read(table: BreakEvenTable, fraction: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Look up [2, checks] the log-odds and the log break-even price of each check.

    The log-odds are those of class 1 of two, or of the likeliest class of more.
    """
    if probability.ndim != 2 or len(probability) != len(fraction) or probability.shape[1] < 2:
        raise ValueError(f"{len(fraction)} times cannot have probabilities {probability.shape}")
    out = np.empty((2, len(fraction)))
    _read(table, plain(fraction), plain(probability), *out)
    return out
