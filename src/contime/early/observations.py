"""Removing observations from series, to see what a model says without them."""

from dataclasses import replace

import numpy as np

from contime.data.series import SeriesSet


def only(series: SeriesSet, kept: np.ndarray) -> SeriesSet:
    """Keep every series, but only the observations that are `kept` [observations]."""
    rows = np.flatnonzero(kept)
    return replace(
        series,
        offsets=rows.searchsorted(series.offsets),
        time=series.time[rows],
        variable=series.variable[rows],
        value=series.value[rows],
    )


def until(series: SeriesSet, times: np.ndarray) -> SeriesSet:
    """Cut each series at its own of `times` [series], and leave its `end` as it is."""
    return only(series, series.time <= times[series.owner])
