"""Interval features: statistics of the halves, quarters and eighths of a prefix.

Each measure is cut into a few bins at its training quantiles, and each bin has a score.
"""

import math

import numpy as np

from contime.early.lookahead.compiled import inner

INTERVALS = 1 + 2 + 4 + 8
MEASURES = INTERVALS * 2 * 4  # of the values and of their steps: mean, deviation, lowest, highest
EDGES = 1024  # shared out among all tracks' measures


@inner
def measure(history: np.ndarray, points: int, measures: np.ndarray) -> None:
    """Fill `measures` [tracks · MEASURES] from the first `points` of a `Tracks.history`."""
    padding, at = history.shape[1] // 2, 0
    for track in range(len(history)):
        values, parts = history[track, padding:], 1
        for interval in range(1, INTERVALS + 1):  # in heap order
            parts = interval if interval == 2 * parts else parts
            start = (interval - parts) * points // parts
            stop = max(start + 1, (interval - parts + 1) * points // parts)
            for lagged in range(2):
                _describe(values, start, stop, lagged, measures[at:])
                at += 4


@inner
def _describe(values: np.ndarray, start: int, stop: int, lagged: int, out: np.ndarray) -> None:
    first = lowest = highest = values[start] - lagged * values[max(start - 1, 0)]
    total = squares = 0.0  # about the first, so that equal values have no deviation at all
    for point in range(start + 1, stop):
        x = values[np.uint64(point)] - lagged * values[np.uint64(point - 1)]
        total += x - first
        squares += (x - first) * (x - first)
        lowest, highest = min(lowest, x), max(highest, x)
    mean = total / (stop - start)
    out[0], out[1] = first + mean, math.sqrt(max(squares / (stop - start) - mean * mean, 0.0))
    out[2], out[3] = lowest, highest


def quantile_edges(measures: np.ndarray) -> np.ndarray:
    """Choose bin edges [measures, edges] between the training values [series, measures]."""
    count = measures.shape[1]
    each = max(1, EDGES // count)
    # Measures of nested intervals are alike, so each starts its even quantiles at another place.
    shares = (np.arange(each) + (np.arange(count)[:, None] * 0.618 + 0.5) % 1) / each
    ordered, below = np.sort(measures.T), (shares * (len(measures) - 1)).astype(int)
    lower, upper = (np.take_along_axis(ordered, below + side, axis=1) for side in (0, 1))
    return (lower + upper) / 2


def bin_scores(weights: np.ndarray, passed: np.ndarray) -> np.ndarray:
    """[…, measures, edges + 1, outputs] with mean 0 over the training series.

    `weights` […, outputs, measures, edges] are for lying above each edge, as `passed` of them do.
    """
    steps = np.pad(weights, [(0, 0)] * (weights.ndim - 1) + [(1, 0)]).cumsum(axis=-1)
    steps -= (weights * passed).sum(axis=-1, keepdims=True)
    return np.ascontiguousarray(np.moveaxis(steps, -3, -1))
