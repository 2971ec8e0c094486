"""Lay the network's parameters out in one flat vector, padded to whole SIMD vectors."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from contime.early.policy.compiled.layers import Layer, bias, end, padded, transpose
from contime.early.policy.compiled.simd import LANES, LINE, Pointer, compiled
from contime.early.policy.network import BASELINE, Weights, Widths


class Layout(NamedTuple):
    """The layers' positions. Before them is the diagonal input decay: `d` weights, `d` biases."""

    d: int  # variables, padded
    h: int  # hidden units, padded
    variables: int
    hidden: int
    classes: int
    hidden_decay: Layer
    inputs: Layer  # [x̂, m] → reset, update and candidate gates, as `gates_at` orders them
    recurrent: Layer
    dense: Layer
    logits: Layer
    policy: Layer  # [h, ŷ, t] → stop logit, hop mean, baseline; the last of the parameters


class Transposes(NamedTuple):
    """Copies for the backward pass, which follow the parameters."""

    values: Layer  # to x̂ alone
    recurrent: Layer
    dense: Layer
    logits: Layer
    policy: Layer  # to h alone, and not from the baseline, whose error does not train the encoder


@register_jitable
def layout(variables: int, hidden: int, classes: int) -> Layout:
    d, h = padded(variables), padded(hidden)
    decay = Layer(2 * d, variables, hidden)
    inputs = Layer(end(decay), 2 * variables, 3 * hidden)
    recurrent = Layer(end(inputs), hidden, 3 * hidden)
    dense = Layer(end(recurrent), hidden, hidden)
    logits = Layer(end(dense), hidden, classes)
    policy = Layer(end(logits), hidden + classes + 1, 3)
    return Layout(d, h, variables, hidden, classes, decay, inputs, recurrent, dense, logits, policy)


@register_jitable
def transposes(net: Layout) -> Transposes:
    values = Layer(end(net.policy), net.inputs.outputs, net.variables)
    recurrent = Layer(end(values), net.recurrent.outputs, net.hidden)
    dense = Layer(end(recurrent), net.hidden, net.hidden)
    logits = Layer(end(dense), net.classes, net.hidden)
    policy = Layer(end(logits), BASELINE, net.hidden)
    return Transposes(values, recurrent, dense, logits, policy)


@register_jitable
def gates_at(unit: int, hidden: int) -> tuple[int, int, int]:
    """The columns of reset, update and candidate for the vector of units that starts at `unit`.

    The gates take turns vector by vector. So all but the last three are aligned, with no padding.
    """
    units = min(LANES, hidden - unit)
    return 3 * unit, 3 * unit + units, 3 * unit + 2 * units


@compiled
def refresh_transposes(w: Pointer, net: Layout) -> None:
    back = transposes(net)
    transpose(w, net.inputs, back.values)
    transpose(w, net.recurrent, back.recurrent)
    transpose(w, net.dense, back.dense)
    transpose(w, net.logits, back.logits)
    transpose(w, net.policy, back.policy)


@cache
def positions(shape: Widths) -> dict[str, np.ndarray]:
    """Find where each named parameter lies in the vector."""
    net, variables = layout(*shape), np.arange(shape.variables)
    found = {"input_decay.weight": variables, "input_decay.bias": net.d + variables}
    for name, layer in net._asdict().items():
        if isinstance(layer, Layer):
            rows, columns = np.arange(layer.inputs), np.arange(layer.outputs)
            if name in ("inputs", "recurrent"):
                starts = [gates_at(unit & -LANES, net.hidden) for unit in range(net.hidden)]
                columns = (np.transpose(starts) + np.arange(net.hidden) % LANES).ravel()
            found[f"{name}.weight"] = layer.start + rows[:, None] * padded(layer.outputs) + columns
            found[f"{name}.bias"] = bias(layer) + columns
    found["values.weight"], found["masks.weight"] = np.split(found.pop("inputs.weight"), 2)
    found["values.bias"] = found.pop("inputs.bias")
    return {name: found[name] for name in shape.sizes()}


def aligned_empty(size: int) -> np.ndarray:
    """Allocate an array that starts on a cache line; a vector across two costs two loads."""
    block = np.empty(size + LINE, np.float32)
    start = -(block.ctypes.data // 4) % LINE
    return block[start : start + size]


def aligned_zeros(*shape: int) -> np.ndarray:
    array = aligned_empty(math.prod(shape))
    array.fill(0)
    return array.reshape(shape)


def pack(weights: Weights, shape: Widths) -> np.ndarray:
    """Copy named weights into one vector. Its padding gets no gradient, and so stays zero."""
    vector = aligned_zeros(end(transposes(layout(*shape)).policy))
    for name, position in positions(shape).items():
        if weights[name].shape != position.shape:
            raise ValueError(f"{name} has the shape {weights[name].shape}, not {position.shape}")
        vector[position] = weights[name]
    return vector


def unpack(vector: np.ndarray, shape: Widths) -> Weights:
    return {name: vector[position] for name, position in positions(shape).items()}
