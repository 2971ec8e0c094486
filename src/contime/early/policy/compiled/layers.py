"""Run affine layers forward and backward. No row's result depends on the rows beside it.

A layer is its weights [inputs, outputs] and then its bias, with outputs padded to whole vectors.
"""

from typing import NamedTuple

from numba.extending import register_jitable

from contime.early.policy.compiled.products import Matrix, product
from contime.early.policy.compiled.simd import (
    LANES,
    Pointer,
    compiled,
    fma,
    load,
    splat,
    store,
    total,
)


class Layer(NamedTuple):
    start: int  # position in the member's parameter vector
    inputs: int
    outputs: int


@register_jitable
def padded(size: int) -> int:
    return (size + LANES - 1) & -LANES


@register_jitable
def bias(layer: Layer) -> int:
    return layer.start + layer.inputs * padded(layer.outputs)


@register_jitable
def end(layer: Layer) -> int:
    return bias(layer) + padded(layer.outputs)


@compiled
def affine(
    y: Pointer, y_stride: int, x: Pointer, x_stride: int, count: int, w: Pointer, layer: Layer
) -> None:
    """Y = b + X W, on `count` rows."""
    out, width = Matrix(y, y_stride, 1), padded(layer.outputs)
    start, weights = Matrix(w + bias(layer), 0, 1), Matrix(w + layer.start, width, 1)
    product(out, start, Matrix(x, x_stride, 1), weights, count, layer.inputs, width)


@compiled
def transpose(w: Pointer, layer: Layer, back: Layer) -> None:
    """Refresh `back`, the layer with a bias of zero that computes dx = dy Wᵀ."""
    source, target = w + layer.start, w + back.start
    for j in range(back.inputs):
        for i in range(back.outputs):
            target[j * padded(back.outputs) + i] = source[i * padded(layer.outputs) + j]


@compiled
def input_gradient(
    dx: Pointer, dy: Pointer, stride: int, count: int, w: Pointer, layer: Layer, back: Layer
) -> None:
    """dX = dY Wᵀ. Columns that would leave a vector almost empty are dot products instead."""
    few = back.outputs % LANES if back.outputs % LANES < LANES // 4 else 0
    width, whole = padded(layer.outputs), back.outputs - few
    out, start = Matrix(dx, stride, 1), Matrix(w + bias(back), 0, 1)
    weights = Matrix(w + back.start, padded(back.outputs), 1)
    product(out, start, Matrix(dy, stride, 1), weights, count, back.inputs, padded(whole))
    for n in range(count if few else 0):
        for i in range(whole, back.outputs):
            row, terms = w + (layer.start + i * width), splat(0.0)
            for j in range(0, width, LANES):
                terms = fma(load(dy, n * stride + j), load(row, j), terms)
            dx[n * stride + i] = total(terms)


@compiled
def weight_gradient(
    dy: Pointer, dy_stride: int, x: Pointer, x_stride: int, count: int, dw: Pointer, layer: Layer
) -> None:
    """dW += Xᵀ dY and db += Σ dY, over `count` rows."""
    width, db = padded(layer.outputs), dw + bias(layer)
    out = Matrix(dw + layer.start, width, 1)
    product(out, out, Matrix(x, 1, x_stride), Matrix(dy, dy_stride, 1), layer.inputs, count, width)
    for j in range(0, width, LANES):
        sums = load(db, j)
        for n in range(count):
            sums = sums + load(dy, n * dy_stride + j)
        store(db, j, sums)
