"""Make lookahead see and decide only at the steps of the time grid that its rivals use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decisions, Goal, Setting


def binned(series: SeriesSet, horizon: float, steps: int) -> SeriesSet:
    """Move each observation to the end of its step, where the GRU-D first sees it."""
    time = np.minimum(_step_ends(series.time, horizon, steps), series.end[series.owner])
    parts = series.owner, time, series.variable, series.value
    return SeriesSet.build(series.ids, *parts, series.variables, series.end, series.static)


def _step_ends(time: np.ndarray, horizon: float, steps: int) -> np.ndarray:
    return np.ceil((time / horizon * steps).round(9)).clip(1) / steps * horizon


@dataclass(frozen=True)
class OnGrid:
    """A `Tunable` model that gets binned series, and whose halts are rounded up to the grid."""

    model: Any
    horizon: float
    steps: int

    def settings(self, goals: Sequence[Goal]) -> list[Setting]:
        return list(self.model.settings(goals))

    def under(self, setting: Setting) -> Self:
        return replace(self, model=self.model.under(setting))

    def decide(self, series: SeriesSet) -> Decisions:
        return self._rounded(self.model.decide(binned(series, self.horizon, self.steps)), series)

    def sweep(self, series: SeriesSet, settings: Sequence[Setting]) -> list[Decisions]:
        swept = self.model.sweep(binned(series, self.horizon, self.steps), settings)
        return [self._rounded(made, series) for made in swept]

    def _rounded(self, made: Decisions, series: SeriesSet) -> Decisions:
        halt = _step_ends(made.halt_time, self.horizon, self.steps)
        return replace(made, halt_time=np.minimum(halt, series.end))
