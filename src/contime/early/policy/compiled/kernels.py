"""The entry points into compiled code. They trust their arguments, which `engine.py` checks."""

from typing import Any

import numpy as np

from contime.early.policy.compiled import adam
from contime.early.policy.compiled.episode import advance, begin, policy, read_out, run_episodes
from contime.early.policy.compiled.layout import Layout, layout, refresh_transposes
from contime.early.policy.compiled.loss import backward, score
from contime.early.policy.compiled.memory import Memory, readout_layout, work_layout
from contime.early.policy.compiled.rows import Binned, clock
from contime.early.policy.compiled.simd import compiled, pointer
from contime.early.policy.network import HOP, STOP, Widths
from contime.jit import cached

OUTLIER = 10.0  # standard deviations; values beyond are clipped

_entry: Any = cached(error_model="numpy", nogil=True)


@_entry
def standardise(row: np.ndarray, sums: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> None:
    """Fill an input row from its step's sums and counts [2, variables]."""
    for v in range(len(centre)):
        z = (sums[0, v] / sums[1, v] - centre[v]) / scale[v]
        clipped = OUTLIER if z > OUTLIER else z if z > -OUTLIER else -OUTLIER
        row[v] = clipped if sums[1, v] > 0 else np.nan
    for v in range(len(centre), len(row)):
        row[v] = np.nan


@_entry
def summarise(
    offsets: np.ndarray,
    time: np.ndarray,
    variable: np.ndarray,
    value: np.ndarray,
    edges: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    sums: np.ndarray,
    rows: Binned,
) -> None:
    """Fill the rows' features, steps and offsets from a `SeriesSet`'s arrays. `sums` start at 0."""
    row = 0
    for i in range(len(offsets) - 1):
        n = offsets[i]
        for k in range(len(edges)):
            first = n
            while n < offsets[i + 1] and time[n] <= edges[k]:
                sums[0, variable[n]] += value[n]
                sums[1, variable[n]] += 1
                n += 1
            if n > first:
                standardise(rows.features[row], sums, centre, scale)
                sums.fill(0.0)
                rows.step[row] = k + 1
                row += 1
        rows.offsets[i + 1] = row


@_entry
def sample(
    rows: Binned,
    labels: np.ndarray,
    order: np.ndarray,
    stream: int,
    members: np.ndarray,
    shape: Widths,
    weights: np.ndarray,
    optimiser: adam.Optimiser,
    memory: Memory,
    out: np.ndarray,
) -> None:
    """Sample an episode for each series of `order`, into a row of `out` in `Episodes`' order.

    An optimiser that has gradients learns from them. One kernel does both, to compile only once.
    """
    net, member, group = layout(*shape), members[0], len(memory.episodes)
    w, dw, learns = pointer(weights), pointer(optimiser.gradients), len(optimiser.gradients) > 0
    at, batch = readout_layout(net), optimiser.batch or len(order) + 1
    for start in range(0, len(order), batch):
        stop = min(start + batch, len(order))
        if learns and not member.frozen:
            refresh_transposes(w, net)
        for first in range(start, stop, group):
            chosen = order[first : min(first + group, stop)]
            episodes = memory.episodes[: len(chosen)]
            begin(chosen, rows, stream, net, memory)
            rounds = run_episodes(episodes, rows, member, w, net, memory)
            if len(labels):
                score(episodes, labels, rounds, member, net, memory)
            for k in range(len(episodes)):
                e, i = episodes[k], first + k
                out[i, 0], out[i, 2], out[i, 3] = e.stopped, e.decisions, e.objective
                out[i, 1] = clock(e.t, rows.steps, rows.horizon) if e.stopped else e.end
                out[i, 4] = e.hop_means
                y = (memory.rounds[rounds - 1, 1] + k) * at.size + at.y
                for c in range(net.classes):
                    out[i, 5 + c] = memory.readouts[y + c]
            if learns:
                backward(episodes, rounds, member, w, dw, net, memory)
        if optimiser.batch:
            adam.update(w, optimiser, stop - start, member, net)


@compiled
def _carried_at(j: int, net: Layout) -> int:
    """Locate number j of a live state (the unpadded history, then h) in an episode's row."""
    if j >= 4 * net.variables:
        return j - 4 * net.variables
    return work_layout(net).history + j // net.variables * net.d + j % net.variables


@_entry
def unroll(
    rows: Binned,
    order: np.ndarray,
    members: np.ndarray,
    shape: Widths,
    weights: np.ndarray,
    memory: Memory,
    carried: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` [1 + rows, classes + 2], before any row and after each: ŷ, stop logit, hop mean.

    The last two are those of time 0. Unless `carried` is empty, there is one series, which
    continues from it and leaves its own there.
    """
    net, member, w, group = layout(*shape), members[0], pointer(weights), len(memory.episodes)
    at, readouts, work = readout_layout(net), pointer(memory.readouts), pointer(memory.work)
    for first in range(0, len(order), group):
        chosen = order[first : first + group]
        episodes = memory.episodes[: len(chosen)]
        begin(chosen, rows, np.int64(0), net, memory)
        for j in range(len(carried)):
            work[_carried_at(j, net)] = carried[j]
        memory.step_owners[0], count = 0, 1 if first == 0 else 0  # for the row before any
        while True:
            owners = memory.step_owners[:count]
            read_out(readouts, work, owners, w, net)
            policy(readouts, episodes, owners, 0.0, member, w, net)
            for n in range(count):
                row, found = episodes[owners[n]].row, readouts + n * at.size
                for c in range(net.classes):
                    out[row, c] = found[at.y + c]
                out[row, -2], out[row, -1] = found[at.policy + STOP], found[at.policy + HOP]
            count = advance(episodes, np.int64(0), rows, w, net, memory)
            if count == 0:
                break
        for j in range(len(carried)):
            carried[j] = work[_carried_at(j, net)]
