"""Run the halting policy on a group of series, one decision at a time until each has halted.

Time counts grid steps here: a decision at t sees the steps that end at or before t.
"""

import math
from typing import Any

import numpy as np

from contime.early.policy.compiled.classifier import classify
from contime.early.policy.compiled.encoder import encode, fetch, impute
from contime.early.policy.compiled.layers import affine
from contime.early.policy.compiled.layout import Layout
from contime.early.policy.compiled.memory import Memory, readout_layout, step_layout, work_layout
from contime.early.policy.compiled.noise import hop_draw, mix, stop_draw
from contime.early.policy.compiled.rows import Binned, clock
from contime.early.policy.compiled.simd import (
    LANES,
    Pointer,
    compiled,
    inlined,
    load,
    pointer,
    splat,
    store,
)
from contime.early.policy.network import HOP, STOP
from contime.early.policy.rules import MAX_DECISIONS, RANDOM_STOPS, TINY

# What a decision leaves for the loss, in the spare lanes after the policy's three outputs.
D_LOG_ACTION, D_LOG_STOP, D_LOG_HOP = range(4, 7)


@inlined
def _move_to(e: Any, row: int, rows: Binned) -> None:
    e.row, e.step = row, rows.step[row] if row < e.last else rows.steps + 1


@compiled
def begin(
    episodes: np.ndarray, series: np.ndarray, rows: Binned, seed: int, net: Layout, memory: Memory
) -> None:
    """Start zeroed episodes on the first of the `series`, with no history and every row due."""
    to, work = work_layout(net), pointer(memory.work)
    for k in range(len(episodes)):
        e, i = episodes[k], series[k]
        e.series, e.last, e.end = i, rows.offsets[i + 1], rows.end[i]
        e.key, e.t = mix(rows.keys[i], seed), rows.steps
        e.span = e.end * rows.steps / rows.horizon
        _move_to(e, rows.offsets[i], rows)
        fetch(pointer(rows.features) + e.row * net.d, net)
        for j in range(0, to.size, LANES):
            store(work, k * to.size + j, splat(0.0))


@compiled
def advance(
    episodes: np.ndarray, first: int, rows: Binned, w: Pointer, net: Layout, memory: Memory
) -> int:
    """Encode each row that is due, into the tape from `first`. Gives their number."""
    size, last = step_layout(net).size, first
    for k in range(len(episodes)):
        memory.step_owners[last] = k  # with no branch, which would often be mispredicted
        last += episodes[k].step <= episodes[k].t
    steps, owners = pointer(memory.steps) + first * size, memory.step_owners[first:last]
    work, stride = pointer(memory.work), work_layout(net).size
    if not net.variables:  # each row is an embedding already
        for k in owners:
            e = episodes[k]
            for j in range(0, net.h, LANES):
                store(work, k * stride + j, load(pointer(rows.features), e.row * net.h + j))
            _move_to(e, e.row + 1, rows)
        return len(owners)
    for n in range(len(owners)):
        e = episodes[owners[n]]
        row, own = pointer(rows.features) + e.row * net.d, work + owners[n] * stride
        impute(steps + n * size, own, row, e.step, rows.steps, w, net)
        fetch(row + net.d, net)
        _move_to(e, e.row + 1, rows)
    encode(steps, work, owners, w, net)
    return len(owners)


@compiled
def read_out(readouts: Pointer, work: Pointer, owners: np.ndarray, w: Pointer, net: Layout) -> None:
    """Copy each owner's h into a readout, and fill its ŷ."""
    at, to = readout_layout(net), work_layout(net)
    for n in range(len(owners)):
        for j in range(0, net.h, LANES):
            store(readouts, n * at.size + j, load(work, owners[n] * to.size + j))
    classify(readouts, len(owners), w, net)


@compiled
def policy(
    readouts: Pointer,
    episodes: np.ndarray,
    owners: np.ndarray,
    step_length: float,
    member: Any,
    w: Pointer,
    net: Layout,
) -> None:
    """Fill the policy layer's outputs for readouts that have their ŷ."""
    at, count = readout_layout(net), len(owners)
    for n in range(count):
        state = readouts + n * at.size
        for c in range(net.classes):
            state[net.hidden + c] = state[at.y + c] * member.sees_prediction
        state[net.hidden + net.classes] = episodes[owners[n]].t * step_length * member.sees_time
    affine(readouts + at.policy, at.size, readouts, at.size, count, w, net.policy)


