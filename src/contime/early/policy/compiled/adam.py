"""Adam (Kingma and Ba 2014) with L2 weight decay and gradient clipping, in one pass."""

import math
from typing import Any, NamedTuple

import numpy as np

from contime.early.policy.compiled import simd
from contime.early.policy.compiled.layers import end
from contime.early.policy.compiled.layout import Layout, aligned_zeros
from contime.early.policy.compiled.simd import LANES, Pointer, compiled, flush, load, splat, store
from contime.early.policy.rules import GRADIENT_LIMIT

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class Optimiser(NamedTuple):
    """One member's gradients and Adam state."""

    gradients: np.ndarray  # summed since the last update
    moments: np.ndarray  # twice as long: the two take turns, vector by vector
    updates: np.ndarray  # [1] how many have been made
    batch: int  # series per update; 0 makes none


def create(size: int, batch: int) -> Optimiser:
    """Make a fresh optimiser for `size` weights."""
    return Optimiser(aligned_zeros(size), aligned_zeros(2 * size), np.zeros(1, np.int64), batch)


@compiled
def update(w: Pointer, optimiser: Optimiser, batch: int, member: Any, net: Layout) -> None:
    """Take one step of Adam. The policy and the rest are clipped separately."""
    optimiser.updates[0] += 1
    dw, moments = simd.pointer(optimiser.gradients), simd.pointer(optimiser.moments)
    split, size, step = net.policy.start, end(net.policy), optimiser.updates[0]
    if not member.frozen:
        _step(w, dw, moments, split, batch, step, member)
    _step(w + split, dw + split, moments + 2 * split, size - split, batch, step, member)


@compiled
def _step(
    w: Pointer, dw: Pointer, moments: Pointer, size: int, batch: int, step: int, member: Any
) -> None:
    """Take step number `step` on `size` weights from their gradient's sum, and clear that sum."""
    squares = splat(0.0)
    for j in range(0, size, LANES):
        squares = simd.fma(load(dw, j), load(dw, j), squares)
    norm = math.sqrt(simd.total(squares)) / batch
    scale = (GRADIENT_LIMIT / norm if norm > GRADIENT_LIMIT else 1.0) / batch
    rate = member.learning_rate / (1.0 - BETA1**step)
    correction = 1.0 / math.sqrt(1.0 - BETA2**step)
    for j in range(0, size, LANES):
        g = flush(load(dw, j) * scale + load(w, j) * member.weight_decay)
        mean = flush(load(moments, 2 * j) * BETA1 + g * (1.0 - BETA1))
        square = load(moments, 2 * j + LANES) * BETA2 + (g * g * (1.0 - BETA2) + 1e-35)
        store(moments, 2 * j, mean)
        store(moments, 2 * j + LANES, square)
        store(w, j, flush(load(w, j) - mean * rate / (simd.sqrt(square) * correction + EPSILON)))
        store(dw, j, splat(0.0))
