"""The operating point, when to stop and when to flag, and how to change it without data.

`early tune` needs nothing else, so this imports NumPy alone.
"""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from contime.early.contract import Goal, Setting
from contime.errors import InputError
from contime.evaluation.flagging import Flagging, Risks, event_of
from contime.models.card import Card, card_of
from contime.models.model_file import FORMAT

_PRICES = [round(p * scale, 3) for scale in (0.01, 0.1, 1) for p in (1, 1.5, 2, 2.5, 3, 4, 5, 7)]
GOALS = (
    *(Goal(earliness=step / 40) for step in range(1, 41)),
    *(Goal(delay_price=price) for price in (*_PRICES, 10.0)),
)
_RISKS = "operating/risks"


def goal_of(earliness: float | None, delay_price: float | None) -> Goal | None:
    if earliness is not None and delay_price is not None:
        raise InputError("earliness and delay-price each say when to stop: give one of them")
    if earliness is not None and not 0 < earliness <= 1:
        raise InputError(f"earliness is a fraction above 0 and up to 1, not {earliness}")
    if delay_price is not None and not 0 < delay_price < math.inf:
        raise InputError(f"delay-price is a number above 0, not {delay_price}")
    if earliness is None:
        return None if delay_price is None else Goal(delay_price=float(delay_price))
    return Goal(earliness=float(earliness))


def flagging_of(balanced: bool | None, **wishes: float | None) -> Flagging | None:
    """None where no option says when to flag."""
    if balanced is None and all(wish is None for wish in wishes.values()):
        return None
    return Flagging(**wishes, balanced=balanced is not False)


@dataclass(frozen=True)
class OperatingPoint:
    """One goal that a fit can serve, and how it did on series that it had not seen."""

    goal: Goal
    setting: Setting | None  # None where the method learnt to stop in training
    expected: dict[str, float]  # the scores that no threshold moves
    risks: Risks


@dataclass(frozen=True)
class Operation:
    offers: tuple[OperatingPoint, ...]
    goal: Goal
    flagging: Flagging
    weights: tuple[float, ...]  # [classes] the label is the class with the largest weight × p
    card: Card

    @classmethod
    def at(
        cls, offers: tuple[OperatingPoint, ...], goal: Goal, flagging: Flagging, card: Card
    ) -> Self:
        risks = next(offer.risks for offer in offers if offer.goal == goal)
        weights = flagging.weights(risks, len(card.classes))
        card = replace(card, operating_point=asdict(goal)).flagged(flagging, weights, risks)
        return cls(offers, goal, flagging, weights, card)

    @property
    def offer(self) -> OperatingPoint:
        return next(offer for offer in self.offers if offer.goal == self.goal)

    def tuned(self, goal: Goal | None, flagging: Flagging | None) -> Self:
        """What is None stays. The card's scores become those that the offer leads one to expect."""
        if goal is None and flagging is None:
            raise InputError(
                "say what to change: earliness, delay-price, sensitivity, alarm-rate, "
                "miss-cost or balanced"
            )
        goal, flagging = self._nearest(goal or self.goal), flagging or self.flagging
        if (goal, flagging) == (self.goal, self.flagging):
            return self
        new = self.at(self.offers, goal, flagging, self.card)
        if (old := self.card.held_out) is None:
            return new
        # Intervals need the series, which a model file does not hold.
        rates = new.offer.risks.rates(new.weights) | new.offer.expected
        scores = {
            name: {"value": rate, "low": None, "high": None}
            for name, rate in rates.items()
            if not math.isnan(rate)
        }
        kept = ["series", "event"]
        kept += ["undecided", "auroc", "auprc", "brier", "halt_time"] * (goal == self.goal)
        held_out = dict.fromkeys(old) | scores | {name: old[name] for name in kept}
        return replace(new, card=replace(new.card, held_out=held_out))

    def _nearest(self, goal: Goal) -> Goal:
        if goal == self.goal:
            return goal
        if self.offer.setting is None:
            reason = "learns when to stop in training, so only its flagging can be tuned"
            if not self.offer.risks.counts:
                reason = "in model format 1 keeps only the earliness that it was fitted with"
            raise InputError(
                f"{self.card.method} {reason}: fit again with the earliness that you want"
            )

        def distance(other: Goal) -> float:
            if goal.earliness and other.earliness:
                return abs(goal.earliness - other.earliness)
            if goal.delay_price and other.delay_price:
                return abs(math.log(goal.delay_price / other.delay_price))
            return math.inf

        return min((offer.goal for offer in self.offers), key=distance)

    def store(self, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> None:
        """Write itself into a model file's contents."""
        risks = self.offer.risks
        if risks.quantiles is not None:
            arrays[_RISKS] = np.array([offer.risks.quantiles for offer in self.offers])
        if self.offer.setting is not None:
            settings["model"]["setting"] = self.offer.setting
        settings["weights"] = self.weights
        settings["card"] = replace(self.card, format=FORMAT).to_json()
        settings["operating"] = {
            "counts": risks.counts,
            "event": risks.event,
            "offers": [[asdict(o.goal), o.setting, o.expected] for o in self.offers],
        }

    @classmethod
    def take(cls, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> Self:
        """The inverse of `store`. It leaves only the method's own arrays."""
        card, weights = card_of("early", settings), tuple(settings["weights"])
        point = card.operating_point
        goal = Goal(point["earliness"], point.get("delay_price"))
        wishes = {name: point.get(name) for name in ("sensitivity", "alarm_rate", "miss_cost")}
        flagging = Flagging(**wishes, balanced=bool(point.get("balanced")))
        stored = settings.get("operating") or {
            # Format 1 knows the rarer class only through balanced weights.
            "counts": (),
            "event": event_of(card.classes, [-w for w in weights] if flagging.balanced else None),
            "offers": [[asdict(goal), None, {}]],
        }
        quantiles = arrays.pop(_RISKS, [None] * len(stored["offers"]))
        offers = tuple(
            OperatingPoint(
                Goal(**wish), setting, expected, Risks((*stored["counts"],), stored["event"], q)
            )
            for (wish, setting, expected), q in zip(stored["offers"], quantiles, strict=True)
        )
        return cls(offers, goal, flagging, weights, card)
