"""Bin irregular series into equal time steps, and standardise their values.

Nothing here depends on a parameter, so it is computed once for a whole population.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contime.data.series import SeriesSet
from contime.early.policy.compiled.layers import padded
from contime.early.policy.compiled.layout import aligned_empty
from contime.early.policy.compiled.noise import series_keys
from contime.early.policy.compiled.rows import Binned, clock, standardise, summarise
from contime.early.policy.rules import MAX_DECISIONS
from contime.errors import InputError
from contime.models.rounding import rounded_scale

WILD = 100.0  # typical deviations from the median, beyond which a value is no measurement


def _plausible(variable: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Mark the observations that are not like 999999, which would squeeze all others to 0."""
    plausible = np.ones(len(value), bool)
    # NumPy sorts small integers in linear time.
    order = np.argsort(variable.astype(np.min_scalar_type(variable.max(initial=0))), kind="stable")
    for index in filter(len, np.split(order, np.bincount(variable).cumsum())):
        deviation = np.abs(value[index] - np.median(value[index]))
        if deviation.any():  # zeros are left out, so that a rare signal sets its own scale
            plausible[index] = deviation <= WILD * np.median(deviation[deviation > 0])
    return plausible


@dataclass(frozen=True)
class Grid:
    """Equal time steps, and each variable's scaling.

    Step k holds the observations in (edge k − 1, edge k], averaged. Time 0 is in step 1.
    """

    steps: int
    horizon: float
    centre: np.ndarray  # [variables]
    scale: np.ndarray

    def __post_init__(self) -> None:
        if not 1 <= self.steps <= MAX_DECISIONS:
            raise InputError(f"steps must be 1 to {MAX_DECISIONS}, not {self.steps}")

    @classmethod
    def fit(cls, train: SeriesSet, steps: int, horizon: float) -> "Grid":
        """Take each variable's mean and standard deviation from the training series."""
        inside, size = train.time <= horizon, len(train.variables)
        variable, value = train.variable[inside], train.value[inside]
        plausible = _plausible(variable, value)
        variable, value = variable[plausible], value[plausible]
        count = np.maximum(np.bincount(variable, minlength=size), 1)
        centre = np.bincount(variable, value, size) / count
        spread = np.sqrt(np.bincount(variable, (value - centre[variable]) ** 2, size) / count)
        varies = spread > 1e-12 * np.abs(centre)
        return cls(steps, float(horizon), *rounded_scale(train, centre, spread * varies))

    @cached_property
    def edges(self) -> np.ndarray:
        """The time at which each step ends: [steps]."""
        return self.time(np.arange(1.0, self.steps + 1))

    def time(self, t: np.ndarray) -> np.ndarray:
        """Convert grid steps to the data's unit, up to the horizon."""
        return clock(np.minimum(t, self.steps), self.steps, self.horizon)

    def in_steps(self, fraction: np.ndarray | float) -> np.ndarray:
        """Convert a fraction of the timeline to steps, rounded so that 0.3 of 10 is exactly 3."""
        return np.rint(fraction * self.steps * 1e9) / 1e9

    def step(self, time: np.ndarray) -> np.ndarray:
        """Find the step that holds each time; `steps` + 1 beyond the horizon."""
        return self.edges.searchsorted(time) + 1

    def rows(self, series: SeriesSet) -> Binned:
        """Make one input row for each step that holds an observation."""
        # Room for the most rows that there can be. What is not needed is never touched.
        most = np.minimum(np.diff(series.offsets), self.steps).sum()
        width = padded(len(self.centre))
        features, step = aligned_empty(most * width).reshape(most, width), np.empty(most, np.int16)
        offsets, keys = np.zeros(len(series) + 1, np.int64), series_keys(series.ids)
        rows = Binned(features, step, offsets, series.end, keys, self.steps, self.horizon)
        observations = series.offsets, series.time, series.variable, series.value
        summarise(observations, self.edges, self.centre, self.scale, rows)
        return rows._replace(features=features[: offsets[-1]], step=step[: offsets[-1]])

    def row(self, sums: np.ndarray) -> np.ndarray:
        """Make a live series' input row [1, width] from a step's sums and counts [2, variables]."""
        row = np.empty((1, padded(len(self.centre))), np.float32)
        standardise(row[0], sums, self.centre, self.scale)
        return row
