"""Applying, saving and loading a fitted early model, with its user's ids, classes and clock.

This is all that `predict` and `stream` need, so it imports neither scikit-learn nor torch.
"""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from contime.data.readers import Cohort, Schema
from contime.early import methods, recalibrated
from contime.early.contract import Decision, Goal, Saveable
from contime.early.scoring.operating_point import OperatingPoint
from contime.early.scoring.ranges import range_notes, report_ranges
from contime.errors import InputError
from contime.evaluation.flagging import Flagging, RiskDistribution, choose, event_of
from contime.evaluation.recalibration import Recalibration
from contime.evaluation.shift import Profile
from contime.models import model_file
from contime.models.card import Card

if TYPE_CHECKING:
    import pandas as pd

_RISKS = "operating/risks"


def unseen(first: Any, halt_time: Any) -> Any:
    """Whether nothing had been observed by the halt, whatever a method's rounding.

    Both may be numbers, or arrays [series].
    """
    return first > halt_time * (1 + 1e-6)


@dataclass(frozen=True)
class EarlyPredictor:
    """A fitted model, with how it reads its input and its operating points."""

    model: Any  # an `EarlyModel`, with whichever optional protocols its method offers
    schema: Schema
    card: Card
    profile: Profile
    points: tuple[OperatingPoint, ...]
    # These three say which point is in use and when it flags. `at` sets them.
    goal: Goal = field(default_factory=Goal)
    flagging: Flagging = field(default_factory=Flagging)
    weights: tuple[float, ...] = ()  # [classes] the label is the class with the largest weight × p
    fitted_with: dict[str, Any] = field(default_factory=dict)  # the estimator's other parameters
    earlier_checksum: str | None = None  # by which a stream's older state may name this model

    @property
    def method(self) -> str:
        return self.card.method

    @property
    def classes(self) -> list[Any]:
        return self.card.classes

    @property
    def event(self) -> int | None:
        return self.points[0].risks.event

    @property
    def horizon(self) -> float:
        return self.schema.timeline.horizon

    def event_among(self, labels: np.ndarray) -> int | None:
        """Give the event, or the rarer of these labels if the model file records none."""
        counts = np.bincount(labels, minlength=2).tolist()
        return event_of(self.classes, counts) if self.event is None else self.event

    def record(
        self, series_id: str, decision: Decision, start: float, zoned: bool, seen: bool = True
    ) -> dict:
        """Make a row of `predict`, or a line of `stream`. With nothing `seen`, it has no label."""
        return {
            "id": series_id,
            "label": self.classes[choose(decision.probability, self.weights)] if seen else None,
            "halt_time": self.schema.timeline.user_time(decision.halt_time, start, zoned),
            "stopped": bool(decision.stopped and seen),
        } | self.probabilities(decision.probability)

    def probabilities(self, probability: np.ndarray) -> dict[str, float]:
        return {f"p_{c}": float(p) for c, p in zip(self.classes, probability, strict=True)}

    def notes(self, cohort: Cohort) -> list[str]:
        """List what reading set aside, and the variables that have left their training range."""
        return [*cohort.notes, *range_notes(self.profile, cohort.series)]

    def decide(self, cohort: Cohort) -> "pd.DataFrame":
        """Make the table of `predict`, and warn of variables that are out of range."""
        import pandas as pd  # a stream starts without it

        series = cohort.series
        report_ranges(self.profile, series)
        made = self.model.decide(series)
        decisions = map(Decision, made.halt_time.tolist(), made.probability, made.stopped)
        seen = ~unseen(series.first, made.halt_time)
        records = [
            self.record(series_id, decision, start, cohort.zoned, evidence)
            for series_id, decision, start, evidence in zip(
                series.ids, decisions, cohort.starts, seen, strict=True
            )
        ]
        table = pd.DataFrame(records)
        if not seen.all():  # pandas would turn whole numbers into floats beside a gap
            table["label"] = pd.Series([record["label"] for record in records], dtype=object)
        return table

    def nearest(self, goal: Goal | None = None) -> OperatingPoint:
        """Find the stored operating point that is nearest to `goal`, or else the one in use."""
        if goal not in (None, self.goal) and self.points[0].setting is None:
            raise InputError(
                f"this {self.method} model keeps only the earliness that it was trained for, "
                "so only its flagging can be tuned: fit again with the earliness that you want"
            )
        return min(self.points, key=lambda point: point.distance(goal or self.goal))

    def at(
        self, point: OperatingPoint, flagging: Flagging, weights: tuple[float, ...] = ()
    ) -> Self:
        """Put one of the points in use, and flag by `weights` or else as `flagging` asks."""
        weights = weights or flagging.weights(point.risks, len(self.classes))
        achieved = point.expected.get("halt_time")
        card = replace(self.card, operating_point=asdict(point.goal), achieved_earliness=achieved)
        return replace(
            self,
            model=self.model if point.setting is None else self.model.under(point.setting),
            card=card.flagged(flagging, weights, point.risks),
            goal=point.goal,
            flagging=flagging,
            weights=weights,
            earlier_checksum=None,
        )

    def tuned(self, goal: Goal | None, flagging: Flagging | None) -> Self:
        """Move to another operating point without data. What is None stays as it was."""
        if goal is None and flagging is None:
            raise InputError(
                "say what to change: earliness, delay-price, sensitivity, alarm-rate, "
                "miss-cost, threshold or balanced; or give data to recalibrate on"
            )
        point, flagging = self.nearest(goal), flagging or self.flagging
        if (point.goal, flagging) == (self.goal, self.flagging):
            return self
        new = self.at(point, flagging)
        point.risks.require_flags(new.weights)
        new_halts = None if point.goal == self.goal else point.expected
        return replace(new, card=new.card.tuned(flagging, new.weights, point.risks, new_halts))

    def save(self, path: str | Path) -> None:
        if not isinstance(self.model, Saveable):
            raise InputError(f"{self.method} cannot be saved: its model has no `export`")
        arrays, model = self.model.export()
        if (risks := self.points[0].risks).quantiles is not None:
            arrays = arrays | {_RISKS: np.array([point.risks.quantiles for point in self.points])}
        points = [[asdict(point.goal), point.setting, point.expected] for point in self.points]
        settings = {
            "model": model,
            "schema": self.schema.to_json(),
            "card": self.card.to_json(),
            "profile": self.profile.to_json(),
            "operating": {"counts": risks.counts, "event": risks.event, "points": points},
            "weights": self.weights,
            "fitted_with": self.fitted_with,
            "earlier_checksum": self.earlier_checksum,
        }
        model_file.save(path, "early", arrays, settings)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        arrays, settings = model_file.load(path, "early")
        card, stored = Card(**settings["card"]), settings["operating"]
        sample = tuple(stored["counts"]), stored["event"]
        quantiles = arrays.pop(_RISKS, [None] * len(stored["points"]))
        points = tuple(
            OperatingPoint(Goal(**goal), setting, expected, RiskDistribution(*sample, own))
            for (goal, setting, expected), own in zip(stored["points"], quantiles, strict=True)
        )
        recalibration = Recalibration.from_json(settings["model"].pop(recalibrated.KEY, None))
        model = methods.get(card.method).load(arrays, settings["model"])
        return cls(
            recalibrated.Recalibrated(model, recalibration) if recalibration else model,
            Schema.from_json(settings["schema"]),
            card,
            Profile.from_json(settings["profile"]),
            points,
            Goal(card.operating_point["earliness"], card.operating_point["delay_price"]),
            Flagging.from_json(card.operating_point),
            tuple(settings["weights"]),
            settings["fitted_with"],
            settings["earlier_checksum"],
        )
