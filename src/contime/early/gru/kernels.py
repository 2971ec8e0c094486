"""The entry points into compiled code. They are compiled once per installation and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache

from contime.early.gru import adam
from contime.early.gru.encoder import step_layout
from contime.early.gru.episode import (
    STOPPED,
    Memory,
    Series,
    backward,
    clock,
    first_decision,
    look_layout,
    losses,
    watch,
)
from contime.early.gru.layers import TILE
from contime.early.gru.network import Shape, aligned_zeros, layout
from contime.early.gru.noise import hop_draw, mix, stop_draw
from contime.early.gru.rules import MAX_DECISIONS
from contime.early.gru.simd import pointer

if TYPE_CHECKING:
    from contime.early.gru.grid import Rows

OUTLIER = 10.0  # standard deviations; values beyond are clipped
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()


class _PackageCache(FunctionCache):
    """Numba notices edits to a function's own file only, not to the files of what it calls."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _VERSION


def _entry(function: Callable[..., Any]) -> Any:
    # It keeps the GIL: threads that share a model share its workspace.
    dispatcher: Any = njit(error_model="numpy")(function)
    dispatcher._cache = _PackageCache(function)
    return dispatcher


def workspace(shape: Shape) -> np.ndarray:
    """[2, …] room for an episode's `Memory`."""
    net = layout(*shape)
    size = max(step_layout(net).size, look_layout(net).size)
    return aligned_zeros(2, (MAX_DECISIONS + 1 + TILE) * size)


@njit(inline="always")
def _memory(space: np.ndarray) -> Memory:
    start = pointer(space)
    return Memory(start, start + space.shape[1])


@njit(inline="always")
def _series(rows: "Rows", i: int, stream: int) -> Series:
    first, last = rows.offsets[i], rows.offsets[i + 1]
    start = pointer(rows.features) + first * 4 * rows.features.shape[2]
    key = mix(rows.keys[i], stream)
    return Series(start, rows.step[first:last], rows.end[i], rows.steps, rows.horizon, key)


@_entry
def summarise(
    rows: "Rows",
    history: np.ndarray,
    bounds: np.ndarray,
    variable: np.ndarray,
    value: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
) -> None:
    """Fill each row from the observations `bounds[row]:bounds[row + 1]` and what came before.

    The first series continues from `history`, and the last one leaves its own there.
    """
    features, step, offsets, size = rows.features, rows.step, rows.offsets, len(centre)
    total, count = np.zeros(size), np.zeros(size)
    for i in range(len(offsets) - 1):
        if i > 0:
            history.fill(0.0)
        for row in range(offsets[i], offsets[i + 1]):
            for n in range(bounds[row], bounds[row + 1]):
                total[variable[n]] += value[n]
                count[variable[n]] += 1
            for v in range(size):
                features[row, 2, v] = (step[row] - history[3, v]) / rows.steps
                features[row, 3, v] = count[v] > 0
                if count[v] > 0:
                    z = (total[v] / count[v] - centre[v]) / scale[v]
                    history[0, v] = OUTLIER if z > OUTLIER else z if z > -OUTLIER else -OUTLIER
                    history[1, v] += history[0, v]
                    history[2, v] += 1
                    history[3, v] = step[row]
                    total[v] = count[v] = 0.0
                features[row, 0, v] = history[0, v]
                features[row, 1, v] = history[1, v] / history[2, v] if history[2, v] else 0.0


@_entry
def train(
    rows: "Rows",
    labels: np.ndarray,
    orders: np.ndarray,
    streams: np.ndarray,
    members: np.ndarray,
    active: np.ndarray,
    shape: Shape,
    weights: np.ndarray,
    gradients: np.ndarray,
    moments: np.ndarray,
    batch: int,
    steps_done: int,
    space: np.ndarray,
    result: np.ndarray,
) -> None:
    """One epoch for each active member, over its own order of the series.

    `result` [members, 2] gains the summed loss and objective. With `batch` = 0 no step is taken,
    and `gradients` keeps their sum.
    """
    net, memory = layout(*shape), _memory(space)
    split, size, count = net.policy.weights, net.policy.end, orders.shape[1]
    for m in active:
        member, step, pending = members[m], steps_done, 0
        w, dw = pointer(weights) + m * size, pointer(gradients) + m * size
        state = pointer(moments) + 2 * m * size
        for position in range(count):
            i = orders[m, position]
            series = _series(rows, i, streams[m])
            outcome = watch(series, 1.0, np.int64(0), np.bool_(True), member, w, net, memory)
            loss, objective = losses(outcome, labels[i], member, net, memory)
            result[m, 0] += loss
            result[m, 1] += objective
            backward(series, outcome, labels[i], member, w, dw, net, memory)
            pending += 1
            if batch > 0 and (pending == batch or position == count - 1):
                step += 1
                adam.update(w, dw, state, split, pending, step, member)
                adam.update(
                    w + split, dw + split, state + 2 * split, size - split, pending, step, member
                )
                pending = 0


@_entry
def decide(
    rows: "Rows",
    labels: np.ndarray,
    members: np.ndarray,
    shape: Shape,
    weights: np.ndarray,
    space: np.ndarray,
    cursor: np.ndarray,
    complete: bool,
    out: np.ndarray,
) -> None:
    """Fill `out` [series, 3 + classes] with status, halt time, objective (given labels) and ŷ.

    A `cursor` [2 + hidden] (next decision's time, its number, h) carries one live series from call
    to call. With an empty one, each series starts afresh.
    """
    net, memory, member, w = layout(*shape), _memory(space), members[0], pointer(weights)
    at, size = look_layout(net), step_layout(net).size
    for i in range(len(rows.end)):
        series, live = _series(rows, i, member.seed), len(cursor) > 0
        t, n = first_decision(member, rows.steps), np.int64(0)
        if live and cursor[1] > 0:
            t, n = cursor[0], np.int64(cursor[1])
        for j in range(shape.hidden):
            memory.steps[j] = cursor[2 + j] if live else 0.0
        outcome = watch(series, t, n, complete, member, w, net, memory)
        if live:
            cursor[0], cursor[1] = outcome.t, outcome.decisions
            for j in range(shape.hidden):
                cursor[2 + j] = memory.steps[outcome.rows * size + j]
        out[i, 0] = outcome.status
        out[i, 1] = clock(outcome.t, rows.steps, rows.horizon)
        if outcome.last < 0:
            continue
        if outcome.status != STOPPED:
            out[i, 1] = series.end
        if len(labels):
            out[i, 2] = losses(outcome, labels[i], member, net, memory)[1]
        for c in range(net.classes):
            out[i, 3 + c] = memory.looks[outcome.last * at.size + at.y + c]


@_entry
def draws(keys: np.ndarray, stream: int, out: np.ndarray) -> None:
    """Fill `out` [series, decisions, 2] with the stop and hop draws that `train` would take."""
    for i in range(len(keys)):
        key = mix(keys[i], stream)
        for n in range(out.shape[1]):
            out[i, n, 0], out[i, n, 1] = stop_draw(key, n), hop_draw(key, n)
