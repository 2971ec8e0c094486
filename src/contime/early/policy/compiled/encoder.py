"""GRU-D (Che et al. 2018), forward and backward, on one row of each of several series.

Each loop here is short and goes over all the series, so that the processor has several in flight.
"""

import numpy as np

from contime.early.policy.compiled.layers import affine, input_gradient, weight_gradient
from contime.early.policy.compiled.layout import Layout, gates_at, transposes
from contime.early.policy.compiled.memory import step_layout, work_layout
from contime.early.policy.compiled.simd import (
    LANES,
    LINE,
    Pointer,
    Vector,
    at_least,
    compiled,
    exp,
    first_lanes,
    flush,
    fma,
    if_known,
    inlined,
    load,
    prefetch,
    sigmoid,
    splat,
    store,
    tanh,
    where_positive,
)


@compiled
def decay(argument: Vector) -> Vector:
    """γ = exp(−max(0, W s + b))."""
    return exp(0.0 - at_least(argument, splat(0.0)))


@inlined
def impute(
    step: Pointer, own: Pointer, row: Pointer, now: int, steps: int, w: Pointer, net: Layout
) -> None:
    """Begin a step with the input row of grid step `now`, and add that to the series' history."""
    at, d, history = step_layout(net), net.d, own + work_layout(net).history
    for j in range(0, d, LANES):
        x = load(row, j)
        last = if_known(x, x, load(history, j))
        total = load(history, d + j) + if_known(x, x, splat(0.0))
        count = load(history, 2 * d + j) + if_known(x, splat(1.0), splat(0.0))
        seen = load(history, 3 * d + j)
        store(history, j, last)
        store(history, d + j, total)
        store(history, 2 * d + j, count)
        store(history, 3 * d + j, if_known(x, splat(now), seen))
        elapsed = (now - seen) / steps
        gamma = decay(fma(load(w, j), elapsed, load(w, d + j)))
        to_mean = if_known(x, splat(0.0), total / at_least(count, splat(1.0)) - last)
        store(step, j, fma(1.0 - gamma, to_mean, last))
        store(step, at.elapsed + j, elapsed)
        store(step, at.slope + j, where_positive(1.0 - gamma, gamma * to_mean))
    for j in range(0, d, LANES):  # m follows x̂ with no padding between them
        store(step, net.variables + j, if_known(load(row, j), splat(1.0), splat(0.0)))


@inlined
def fetch(row: Pointer, net: Layout) -> None:
    """Prefetch an input row: series come in random order, from more than any cache holds."""
    for j in range(0, net.d, LINE):
        prefetch(row, j)


@compiled
def encode(steps: Pointer, work: Pointer, owners: np.ndarray, w: Pointer, net: Layout) -> None:
    """h = GRU([x̂, m], γ_h ⊙ h) for the `owners` of steps that `impute` has begun."""
    at, to, count = step_layout(net), work_layout(net), len(owners)
    elapsed, argument = steps + at.elapsed, steps + at.hidden_decay
    affine(work + to.gates, to.size, steps, at.size, count, w, net.inputs)
    affine(argument, at.size, elapsed, at.size, count, w, net.hidden_decay)
    for n in range(count):
        step, h = steps + n * at.size, work + owners[n] * to.size
        for j in range(0, net.h, LANES):
            gamma = decay(load(step, at.hidden_decay + j))
            store(step, at.hidden_decay + j, gamma)
            store(step, at.decayed + j, gamma * load(h, j))
    affine(work + to.recurrent, to.size, steps + at.decayed, at.size, count, w, net.recurrent)
    for n in range(count):
        step, row = steps + n * at.size, work + n * to.size
        gates, recurrent = row + to.gates, row + to.recurrent
        for j in range(0, net.h, LANES):
            r, z, _ = gates_at(j, net.hidden)
            store(step, at.reset + j, sigmoid(load(gates, r) + load(recurrent, r)))
            store(step, at.update + j, sigmoid(load(gates, z) + load(recurrent, z)))
    for n in range(count):
        step, row, h = steps + n * at.size, work + n * to.size, work + owners[n] * to.size
        for j in range(0, net.h, LANES):
            _, _, c = gates_at(j, net.hidden)
            remembered = load(row, to.recurrent + c)
            candidate = tanh(fma(load(step, at.reset + j), remembered, load(row, to.gates + c)))
            # Lanes past the last unit have read other numbers, and must come out as zeros.
            candidate = first_lanes(net.hidden - j, candidate)
            change = load(step, at.decayed + j) - candidate
            store(h, j, fma(load(step, at.update + j), change, candidate))
            store(step, at.candidate + j, candidate)
            store(step, at.remembered + j, remembered)


@compiled
def encode_backward(
    steps: Pointer, work: Pointer, owners: np.ndarray, w: Pointer, dw: Pointer, net: Layout
) -> None:
    """Take each owner's dh back through its step, and add to dw."""
    at, to, count, back = step_layout(net), work_layout(net), len(owners), transposes(net)
    for n in range(count):
        step, row = steps + n * at.size, work + n * to.size
        gates, own = row + to.gates, work + owners[n] * to.size
        for j in range(0, net.h, LANES):
            dh, (r, z, c) = flush(load(own, to.dh + j)), gates_at(j, net.hidden)
            reset, update = load(step, at.reset + j), load(step, at.update + j)
            candidate = load(step, at.candidate + j)
            d_candidate = dh * ((1.0 - update) * (1.0 - candidate * candidate))
            d_update = dh * ((load(step, at.decayed + j) - candidate) * update * (1.0 - update))
            d_reset = d_candidate * (load(step, at.remembered + j) * reset * (1.0 - reset))
            store(gates, r, d_reset)  # in this order, since the last three overlap
            store(gates, z, d_update)
            store(gates, c, d_candidate)
            store(own, to.dh + j, dh * update)
    gates, d_decayed = work + to.gates, work + to.d_decayed
    weight_gradient(gates, to.size, steps, at.size, count, dw, net.inputs)
    input_gradient(work + to.d_imputed, gates, to.size, count, w, net.inputs, back.values)
    for n in range(count):  # the hidden projection's gradient differs by the reset alone
        for j in range(0, net.h, LANES):
            c = n * to.size + gates_at(j, net.hidden)[2]
            store(gates, c, load(gates, c) * load(steps, n * at.size + at.reset + j))
    weight_gradient(gates, to.size, steps + at.decayed, at.size, count, dw, net.recurrent)
    input_gradient(d_decayed, gates, to.size, count, w, net.recurrent, back.recurrent)
    for n in range(count):
        step, row, own = steps + n * at.size, work + n * to.size, work + owners[n] * to.size
        for j in range(0, net.h, LANES):
            gamma = load(step, at.hidden_decay + j)
            dh = load(own, to.dh + j) + load(row, to.d_decayed + j)
            store(own, to.dh + j, dh * gamma)
            d_argument = 0.0 - dh * load(step, at.decayed + j)
            store(row, to.d_decayed + j, where_positive(1.0 - gamma, d_argument))
    weight_gradient(d_decayed, to.size, steps + at.elapsed, at.size, count, dw, net.hidden_decay)
    for j in range(0, net.d, LANES):
        d_weight, d_bias = load(dw, j), load(dw, net.d + j)
        for n in range(count):
            step = steps + n * at.size
            d_argument = load(work, n * to.size + to.d_imputed + j) * load(step, at.slope + j)
            d_weight = fma(d_argument, load(step, at.elapsed + j), d_weight)
            d_bias = d_bias + d_argument
        store(dw, j, d_weight)
        store(dw, net.d + j, d_bias)
