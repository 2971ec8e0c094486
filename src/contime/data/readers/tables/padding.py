"""Finding the run of empty, zero or repeated rows with which a series closes."""

import numpy as np

from contime.data.readers.schema import Schema
from contime.data.readers.tables.observations import Observations
from contime.data.series import order_by_moment


def closing_runs(schema: Schema, found: Observations, chosen: np.ndarray) -> np.ndarray:
    """[time points] whether each of the `chosen` comes after its series' last new value.

    A value is new unless it is 0, or the one that its variable had last. An event is always new.
    """
    points = found.points
    last = np.full(len(points.ids), -1)
    rows, point = points.rows(slice(0, len(points)), np.where(chosen, np.arange(len(points)), -1))
    for column in found.columns:
        own = np.flatnonzero(column.measurements(schema)[rows])
        at, value = point[own], column.values(rows[own])
        key = points.series[at].astype(np.int64)
        if column.which is not None:
            which = column.which[rows[own]].astype(np.int64)
            order = order_by_moment(which, at, np.nan_to_num(value))
            at, value, key = at[order], value[order], (which * len(last) + key)[order]
        new = value != 0  # an event's value is NaN, which equals nothing
        new[1:] &= (value[1:] != value[:-1]) | (key[1:] != key[:-1])
        np.maximum.at(last, points.series[at[new]], at[new])
    # A series in which nothing is ever new keeps its first row.
    first = np.full(len(last), len(points))
    np.minimum.at(first, points.series[chosen], np.flatnonzero(chosen))
    return chosen & (np.arange(len(points)) > np.maximum(last, first)[points.series])
