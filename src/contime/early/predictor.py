"""A fitted method in its user's terms: their ids, variables, classes and clock.

This is all that `predict` and `stream` need, so it imports neither scikit-learn nor torch.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from contime.data.readers import Cohort, Reading, Schema, Timeline
from contime.early import methods
from contime.early.contract import Decision, Goal, Saveable
from contime.early.scoring.operating_point import Operation
from contime.early.scoring.ranges import Ranges
from contime.errors import InputError
from contime.evaluation.flagging import Flagging, choose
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
    model: Any  # an `EarlyModel`, with whichever optional protocols its method offers
    schema: Schema
    operation: Operation
    ranges: Ranges
    fitted_with: dict[str, Any] = field(default_factory=dict)  # the estimator's other parameters

    @property
    def card(self) -> Card:
        return self.operation.card

    @property
    def method(self) -> str:
        return self.card.method

    @property
    def classes(self) -> list[Any]:
        return self.card.classes

    @property
    def weights(self) -> tuple[float, ...]:
        return self.operation.weights

    @property
    def event(self) -> int | None:
        return self.operation.offer.risks.event

    @property
    def horizon(self) -> float:
        return self.schema.timeline.horizon

    def record(
        self, series_id: str, decision: Decision, start: float, zoned: bool, seen: bool = True
    ) -> dict:
        """One row of `predict`, or one line of `stream`. With nothing `seen` there is no label."""
        return {
            "id": series_id,
            "label": self.classes[choose(decision.probability, self.weights)] if seen else None,
            "halt_time": self.schema.timeline.user_time(decision.halt_time, start, zoned),
            "stopped": bool(decision.stopped and seen),
        } | self.probabilities(decision.probability)

    def probabilities(self, probability: np.ndarray) -> dict[str, float]:
        return {f"p_{c}": float(p) for c, p in zip(self.classes, probability, strict=True)}

    def notes(self, cohort: Cohort) -> list[str]:
        """What reading set aside, and the variables that have left their training range."""
        return [*cohort.notes, *self.ranges.notes(cohort.series)]

    def decide(self, cohort: Cohort) -> "pd.DataFrame":
        """One record for each series."""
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
        operation = self.operation.tuned(goal, flagging)
        setting = operation.offer.setting
        model = self.model if setting is None else self.model.under(setting)
        return replace(self, model=model, operation=operation)

    def save(self, path: str | Path) -> None:
        if not isinstance(self.model, Saveable):
            raise InputError(f"{self.method} cannot be saved: its model has no `export`")
        arrays, model = self.model.export()
        arrays, settings = dict(arrays), {"model": dict(model), "fitted_with": self.fitted_with}
        settings |= {"schema": self.schema.to_json(), "ranges": self.ranges.to_json()}
        self.operation.store(arrays, settings)
        model_file.save(path, "early", arrays, settings)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        arrays, settings = model_file.load(path, "early")
        operation = Operation.take(arrays, settings)
        if "schema" in settings:
            schema = Schema.from_json(settings["schema"])
        else:  # format 1
            timeline = Timeline(**settings["timeline"])
            variables, classes = tuple(settings["variables"]), tuple(settings["classes"])
            schema = Schema(Reading(), timeline, variables, classes=classes)
        model = methods.get(operation.card.method).load(arrays, settings["model"])
        ranges = Ranges.from_json(settings.get("ranges", {}))
        return cls(model, schema, operation, ranges, settings["fitted_with"])
