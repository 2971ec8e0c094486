"""A model's operating points, each a goal for when to stop and how well it was met."""

import math
from dataclasses import dataclass

from contime.early.contract import Goal, Setting
from contime.errors import InputError
from contime.evaluation.flagging import RiskDistribution

_PRICES = [round(p * scale, 3) for scale in (0.01, 0.1, 1) for p in (1, 1.5, 2, 2.5, 3, 4, 5, 7)]
GOALS = (
    *(Goal(earliness=step / 40) for step in range(1, 41)),
    *(Goal(delay_price=price) for price in (*_PRICES, 10.0)),
)


def goal_of(earliness: float | None, delay_price: float | None) -> Goal | None:
    """Check the options that say when to stop. None if neither is given."""
    if earliness is not None and delay_price is not None:
        raise InputError("earliness and delay-price each say when to stop: give one of them")
    if earliness is not None and not 0 < earliness <= 1:
        raise InputError(f"earliness is a fraction above 0 and up to 1, not {earliness}")
    if delay_price is not None and not 0 < delay_price < math.inf:
        raise InputError(f"delay-price is a number above 0, not {delay_price}")
    if earliness is None:
        return None if delay_price is None else Goal(delay_price=float(delay_price))
    return Goal(earliness=float(earliness))


@dataclass(frozen=True)
class OperatingPoint:
    """One goal that a fit can serve, and how it did on series that it had not seen."""

    goal: Goal
    setting: Setting | None  # None where the method learnt to stop in training
    expected: dict[str, float]  # the scores that no threshold moves
    risks: RiskDistribution

    def distance(self, goal: Goal) -> float:
        """Measure how far its goal is from another."""
        if goal.earliness and self.goal.earliness:
            return abs(goal.earliness - self.goal.earliness)
        if goal.delay_price and self.goal.delay_price:
            return abs(math.log(goal.delay_price / self.goal.delay_price))
        return math.inf
