"""Affine layers on one row at a time, so that no series depends on its batch.

A layer's weights are stored as panels [outputs / 8, rows, 8], followed by its bias.
"""

from typing import NamedTuple

from contime.early.gru.simd import LANES, Pointer, compiled, fma, load, splat, store, total


class Layer(NamedTuple):
    weights: int  # position in the member's parameter vector
    bias: int
    end: int
    inputs: int  # those in use
    rows: int  # inputs, padded to whole vectors
    outputs: int  # padded likewise


@compiled
def affine(y: Pointer, start: Pointer, x: Pointer, w: Pointer, layer: Layer) -> None:
    """y = start + x W. Independent sums hide the latency of each multiply-add."""
    size, zero = layer.rows * LANES, splat(0.0)
    blocks = layer.outputs // (3 * LANES) * 3 * LANES
    for j in range(0, blocks, 3 * LANES):
        p = w + (layer.weights + j * layer.rows)
        a, b, c = load(start, j), load(start, j + 8), load(start, j + 16)
        d = e = f = zero
        for i in range(0, layer.inputs, 2):
            u, v, q = splat(x[i]), splat(x[i + 1]), p + i * LANES
            a, d = fma(u, load(q, 0), a), fma(v, load(q, 8), d)
            b, e = fma(u, load(q, size), b), fma(v, load(q, size + 8), e)
            c, f = fma(u, load(q, 2 * size), c), fma(v, load(q, 2 * size + 8), f)
        store(y, j, a + d)
        store(y, j + 8, b + e)
        store(y, j + 16, c + f)
    for j in range(blocks, layer.outputs, LANES):
        p = w + (layer.weights + j * layer.rows)
        a, b, c, d = load(start, j), zero, zero, zero
        for i in range(0, layer.inputs, 4):
            q = p + i * LANES
            a, b = fma(splat(x[i]), load(q, 0), a), fma(splat(x[i + 1]), load(q, 8), b)
            c, d = fma(splat(x[i + 2]), load(q, 16), c), fma(splat(x[i + 3]), load(q, 24), d)
        store(y, j, (a + b) + (c + d))


@compiled
def input_gradient(dx: Pointer, dy: Pointer, w: Pointer, layer: Layer) -> None:
    """dx = dy Wᵀ."""
    for i in range(0, layer.inputs, 4):
        a = b = c = d = splat(0.0)
        for j in range(0, layer.outputs, LANES):
            q, g = w + (layer.weights + j * layer.rows + i * LANES), load(dy, j)
            a, b = fma(g, load(q, 0), a), fma(g, load(q, 8), b)
            c, d = fma(g, load(q, 16), c), fma(g, load(q, 24), d)
        dx[i], dx[i + 1], dx[i + 2], dx[i + 3] = total(a), total(b), total(c), total(d)


@compiled
def weight_gradient(
    dw: Pointer, layer: Layer, x: Pointer, x_stride: int, dy: Pointer, dy_stride: int, count: int
) -> None:
    """dW += Xᵀ dY and db += Σ dY, over `count` rows that lie the given strides apart."""
    for j in range(0, layer.outputs, LANES):
        bias = load(dw, layer.bias + j)
        for n in range(count):
            bias = bias + load(dy, n * dy_stride + j)
        store(dw, layer.bias + j, bias)
        for i in range(0, layer.inputs, 8):
            q = dw + (layer.weights + j * layer.rows + i * LANES)
            a, b, c, d = load(q, 0), load(q, 8), load(q, 16), load(q, 24)
            e, f, g, h = load(q, 32), load(q, 40), load(q, 48), load(q, 56)
            for n in range(count):
                u, v = x + (n * x_stride + i), load(dy, n * dy_stride + j)
                a, b = fma(splat(u[0]), v, a), fma(splat(u[1]), v, b)
                c, d = fma(splat(u[2]), v, c), fma(splat(u[3]), v, d)
                e, f = fma(splat(u[4]), v, e), fma(splat(u[5]), v, f)
                g, h = fma(splat(u[6]), v, g), fma(splat(u[7]), v, h)
            store(q, 0, a)
            store(q, 8, b)
            store(q, 16, c)
            store(q, 24, d)
            store(q, 32, e)
            store(q, 40, f)
            store(q, 48, g)
            store(q, 56, h)
