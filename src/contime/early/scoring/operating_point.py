"""A model's operating points, which say when to stop and when to flag."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from contime.early.contract import Goal, Setting
from contime.errors import InputError
from contime.evaluation.flagging import Flagging, RiskDistribution
from contime.models.card import Card

_PRICES = [round(p * scale, 3) for scale in (0.01, 0.1, 1) for p in (1, 1.5, 2, 2.5, 3, 4, 5, 7)]
GOALS = (
    *(Goal(earliness=step / 40) for step in range(1, 41)),
    *(Goal(delay_price=price) for price in (*_PRICES, 10.0)),
)
_RISKS = "operating/risks"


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


@dataclass(frozen=True)
class OperatingPoints:
    """The operating points that a model keeps, the one in use, and the card that describes it."""

    points: tuple[OperatingPoint, ...]
    goal: Goal
    flagging: Flagging
    weights: tuple[float, ...]  # [classes] the label is the class with the largest weight × p
    card: Card

    @classmethod
    def at(
        cls, points: tuple[OperatingPoint, ...], goal: Goal, flagging: Flagging, card: Card
    ) -> Self:
        """Put the point of `goal` in use, with its threshold chosen by `flagging`."""
        new = cls(points, goal, flagging, (), card)
        weights = flagging.weights(risks := new.current.risks, len(card.classes))
        return replace(
            new, weights=weights, card=new.card_with_goal().flagged(flagging, weights, risks)
        )

    @property
    def current(self) -> OperatingPoint:
        return next(point for point in self.points if point.goal == self.goal)

    def card_with_goal(self) -> Card:
        """The card, with the goal in use and the earliness that it achieved."""
        achieved = self.current.expected.get("halt_time")
        return replace(self.card, operating_point=asdict(self.goal), achieved_earliness=achieved)

    def tuned(self, goal: Goal | None, flagging: Flagging | None) -> Self:
        """Move to another operating point without data. What is None stays as it was."""
        if goal is None and flagging is None:
            raise InputError(
                "say what to change: earliness, delay-price, sensitivity, alarm-rate, "
                "miss-cost, threshold or balanced; or give data to recalibrate on"
            )
        point, flagging = self.nearest(goal or self.goal), flagging or self.flagging
        if (point.goal, flagging) == (self.goal, self.flagging):
            return self
        new = self.at(self.points, point.goal, flagging, self.card)
        point.risks.require_flags(new.weights)
        new_halts = None if point.goal == self.goal else point.expected
        return replace(new, card=new.card.tuned(flagging, new.weights, point.risks, new_halts))

    def nearest(self, goal: Goal) -> OperatingPoint:
        """The stored point that is nearest to `goal`."""
        if goal == self.goal:
            return self.current
        if self.current.setting is None:
            raise InputError(
                f"this {self.card.method} model keeps only the earliness that it was trained for, "
                "so only its flagging can be tuned: fit again with the earliness that you want"
            )

        def distance(point: OperatingPoint) -> float:
            if goal.earliness and point.goal.earliness:
                return abs(goal.earliness - point.goal.earliness)
            if goal.delay_price and point.goal.delay_price:
                return abs(math.log(goal.delay_price / point.goal.delay_price))
            return math.inf

        return min(self.points, key=distance)

    def store(self, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> None:
        """Write itself into a model file's contents."""
        risks = self.current.risks
        if risks.quantiles is not None:
            arrays[_RISKS] = np.array([point.risks.quantiles for point in self.points])
        settings["weights"], settings["card"] = self.weights, self.card.to_json()
        settings["operating"] = {
            "counts": risks.counts,
            "event": risks.event,
            "points": [[asdict(p.goal), p.setting, p.expected] for p in self.points],
        }

    @classmethod
    def take(cls, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> Self:
        """Read itself from a model file's contents, and leave only the method's own arrays."""
        card, stored = Card(**settings["card"]), settings["operating"]
        sample = tuple(stored["counts"]), stored["event"]
        quantiles = arrays.pop(_RISKS, [None] * len(stored["points"]))
        points = tuple(
            OperatingPoint(Goal(**goal), setting, expected, RiskDistribution(*sample, own))
            for (goal, setting, expected), own in zip(stored["points"], quantiles, strict=True)
        )
        chosen = card.operating_point
        goal = Goal(chosen["earliness"], chosen["delay_price"])
        return cls(points, goal, Flagging.from_json(chosen), tuple(settings["weights"]), card)
