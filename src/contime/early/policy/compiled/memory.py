"""Lay out and allocate the working memory of a group of series.

The group moves in rounds. In each, every series that has a row due encodes it, and every one that
has a decision due makes a readout: the classifier's and the policy's outputs on its state. Their
work is independent, so the processor overlaps it, and they share each load of a weight. Two tapes
keep the steps and the readouts for the backward pass. They grow round by round, without gaps.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from contime.early.policy.compiled.layers import padded
from contime.early.policy.compiled.layout import Layout, aligned_empty, layout
from contime.early.policy.compiled.simd import LANES, LINE
from contime.early.policy.network import Widths

GROUP = 32  # series

EPISODE = np.dtype(
    [
        ("series", np.int64),
        ("row", np.int64),  # the next of the input rows
        ("step", np.int64),  # that row's grid step; past the timeline if there is none
        ("last", np.int64),  # the first row of another series
        ("end", float),  # of the series, in the data's unit
        ("span", float),  # likewise, in grid steps
        ("key", np.uint64),  # of its noise
        ("label", np.int64),
        ("t", float),  # of the next readout, in grid steps; the rows up to then are due
        ("decisions", np.int64),  # taken; a stop that is forced is not one
        ("waiting", float),  # their sum of −log p_stop
        ("hop_means", float),  # their sum of μ
        ("reward", float),
        ("objective", float),
        ("over", bool),  # no decision is left to take
        ("stopped", bool),  # False if the data ended first
    ],
    align=True,
)


class Work(NamedTuple):
    """Positions within a row that each round overwrites.

    Row k starts with the h, dh and history of episode k. The rest serves the round's k-th step.
    """

    dh: int
    history: int  # four blocks of `d`: each variable's last value, sum, count, and step last seen
    gates: int  # the input projection of the three gates; or either projection's gradient
    recurrent: int  # the hidden projection
    d_decayed: int  # then the gradient of γ_h's argument
    d_imputed: int
    size: int


class Step(NamedTuple):
    """Positions within what the tape keeps of one encoded row. The input [x̂, m] comes first."""

    elapsed: int
    slope: int  # of x̂ in γ_x's argument
    hidden_decay: int  # γ_h
    decayed: int  # γ_h ⊙ h_prev
    reset: int
    update: int
    candidate: int
    remembered: int  # the hidden projection's share of the candidate, before the reset
    size: int


class Readout(NamedTuple):
    """Positions within what the tape keeps of one readout. The state [h, ŷ, t] comes first."""

    y: int  # ŷ, then the gradient of its logits
    policy: int  # the layer's outputs, then their gradient
    units: int
    d_units: int
    dh: int
    size: int


class Memory(NamedTuple):
    """The arrays that a kernel works in."""

    work: np.ndarray  # rows of `Work`
    steps: np.ndarray  # the tape of `Step`s
    readouts: np.ndarray  # the tape of `Readout`s
    step_owners: np.ndarray  # the episode of each step
    readout_owners: np.ndarray
    rounds: np.ndarray  # [1 + rounds, 2] the steps and readouts before each
    episodes: np.ndarray  # of every group


@register_jitable
def _spread(size: int) -> int:
    """Round a row up to an odd number of cache lines, which spreads rows over the cache's sets."""
    return size | LINE


@register_jitable
def work_layout(net: Layout) -> Work:
    h, three = net.h, padded(3 * net.hidden) + LANES  # the last vector of a gate overhangs
    gates = 2 * h + 4 * net.d
    n = gates + 2 * three
    return Work(h, 2 * h, gates, gates + three, n, n + h, _spread(n + h + net.d))


@register_jitable
def step_layout(net: Layout) -> Step:
    d, h = net.d, net.h
    elapsed = padded(net.variables + d)
    n = elapsed + 2 * d
    size = _spread(n + 6 * h)
    return Step(elapsed, n - d, n, n + h, n + 2 * h, n + 3 * h, n + 4 * h, n + 5 * h, size)


@register_jitable
def readout_layout(net: Layout) -> Readout:
    y, h = padded(net.policy.inputs), net.h
    policy = y + padded(net.classes)
    units = policy + padded(net.policy.outputs)
    return Readout(y, policy, units, units + h, units + 2 * h, _spread(units + 3 * h))


@cache
def _row_sizes(shape: Widths) -> tuple[int, int, int]:
    net = layout(*shape)
    return work_layout(net).size, step_layout(net).size, readout_layout(net).size


def reserve(shape: Widths, series: int, steps: int, readouts: int) -> Memory:
    """Allocate room for the episodes of so many series, with so many steps and readouts each."""
    group, (work, step, readout) = min(series, GROUP), _row_sizes(shape)
    first, second = group * work, group * (work + steps * step)
    floats = aligned_empty(second + group * readouts * readout)
    # The queues of owners are written one past their end. Each round advances every episode that
    # is still running, by a step or a readout.
    return Memory(
        floats[:first],
        floats[first:second],
        floats[second:],
        np.empty(group * steps + 1, np.int64),
        np.empty(group * readouts + 1, np.int64),
        np.zeros((steps + readouts + 2, 2), np.int64),
        np.zeros(series, EPISODE),
    )
