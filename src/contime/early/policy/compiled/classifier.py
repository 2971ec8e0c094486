"""The prefix classifier on `count` looks: one hidden layer and a softmax."""

import numpy as np

from contime.early.policy.compiled.layers import affine, weight_gradient
from contime.early.policy.compiled.layout import Layout, transposes
from contime.early.policy.compiled.memory import look_layout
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
def classify(looks: Pointer, count: int, w: Pointer, net: Layout) -> None:
    """Fill each look's ŷ from its h."""
    at = look_layout(net)
    affine(looks + at.units, at.size, looks, at.size, count, w, net.dense)
    for n in range(count):
        units = looks + (n * at.size + at.units)
        for j in range(0, net.h, LANES):
            store(units, j, at_least(load(units, j), splat(0.0)))
    affine(looks + at.y, at.size, looks + at.units, at.size, count, w, net.logits)
    for n in range(count):
        y = looks + (n * at.size + at.y)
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
def classify_backward(looks: Pointer, count: int, w: Pointer, dw: Pointer, net: Layout) -> None:
    """From the logits' gradient in the place of ŷ, fill each look's dh and add to dw."""
    at, back = look_layout(net), transposes(net)
    d_logits, units, d_units = looks + at.y, looks + at.units, looks + at.d_units
    affine(d_units, at.size, d_logits, at.size, count, w, back.logits)
    for n in range(count):
        for j in range(n * at.size, n * at.size + net.h, LANES):
            store(d_units, j, where_positive(load(units, j), load(d_units, j)))
    affine(looks + at.dh, at.size, d_units, at.size, count, w, back.dense)
    weight_gradient(d_logits, at.size, units, at.size, count, dw, net.logits)
    weight_gradient(d_units, at.size, looks, at.size, count, dw, net.dense)
