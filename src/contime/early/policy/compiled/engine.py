"""Train and run networks in compiled code, after checking every size and index.

The kernels write only to arrays that are made here, never to a caller's, which may be read-only.
"""

from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from contime.early.policy.compiled import adam
from contime.early.policy.compiled.episode import advance, begin, policy, read_out, run_episodes
from contime.early.policy.compiled.layers import padded
from contime.early.policy.compiled.layout import Layout, layout, pack, refresh_transposes, unpack
from contime.early.policy.compiled.loss import backward, score
from contime.early.policy.compiled.memory import GROUP, Memory, readout_layout, reserve, work_layout
from contime.early.policy.compiled.rows import Binned, clock
from contime.early.policy.compiled.simd import compiled, pointer
from contime.early.policy.network import HOP, STOP, Weights, Widths
from contime.early.policy.rules import MAX_DECISIONS, Member, Rule
from contime.jit import cached

Model = tuple[np.ndarray, Widths, np.ndarray]  # a member's `_record`, its sizes and packed weights

_NO_LEARNING = adam.create(0, 0)
_kernel: Any = cached(error_model="numpy", nogil=True)

_SETTINGS = {field.name: field.type for field in fields(Member) if field.name != "rule"}
_DERIVED = {"learns_policy": bool, "hops": bool, "at_observations": bool, "epsilon": float}
_RECORD = np.dtype(list((_SETTINGS | _DERIVED).items()), align=True)
_ONE_SERIES = np.arange(2), np.zeros(1), np.zeros(1, np.uint64)  # its offsets, end and key


def _record(member: Member, epsilon: float = 0.0) -> np.ndarray:
    """Put a member's settings in an array of one record, which compiled code can read."""
    rule, settings = member.rule, (getattr(member, name) for name in _SETTINGS)
    kind = rule.learns_policy, rule is Rule.HOPS, rule is Rule.OBSERVATIONS
    return np.array([(*settings, *kind, epsilon * member.explores)], _RECORD)


@_kernel
def _sample(
    rows: Binned,
    labels: np.ndarray,
    order: np.ndarray,
    seed: int,
    model: Model,
    optimiser: adam.Optimiser,
    memory: Memory,
    probability: np.ndarray,
) -> None:
    """Sample an episode for each series of `order`, into `memory.episodes` and `probability`.

    An optimiser that has gradients learns from them. One kernel does both, to compile only once.
    """
    member, net, w = model[0][0], layout(*model[1]), pointer(model[2])
    dw, learns = pointer(optimiser.gradients), len(optimiser.gradients) > 0
    at, batch = readout_layout(net), optimiser.batch or len(order) + 1
    for start in range(0, len(order), batch):
        stop = min(start + batch, len(order))
        if learns and not member.frozen:
            refresh_transposes(w, net)
        for first in range(start, stop, GROUP):
            episodes = memory.episodes[first : min(first + GROUP, stop)]
            begin(episodes, order[first:], rows, seed, net, memory)
            rounds = run_episodes(episodes, rows, member, w, net, memory)
            if len(labels):
                score(episodes, labels, rounds, member, net, memory)
            for k in range(len(episodes)):
                y = (memory.rounds[rounds - 1, 1] + k) * at.size + at.y
                for c in range(net.classes):
                    probability[first + k, c] = memory.readouts[y + c]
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