@inlined
def _plan(e: Any, t: float, rows: Binned, member: Any) -> None:
    """Set the next readout for time t, or for the end if it comes to that."""
    if member.at_observations:
        t = e.step
    if e.decisions >= MAX_DECISIONS or not t < rows.steps:
        t = rows.steps
    e.stopped = clock(t, rows.steps, rows.horizon) <= e.end
    e.t = t if e.stopped else rows.steps
    e.over = e.t == rows.steps


@compiled
def _sample(e: Any, out: Pointer, steps: int, member: Any) -> float:
    """Run the stop and hop policies: the wait until the next decision, or −1 to stop."""
    p = 1.0 / (1.0 + math.exp(-np.float64(out[STOP])))
    stop = (1.0 - member.epsilon) * p + member.epsilon * RANDOM_STOPS / steps
    slope = (1.0 - member.epsilon) * p * (1.0 - p)
    e.waiting -= math.log(np.float32(stop + TINY))
    mu = out[HOP] if out[HOP] > 0 else 0.0
    e.hop_means += mu
    out[D_LOG_STOP] = slope / (stop + TINY)
    if stop_draw(e.key, e.decisions) < stop:
        out[D_LOG_ACTION] = out[D_LOG_STOP]
        return -1.0
    out[D_LOG_ACTION] = -slope / (1.0 - stop + TINY)
    if not member.hops:
        return 1.0
    z, sigma = hop_draw(e.key, e.decisions), member.sigma * steps
    out[D_LOG_HOP] = z / sigma if mu > 0 else 0.0
    return abs(mu + sigma * z)


@inlined
def _decide(
    episodes: np.ndarray,
    first: int,
    rows: Binned,
    member: Any,
    w: Pointer,
    net: Layout,
    memory: Memory,
) -> int:
    """Take each decision that is due, into the tape from `first`. Gives their number."""
    at, last = readout_layout(net), first
    for k in range(len(episodes)):
        memory.readout_owners[last] = k
        last += (episodes[k].step > episodes[k].t) & (not episodes[k].over)
    readouts, owners = pointer(memory.readouts) + first * at.size, memory.readout_owners[first:last]
    read_out(readouts, pointer(memory.work), owners, w, net)
    if member.learns_policy:
        policy(readouts, episodes, owners, 1 / rows.steps, member, w, net)
    for n in range(len(owners)):
        e, out = episodes[owners[n]], readouts + (n * at.size + at.policy)
        wait = _sample(e, out, rows.steps, member) if member.learns_policy else 1.0
        e.decisions += 1
        if wait < 0:
            e.over = True
        else:
            _plan(e, e.t + wait, rows, member)
    return len(owners)


@compiled
def run_episodes(
    episodes: np.ndarray, rows: Binned, member: Any, w: Pointer, net: Layout, memory: Memory
) -> int:
    """Take decisions until each episode stops or runs out of data. Gives the number of rounds.

    The last round holds one readout for each episode, in their order, with the ŷ of its halt.
    """
    for k in range(len(episodes)):
        _plan(episodes[k], 1.0, rows, member)
    # A literal 0 would make Numba compile the callees twice.
    steps = readouts = rounds = np.int64(0)
    while True:
        encoded = advance(episodes, steps, rows, w, net, memory)
        decided = _decide(episodes, readouts, rows, member, w, net, memory)
        steps, readouts, rounds = steps + encoded, readouts + decided, rounds + 1
        memory.rounds[rounds, 0], memory.rounds[rounds, 1] = steps, readouts
        if encoded == decided == 0:
            break
    owners = memory.readout_owners[readouts : readouts + len(episodes)]
    for k in range(len(episodes)):
        owners[k] = k
    final = pointer(memory.readouts) + readouts * readout_layout(net).size
    read_out(final, pointer(memory.work), owners, w, net)
    memory.rounds[rounds, 1] += len(episodes)
    return rounds  # type: ignore[return-value]
