"""A fitted method in its user's terms: their ids, variables, classes and clock.

This is all that `predict` and `stream` need, so it imports neither scikit-learn nor torch.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from contime import modelfile
from contime.data.readers import Observations, Timeline
from contime.early import methods
from contime.early.contract import Decision, EarlyModel


@dataclass(frozen=True)
class Predictor:
    method: str
    model: EarlyModel
    timeline: Timeline
    variables: tuple[str, ...]
    classes: tuple[Any, ...]  # text or numbers
    weights: tuple[float, ...]  # [classes] the label is the class with the largest weight × p

    def choose(self, probability: np.ndarray) -> np.ndarray:
        """[..., classes] → [...] the index of the label."""
        return np.argmax(probability * self.weights, axis=-1)

    def record(self, series_id: str, decision: Decision, start: float, zoned: bool) -> dict:
        """One row of `predict`, or one line of `stream`."""
        return {
            "id": series_id,
            "label": self.classes[self.choose(decision.probability)],
            "halt_time": self.timeline.user_time(decision.halt_time, start, zoned),
            "stopped": bool(decision.stopped),
        } | {f"p_{c}": float(p) for c, p in zip(self.classes, decision.probability, strict=True)}

    def decide(self, observations: Observations) -> pd.DataFrame:
        """One record for each of `observations.ids`."""
        made = self.model.decide(self.timeline.series(observations, self.variables))
        decisions = map(Decision, made.halt_time.tolist(), made.probability, made.stopped)
        starts = self.timeline.starts(observations)
        return pd.DataFrame(
            self.record(series_id, decision, start, observations.zoned)
            for series_id, decision, start in zip(observations.ids, decisions, starts, strict=True)
        )

    def save(self, path: str | Path, fitted_with: dict[str, Any]) -> None:
        arrays, model = self.model.export()
        settings = {
            "method": self.method,
            "model": model,
            "timeline": asdict(self.timeline),
            "variables": self.variables,
            "classes": self.classes,
            "weights": self.weights,
            "fitted_with": fitted_with,
        }
        modelfile.save(path, "early", arrays, settings)

    @classmethod
    def load(cls, path: str | Path) -> tuple["Predictor", dict[str, Any]]:
        """The predictor and the `fitted_with` that `save` was given."""
        arrays, settings = modelfile.load(path, "early")
        predictor = cls(
            settings["method"],
            methods.get(settings["method"]).load(arrays, settings["model"]),
            Timeline(**settings["timeline"]),
            tuple(settings["variables"]),
            tuple(settings["classes"]),
            tuple(settings["weights"]),
        )
        return predictor, settings["fitted_with"]