@_kernel
def _unroll(
    rows: Binned,
    model: Model,
    memory: Memory,
    carried: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` [1 + rows, classes + 2], before any row and after each: ŷ, stop logit, hop mean.

    Unless `carried` is empty, the only series continues from it and leaves its new state there.
    """
    member, net, w = model[0][0], layout(*model[1]), pointer(model[2])
    at, readouts, work = readout_layout(net), pointer(memory.readouts), pointer(memory.work)
    order = np.arange(len(rows.end))
    for first in range(0, len(order), GROUP):
        episodes = memory.episodes[first : first + GROUP]
        begin(episodes, order[first:], rows, np.int64(0), net, memory)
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


def _array(name: str, array: np.ndarray, dtype: type, *shape: int) -> np.ndarray:
    """Check a shape, and copy unless contiguous and writable, so one compilation serves all."""
    if array.shape != shape:
        raise ValueError(f"{name} has the shape {array.shape}, not {shape}")
    return np.asarray(array, dtype) if array.flags.carray else np.array(array, dtype, order="C")


def _indices(name: str, array: np.ndarray, limit: int, *shape: int) -> np.ndarray:
    """Check that every entry is from 0 to `limit` − 1."""
    array = _array(name, array, np.int64, *shape)
    if np.count_nonzero(array.view(np.uint64) >= limit):  # a negative one is huge in this view
        raise ValueError(f"{name} must lie from 0 to {limit - 1}")
    return array


def _rows(rows: Binned, shape: Widths) -> Binned:
    """Check that the kernels can read these rows without leaving their arrays."""
    count, series, offsets = len(rows.step), len(rows.end), rows.offsets
    if not 1 <= rows.steps <= MAX_DECISIONS:
        raise ValueError(f"steps must be 1 to {MAX_DECISIONS}, not {rows.steps}")
    _indices("the gaps in offsets", offsets[1:] - offsets[:-1], rows.steps + 1, series)
    if offsets[0] != 0 or offsets[-1] != count:
        raise ValueError(f"offsets must run from 0 to {count}")
    width = padded(shape.variables or shape.hidden)  # of values for GRU-D, or else of an embedding
    return Binned(
        _array("features", rows.features, np.float32, count, width),
        _array("step", rows.step, np.int16, count),
        _array("offsets", offsets, np.int64, series + 1),
        _array("end", rows.end, np.float64, series),
        _array("keys", rows.keys, np.uint64, series),
        int(rows.steps),
        float(rows.horizon),
    )


class Episodes(NamedTuple):
    """Episodes with sampled actions, each [series]."""

    stopped: np.ndarray
    halt_time: np.ndarray
    decisions: np.ndarray  # how many were taken; a stop that the timeline's end forces is none
    objective: np.ndarray  # 0 without labels
    hop_means: np.ndarray  # the sum of μ over the decisions, in steps
    probability: np.ndarray  # [series, classes]


def _episodes(
    rows: Binned,
    labels: np.ndarray | None,
    order: np.ndarray,
    seed: int,
    model: Model,
    optimiser: adam.Optimiser,
) -> Episodes:
    """Check the arguments of `_sample`, run it and collect its results."""
    shape, count, known = model[1], len(rows.end), np.zeros(0, np.int64)
    rows, order = _rows(rows, shape), _indices("order", order, count, len(order))
    if labels is not None:
        known = _indices("labels", labels, shape.classes, count)
    memory = reserve(shape, len(order), rows.steps, MAX_DECISIONS + 1)
    probability, e = np.zeros((len(order), shape.classes)), memory.episodes
    _sample(rows, known, order, seed, model, optimiser, memory, probability)
    halt_time = np.where(e["stopped"], clock(e["t"], rows.steps, rows.horizon), e["end"])
    return Episodes(
        e["stopped"], halt_time, e["decisions"], e["objective"], e["hop_means"], probability
    )


class CompiledNetwork:
    """One member's weights, ready to run. Threads may share this."""

    def __init__(self, member: Member, weights: Weights) -> None:
        self._seed, self._shape = member.seed, Widths.of(weights)
        self._model = _record(member), self._shape, pack(weights, self._shape)

    def sample(self, rows: Binned, labels: np.ndarray | None = None) -> Episodes:
        """Sample each series' actions as in the paper, from noise keyed by the seed and its id."""
        order = np.arange(len(rows.end))
        return _episodes(rows, labels, order, self._seed, self._model, _NO_LEARNING)

    def unroll(self, rows: Binned) -> np.ndarray:
        """Give ŷ, stop logit and hop mean before any row and after each: [1 + rows, classes + 2].

        The last two are those of time 0, before any sigmoid or ReLU.
        """
        shape, rows = self._shape, _rows(rows, self._shape)
        out = np.zeros((1 + len(rows.step), shape.classes + 2))
        _unroll(rows, self._model, reserve(shape, len(rows.end), 1, 1), np.zeros(0), out)
        return out

    def blank(self) -> np.ndarray:
        """Make the state that `extend` starts from: each variable's history, and the embedding."""
        return np.zeros(4 * self._shape.variables + self._shape.hidden)

    def extend(
        self, carried: np.ndarray, step: int, steps: int, row: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give a live series' next outputs of `unroll`, and what to carry, from its input row."""
        size, hidden, classes = self._shape
        carried = _array("carried", carried, np.float64, 4 * size + hidden).copy()
        features = _array("row", row, np.float32, 1, padded(size or hidden))
        out = np.zeros((2, classes + 2))
        rows = Binned(features, np.array([step], np.int16), *_ONE_SERIES, steps, 1.0)
        _unroll(rows, self._model, reserve(self._shape, 1, 1, 1), carried, out)
        return out[1], carried


class CompiledLearner:
    """Trains one member in compiled code. With `batch_size` 0 it only sums gradients."""

    def __init__(self, member: Member, weights: Weights, batch_size: int) -> None:
        self._member, self._shape = member, Widths.of(weights)
        if not self._shape.variables and not member.frozen:
            raise ValueError("only a frozen member can learn from embeddings")
        self._vector = pack(weights, self._shape)
        self._optimiser = adam.create(len(self._vector), int(batch_size))

    def weights(self) -> Weights:
        return unpack(self._vector, self._shape)

    def gradients(self) -> Weights:
        return unpack(self._optimiser.gradients, self._shape)

    def epoch(
        self, rows: Binned, labels: np.ndarray, order: np.ndarray, seed: int, epsilon: float
    ) -> float:
        """Train once on the series of `order`, and give the sum of their objectives."""
        model = _record(self._member, epsilon), self._shape, self._vector
        return _episodes(rows, labels, order, seed, model, self._optimiser).objective.sum()
