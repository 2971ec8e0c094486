"""Compute the loss of a group of series that have all halted, and its gradient."""

import math
from typing import Any

import numpy as np

from contime.early.policy.compiled.classifier import classify_backward, most_likely
from contime.early.policy.compiled.encoder import encode_backward
from contime.early.policy.compiled.episode import D_LOG_ACTION, D_LOG_HOP, D_LOG_STOP
from contime.early.policy.compiled.layers import affine, weight_gradient
from contime.early.policy.compiled.layout import Layout, transposes
from contime.early.policy.compiled.memory import Memory, readout_layout, step_layout, work_layout
from contime.early.policy.compiled.simd import LANES, Pointer, compiled, load, pointer, splat, store
from contime.early.policy.network import BASELINE, HOP, STOP


@compiled
def _price(e: Any, member: Any) -> float:
    """The weight of each decision's −log p_stop."""
    return member.knob / max(e.decisions, 1) if member.mean_penalty else member.knob


@compiled
def _share(e: Any, member: Any) -> float:
    """The weight of a readout's cross entropy. Without a policy every prefix counts."""
    return 1.0 if member.learns_policy else 1.0 / (e.decisions + 1)


@compiled
def score(
    episodes: np.ndarray, labels: np.ndarray, rounds: int, member: Any, net: Layout, memory: Memory
) -> None:
    """Set each episode's objective: cross entropy − r + λ × wait penalty.

    Without a policy, it is the mean cross entropy of the prefixes.
    """
    at, decisions = readout_layout(net), memory.rounds[rounds - 1, 1]
    for n in range(decisions if member.learns_policy else 0, memory.rounds[rounds, 1]):
        e, y = episodes[memory.readout_owners[n]], pointer(memory.readouts) + (n * at.size + at.y)
        e.label = labels[e.series]
        e.objective -= math.log(y[e.label]) * _share(e, member)
        if member.learns_policy:
            e.reward = 1.0 if most_likely(y, net.classes) == e.label else -1.0
            e.reward -= member.time_price * member.knob * min(e.t, e.span)
            e.objective += _price(e, member) * e.waiting - e.reward


@compiled
def backward(
    episodes: np.ndarray,
    rounds: int,
    member: Any,
    w: Pointer,
    dw: Pointer,
    net: Layout,
    memory: Memory,
) -> None:
    """Add the gradient of the scored episodes' loss to dw.

    The tape's first readouts are the policy's decisions, and the rest are the classifier's answers.
    """
    at, to, size = readout_layout(net), work_layout(net), step_layout(net).size
    readouts, work, marks = pointer(memory.readouts), pointer(memory.work), memory.rounds
    decisions = marks[rounds - 1, 1] if member.learns_policy else 0
    for n in range(decisions):
        e, out = episodes[memory.readout_owners[n]], readouts + (n * at.size + at.policy)
        advantage = e.reward - out[BASELINE]
        d_stop = -advantage * out[D_LOG_ACTION] - _price(e, member) * out[D_LOG_STOP]
        d_hop = -advantage * out[D_LOG_HOP]
        store(out, 0, splat(0.0))
        out[STOP], out[HOP], out[BASELINE] = d_stop, d_hop, -2.0 * advantage
    weight_gradient(readouts + at.policy, at.size, readouts, at.size, decisions, dw, net.policy)
    if member.frozen:
        return
    back = transposes(net).policy
    affine(readouts + at.dh, at.size, readouts + at.policy, at.size, decisions, w, back)
    for n in range(decisions, marks[rounds, 1]):
        e, y = episodes[memory.readout_owners[n]], readouts + (n * at.size + at.y)
        y[e.label] -= 1.0
        for c in range(net.classes):
            y[c] *= _share(e, member)
    classify_backward(readouts + decisions * at.size, marks[rounds, 1] - decisions, w, dw, net)
    first = decisions if member.detached else 0  # of the readouts that train the encoder
    for r in range(rounds - 1, -1, -1):
        for n in range(max(marks[r, 1], first), marks[r + 1, 1]):
            dh = work + (memory.readout_owners[n] * to.size + to.dh)
            for j in range(0, net.h, LANES):
                store(dh, j, load(dh, j) + load(readouts, n * at.size + at.dh + j))
        owners = memory.step_owners[marks[r, 0] : marks[r + 1, 0]]
        if len(owners):
            encode_backward(pointer(memory.steps) + marks[r, 0] * size, work, owners, w, dw, net)
