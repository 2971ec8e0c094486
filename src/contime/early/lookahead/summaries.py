"""Causal summaries of series: the classifier's inputs."""

import numpy as np

from contime.data.series import SeriesSet
from contime.early.lookahead import kernels
from contime.early.lookahead.kernels import Scale

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]


def fit_scale(series: SeriesSet, horizon: float) -> Scale:
    """Each variable's median, and a width that is 1 for a standard normal."""
    centre, width = np.zeros(len(series.variables)), np.ones(len(series.variables))
    inside = series.time <= horizon
    variable, value = series.variable[inside], series.value[inside]
    ends = np.cumsum(np.bincount(variable, minlength=len(centre)))
    for v, values in enumerate(np.split(value[np.argsort(variable, kind="stable")], ends[:-1])):
        if len(values):
            low, centre[v], high = np.quantile(values, [0.05, 0.5, 0.95])
            # A variable that is nearly always the same has no range between its quantiles.
            width[v] = (high - low) / 3.29 or np.abs(values - centre[v]).mean() or 1.0
    return Scale(float(horizon), centre, width)


def input_count(scale: Scale) -> int:
    return 1 + kernels.SUMMARIES * len(scale.centre)


def blank(scale: Scale) -> Arrays:
    """The state, clock and inputs of a series of which nothing is known yet."""
    clock = np.zeros(4)
    clock[kernels.ASKED] = -np.inf
    state = np.zeros((kernels.ROWS, len(scale.centre)))
    return state, clock, np.zeros(input_count(scale), np.float32)


def observations(series: SeriesSet, index: int) -> Arrays:
    rows = slice(series.offsets[index], series.offsets[index + 1])
    return series.time[rows], series.variable[rows], series.value[rows]


def summarise(scale: Scale, series: SeriesSet, times: np.ndarray) -> np.ndarray:
    """[series, prefixes, inputs] at `times` [series, prefixes], which rise along each row."""
    inputs = np.empty((*times.shape, input_count(scale)), np.float32)
    for i, row in enumerate(np.ascontiguousarray(times)):
        kernels.summarise_prefixes(scale, observations(series, i), blank(scale), row, inputs[i])
    return inputs
