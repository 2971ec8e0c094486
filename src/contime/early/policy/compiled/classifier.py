"""Run the prefix classifier forward and backward: one hidden layer and a softmax."""

import numpy as np

from contime.early.policy.compiled.layers import affine, weight_gradient
from contime.early.policy.compiled.layout import Layout, transposes
from contime.early.policy.compiled.memory import readout_layout
from contime.early.policy.compiled.simd import (
    LANES,
    Pointer,
    at_least,
    compiled,
    exp,
    first_lanes,
    load,
    splat,
    store,
    where_positive,
)


@compiled
def most_likely(y: Pointer, classes: int) -> int:
    best = 0
    for c in range(1, classes):
        best = c if y[c] > y[best] else best
    return best


@compiled
def classify(readouts: Pointer, count: int, w: Pointer, net: Layout) -> None:
    """Fill each readout's ŷ from its h."""
    at = readout_layout(net)
    affine(readouts + at.units, at.size, readouts, at.size, count, w, net.dense)
    for n in range(count):
        units = readouts + (n * at.size + at.units)
        for j in range(0, net.h, LANES):
            store(units, j, at_least(load(units, j), splat(0.0)))
    affine(readouts + at.y, at.size, readouts + at.units, at.size, count, w, net.logits)
    for n in range(count):
        y = readouts + (n * at.size + at.y)
        top, mass = y[0], np.float32(0)
        for c in range(1, net.classes):
            top = y[c] if y[c] > top else top
        for j in range(0, net.classes, LANES):
            store(y, j, first_lanes(net.classes - j, exp(load(y, j) - top)))
        for c in range(net.classes):
            mass += y[c]
        for j in range(0, net.classes, LANES):
            store(y, j, load(y, j) / mass)


@compiled
def classify_backward(readouts: Pointer, count: int, w: Pointer, dw: Pointer, net: Layout) -> None:
    """Fill each readout's dh and add to dw, from the logits' gradient that has replaced ŷ."""
    at, back = readout_layout(net), transposes(net)
    d_logits, units, d_units = readouts + at.y, readouts + at.units, readouts + at.d_units
    affine(d_units, at.size, d_logits, at.size, count, w, back.logits)
    for n in range(count):
        for j in range(n * at.size, n * at.size + net.h, LANES):
            store(d_units, j, where_positive(load(units, j), load(d_units, j)))
    affine(readouts + at.dh, at.size, d_units, at.size, count, w, back.dense)
    weight_gradient(d_logits, at.size, units, at.size, count, dw, net.logits)
    weight_gradient(d_units, at.size, readouts, at.size, count, dw, net.dense)
