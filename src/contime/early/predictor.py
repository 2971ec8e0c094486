"""Applying, saving and loading a fitted early model, with its user's ids, classes and clock.

This is all that `predict` and `stream` need, so it imports neither scikit-learn nor torch.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from contime.data.readers import Cohort, Schema
from contime.early import methods, recalibrated
from contime.early.contract import Decision, Goal, Saveable
from contime.early.scoring.operating_point import OperatingPoints
from contime.early.scoring.ranges import Ranges
from contime.errors import InputError
from contime.evaluation.flagging import Flagging, choose, event_of
from contime.evaluation.recalibration import Recalibration
from contime.evaluation.shift import Profile
from contime.models import model_file
from contime.models.card import Card

if TYPE_CHECKING:
    import pandas as pd


def unseen(first: Any, halt_time: Any) -> Any:
    """Whether nothing had been observed by the halt, whatever a method's rounding.

    Both may be numbers, or arrays [series].
    """
    return first > halt_time * (1 + 1e-6)


@dataclass(frozen=True)
class EarlyPredictor:
    """A fitted model, with how it reads its input and its operating point."""

    model: Any  # an `EarlyModel`, with whichever optional protocols its method offers
    schema: Schema
    operating: OperatingPoints
    ranges: Ranges
    profile: Profile
    fitted_with: dict[str, Any] = field(default_factory=dict)  # the estimator's other parameters
    earlier_checksum: str | None = None  # by which a stream's older state may name this model

    @property
    def card(self) -> Card:
        return self.operating.card

    @property
    def method(self) -> str:
        return self.card.method

    @property
    def classes(self) -> list[Any]:
        return self.card.classes

    @property
    def weights(self) -> tuple[float, ...]:
        return self.operating.weights

    @property
    def event(self) -> int | None:
        return self.operating.current.risks.event

    @property
    def horizon(self) -> float:
        return self.schema.timeline.horizon

    def event_among(self, labels: np.ndarray) -> int | None:
        """The event, which is the rarer of these labels if the model file does not record one."""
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
        return [*cohort.notes, *self.ranges.notes(cohort.series)]

    def decide(self, cohort: Cohort) -> "pd.DataFrame":
        """Make the table of `predict`, and warn of variables that are out of range."""
        import pandas as pd  # a stream starts without it

        series = cohort.series
        self.ranges.report(series)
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

    def tuned(self, goal: Goal | None, flagging: Flagging | None) -> Self:
        """Move to another operating point without data. What is None stays as it was."""
        operating = self.operating.tuned(goal, flagging)
        if operating is self.operating:
            return self
        setting = operating.current.setting
        model = self.model if setting is None else self.model.under(setting)
        return replace(self, model=model, operating=operating, earlier_checksum=None)

    def save(self, path: str | Path) -> None:
        if not isinstance(self.model, Saveable):
            raise InputError(f"{self.method} cannot be saved: its model has no `export`")
        arrays, model = self.model.export()
        arrays = dict(arrays)
        settings = {
            "model": model,
            "fitted_with": self.fitted_with,
            "schema": self.schema.to_json(),
            "ranges": self.ranges.to_json(),
            "profile": self.profile.to_json(),
            "earlier_checksum": self.earlier_checksum,
        }
        self.operating.store(arrays, settings)
        model_file.save(path, "early", arrays, settings)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        arrays, settings = model_file.load(path, "early")
        operating = OperatingPoints.take(arrays, settings)
        recalibration = Recalibration.from_json(settings["model"].pop(recalibrated.KEY, None))
        model = methods.get(operating.card.method).load(arrays, settings["model"])
        return cls(
            recalibrated.RecalibratedModel.of(model, recalibration),
            Schema.from_json(settings["schema"]),
            operating,
            Ranges.from_json(settings["ranges"]),
            Profile.from_json(settings["profile"]),
            settings["fitted_with"],
            settings["earlier_checksum"],
        )
