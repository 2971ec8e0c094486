"""Irregular series as the encoder's input rows: one per grid step that has an observation.

Nothing here depends on a parameter, so it is computed once for a whole population.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from contime.data.series import SeriesSet
from contime.early.gru import kernels
from contime.early.gru.episode import clock
from contime.early.gru.network import aligned_zeros, padded
from contime.early.gru.noise import series_keys


class Rows(NamedTuple):
    features: np.ndarray  # [rows, 4, variables padded]: last value, mean so far, elapsed, mask
    step: np.ndarray  # [rows] 1 … steps
    offsets: np.ndarray  # [series + 1]
    end: np.ndarray  # [series]
    keys: np.ndarray  # [series]
    steps: int
    horizon: float


@dataclass(frozen=True)
class Grid:
    """Step k holds the observations in (edge k − 1, edge k], averaged; time 0 is in step 1."""

    steps: int
    horizon: float
    centre: np.ndarray  # [variables]
    scale: np.ndarray

    @classmethod
    def fit(cls, train: SeriesSet, steps: int, horizon: float) -> "Grid":
        inside, size = train.time <= horizon, len(train.variables)
        variable, value = train.variable[inside], train.value[inside]
        count = np.maximum(np.bincount(variable, minlength=size), 1)
        centre = np.bincount(variable, value, size) / count
        spread = np.sqrt(np.bincount(variable, (value - centre[variable]) ** 2, size) / count)
        varies = spread > 1e-12 * np.abs(centre)
        return cls(steps, float(horizon), centre, np.where(varies, spread, 1.0))

    @cached_property
    def edges(self) -> np.ndarray:
        """[steps] the time at which each step ends."""
        return np.array([clock(k + 1.0, self.steps, self.horizon) for k in range(self.steps)])

    def history(self) -> np.ndarray:
        """Per variable, before any observation: last value, sum, count and last step."""
        return np.zeros((4, len(self.centre)))

    def blank(self, rows: int) -> np.ndarray:
        return aligned_zeros(rows, 4, padded(len(self.centre)))

    def rows(self, series: SeriesSet) -> Rows:
        inside = series.time <= self.horizon
        owner, variable = series.owner[inside], series.variable[inside]
        step = np.searchsorted(self.edges, series.time[inside]) + 1
        starts = np.flatnonzero(np.diff(owner * (self.steps + 1) + step, prepend=-1))
        offsets = np.searchsorted(owner[starts], np.arange(len(series) + 1))
        features, keys = self.blank(len(starts)), series_keys(series.ids)
        rows = Rows(features, step[starts], offsets, series.end, keys, self.steps, self.horizon)
        bounds, value = np.append(starts, len(step)), series.value[inside]
        kernels.summarise(rows, self.history(), bounds, variable, value, self.centre, self.scale)
        return rows
