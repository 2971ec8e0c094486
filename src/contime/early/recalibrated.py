"""A wrapper that recalibrates every probability of an early model, in batches and live."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decision, Decisions, Setting
from contime.evaluation.recalibration import Recalibration

KEY = "recalibration"  # in the exported settings


class _Wrapper:
    """Has each of `METHODS` that the wrapped object has, and so meets the same protocols.

    A method `_name` stands in for the wrapped object's `name`; the others pass straight through.
    """

    METHODS: tuple[str, ...]

    def __init__(self, inner: Any, recalibration: Recalibration) -> None:
        self.inner, self.recalibration = inner, recalibration
        for name in self.METHODS:
            if hasattr(inner, name):
                setattr(self, name, getattr(self, f"_{name}", getattr(inner, name)))

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self.inner, self.recalibration)

    def _recalibrated(self, made: Any) -> Any:
        return made and replace(made, probability=self.recalibration(made.probability))


class RecalibratedModel(_Wrapper):
    """It halts when the model does, since the halting rule still sees the model's own scores."""

    METHODS: tuple[str, ...] = (
        "decide",
        "prefix_probability",
        "contributions",
        "monitor",
        "export",
    )
    METHODS += ("settings", "under", "sweep")

    @classmethod
    def of(cls, model: Any, recalibration: Recalibration | None) -> Any:
        """`model` with `recalibration` applied after any that it has already."""
        if recalibration is None:
            return model
        if isinstance(model, cls):
            return cls(model.inner, recalibration.after(model.recalibration))
        return cls(model, recalibration)

    def _decide(self, series: SeriesSet) -> Decisions:
        return self._recalibrated(self.inner.decide(series))

    def _prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        return self.recalibration(self.inner.prefix_probability(series, times))

    def _contributions(self, series: SeriesSet, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.recalibration.explain(*self.inner.contributions(series, times))

    def _monitor(self, series_id: str) -> "RecalibratedMonitor":
        return RecalibratedMonitor(self.inner.monitor(series_id), self.recalibration)

    def _export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays, settings = self.inner.export()
        return arrays, settings | {KEY: self.recalibration.to_json()}

    def _under(self, setting: Setting) -> "RecalibratedModel":
        return RecalibratedModel(self.inner.under(setting), self.recalibration)

    def _sweep(self, series: SeriesSet, settings: Sequence[Setting]) -> list[Decisions]:
        return list(map(self._recalibrated, self.inner.sweep(series, settings)))


class RecalibratedMonitor(_Wrapper):
    """The monitor of one live series of a `RecalibratedModel`."""

    METHODS = ("advance", "observe", "finish", "probability", "state", "restore")

    def _advance(self, time: float) -> Decision | None:
        return self._recalibrated(self.inner.advance(time))

    def _finish(self, end: float) -> Decision:
        return self._recalibrated(self.inner.finish(end))

    def _probability(self, time: float) -> np.ndarray:
        return self.recalibration(self.inner.probability(time))
