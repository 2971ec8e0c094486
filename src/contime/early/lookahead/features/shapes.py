"""Random causal, dilated convolutions, as in ROCKET, over a series resampled on an even grid.

Each kernel keeps the count of its positive responses and its highest response. At each of a few
stages, a linear model of its own turns these and the prefix's `intervals` into scores, which stand
until the next stage.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.np.unsafe import ndarray

from contime.early.lookahead.compiled import inner, kernel, relaxed
from contime.early.lookahead.features.intervals import measure

TAPS, WIDTH = 9, 64  # of a kernel; kernels in a bank, which share a variable and a dilation
SLACK = 1e-3  # of a grid step: an observation this early is on time

to_fixed_tuple: Any = ndarray.to_fixed_tuple  # keeps a window in registers, across a bank


class Shapes(NamedTuple):
    """The fitted convolutions, and the linear model that scores them at each stage."""

    grid_step: float  # in the data's unit
    tracked: np.ndarray  # [tracks] int64, the variables
    dilation: np.ndarray  # [banks] int64, in grid steps; bank b reads track b % tracks
    taps: np.ndarray  # [banks, TAPS + 1, WIDTH] float32, oldest first, and then the bias
    stages: np.ndarray  # [stages] int64, the number of points that each needs
    readout: np.ndarray  # [stages, outputs, banks · 2 · WIDTH] float32
    middle: np.ndarray  # [stages, banks · 2 · WIDTH] float32, the features' training means
    intercept: np.ndarray  # [stages, outputs]
    gain: np.ndarray  # [3, 2] gain and bend: early, midway, late
    edges: np.ndarray  # [stages, measures, edges] float32, rising; all tracks' measures, or none
    by_bin: np.ndarray  # [stages, measures, edges + 1, outputs] float32


class Tracks(NamedTuple):
    """One series' resampled values and pooled responses. A track is one resampled variable."""

    counts: np.ndarray  # int64: points closed, stages passed, and times pending
    pending: np.ndarray  # [tracks] the sum of the values since the last point
    history: np.ndarray  # [tracks, 2 · points] float32; the first half is padding
    pooled: np.ndarray  # [banks, 2, WIDTH] float32
    scores: np.ndarray  # [classes] of the latest stage
    measures: np.ndarray  # [measures] float32, likewise

    @classmethod
    def blank(cls, shapes: Shapes) -> "Tracks":
        pooled = np.zeros((len(shapes.taps), 2, WIDTH), np.float32)
        pooled[:, 1] = -np.inf
        return cls(
            np.zeros(3, np.int64),
            np.zeros(len(shapes.tracked)),
            np.zeros((len(shapes.tracked), 2 * shapes.stages[-1]), np.float32),
            pooled,
            np.zeros(max(2, shapes.intercept.shape[1])),
            np.zeros(shapes.edges.shape[1], np.float32),
        )


CLOSED, PASSED, PENDING = range(3)


@relaxed(fastmath={"contract"})
def _convolve(
    shapes: Shapes, history: np.ndarray, start: int, stop: int, pooled: np.ndarray
) -> None:
    """Add the responses at points `start:stop` to `pooled`."""
    padding = history.shape[1] // 2
    for bank in range(len(shapes.taps)):
        track, taps, step = history[bank % len(history)], shapes.taps[bank], shapes.dilation[bank]
        positive, highest = pooled[bank, 0], pooled[bank, 1]
        for point in range(padding + start, padding + stop):
            values = to_fixed_tuple(track[point - (TAPS - 1) * step :: step], TAPS)
            for k in range(WIDTH):
                response = taps[TAPS, k]
                for tap in range(TAPS):
                    response += taps[tap, k] * values[tap]
                positive[k] += np.float32(response > 0)
                highest[k] = max(highest[k], response)


@inner
def _pass_stage(
    shapes: Shapes, stage: int, history: np.ndarray, pooled: np.ndarray, measures: np.ndarray
) -> None:
    points = shapes.stages[stage]
    _convolve(shapes, history, shapes.stages[stage - 1] if stage else 0, points, pooled)
    if len(measures):
        measure(history, points, measures)


@kernel
def pass_stage(
    shapes: Shapes,
    stage: int,
    series: np.ndarray,
    history: np.ndarray,
    pooled: np.ndarray,
    measures: np.ndarray,
) -> None:
    """Advance those `series` by one stage. Each array stacks one field of `Tracks`."""
    for i in series:
        _pass_stage(shapes, stage, history[i], pooled[i], measures[i])


@relaxed(fastmath={"reassoc", "contract"})
def _read_out(shapes: Shapes, stage: int, tracks: Tracks) -> None:
    outputs, features = shapes.intercept.shape[1], tracks.pooled.reshape(-1)
    scores, middle = tracks.scores[len(tracks.scores) - outputs :], shapes.middle[stage]
    for k in range(outputs):
        weights, total = shapes.readout[stage, k], shapes.intercept[stage, k]
        for i in range(len(weights)):
            total += np.float64(weights[i]) * (features[i] - middle[i])
        scores[k] = total
    edges, by_bin = shapes.edges[stage], shapes.by_bin[stage]
    for i in range(len(edges)):
        passed = 0
        for edge in range(edges.shape[1]):
            passed += tracks.measures[i] > edges[i, edge]
        for k in range(outputs):
            scores[k] += by_bin[i, passed, k]


@inner
def follow(shapes: Shapes, tracks: Tracks, time: float, state: Any) -> None:
    """Extend the grid to `time` with each variable's last value, and pass the stages reached.

    The convolutions advance only when a new observation arrives, so both ends of the line that
    is interpolated are already known.
    """
    counts, pending, history = tracks.counts, tracks.pending, tracks.history
    points, closed = history.shape[1] // 2, counts[CLOSED]
    counts[PENDING] += 1
    for track in range(len(pending)):
        pending[track] += state[shapes.tracked[track]].last
    reached = min(np.int64(time / shapes.grid_step + SLACK) + 1, points)
    if reached <= closed:
        return
    for track in range(len(pending)):
        before, now = history[track, points + closed - 1], pending[track] / counts[PENDING]
        for point in range(closed, reached):
            history[track, points + point] = now + (before - now) * (
                (reached - 1 - point) / (reached - closed)
            )
        pending[track] = 0
    counts[CLOSED], counts[PENDING] = reached, 0
    for stage in range(counts[PASSED], len(shapes.intercept)):
        if shapes.stages[stage] <= reached:
            _pass_stage(shapes, stage, history, tracks.pooled, tracks.measures)
            _read_out(shapes, stage, tracks)
            counts[PASSED] += 1
