"""Train and run networks through the kernels, after checking every size and index.

The kernels write only to arrays that are made here, never to a caller's, which may be read-only.
"""

import threading
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from contime.data.series import SeriesSet
from contime.early.policy.compiled import kernels
from contime.early.policy.compiled.adam import Optimiser
from contime.early.policy.compiled.layers import padded
from contime.early.policy.compiled.layout import aligned_empty, aligned_zeros, length, pack, unpack
from contime.early.policy.compiled.memory import GROUP, Memory, reserve
from contime.early.policy.compiled.noise import series_keys
from contime.early.policy.compiled.rows import Binned
from contime.early.policy.network import Weights, Widths
from contime.early.policy.rules import MAX_DECISIONS, Member, Rule

Map = Callable[..., Iterable[Any]]  # the built-in one, or that of a pool of threads
Scaling = tuple[np.ndarray, np.ndarray]  # each variable's centre and scale

_SETTINGS = [(field.name, field.type) for field in fields(Member) if field.name != "rule"]
_RULE = [("learns_policy", bool), ("hops", bool), ("at_observations", bool)]
_RECORD = np.dtype([*_SETTINGS, *_RULE, ("epsilon", float)], align=True)
_settings = attrgetter(*dict(_SETTINGS))


def _record(member: Member, epsilon: float = 0.0) -> tuple[Any, ...]:
    rule = member.rule
    return (
        *_settings(member),
        *(rule.learns_policy, rule is Rule.HOPS, rule is Rule.OBSERVATIONS),
        epsilon * member.explores,
    )


def _array(name: str, array: np.ndarray, dtype: type, *shape: int) -> np.ndarray:
    """Check a shape, and copy unless contiguous and writable, so one compilation serves all."""
    if array.shape != shape:
        raise ValueError(f"{name} has the shape {array.shape}, not {shape}")
    return np.asarray(array, dtype) if array.flags.carray else np.array(array, dtype, order="C")


def _indices(name: str, array: np.ndarray, limit: int, *shape: int) -> np.ndarray:
    array = _array(name, array, np.int64, *shape)
    if np.count_nonzero(array.view(np.uint64) >= limit):  # a negative one is huge in this view
        raise ValueError(f"{name} must lie from 0 to {limit - 1}")
    return array


def _offsets(name: str, array: np.ndarray, parts: int, total: int, most: int) -> np.ndarray:
    array = _array(name, array, np.int64, parts + 1)
    _indices(f"the gaps in {name}", array[1:] - array[:-1], most + 1, parts)
    if array[0] != 0 or array[-1] != total:
        raise ValueError(f"{name} must run from 0 to {total}")
    return array


def _width(shape: Widths) -> int:
    """Give the length of an input row: of values for GRU-D, or else of an embedding."""
    return padded(shape.variables or shape.hidden)


def _rows(rows: Binned, shape: Widths) -> Binned:
    count, series = len(rows.step), len(rows.end)
    if not 1 <= rows.steps <= MAX_DECISIONS:
        raise ValueError(f"steps must be 1 to {MAX_DECISIONS}, not {rows.steps}")
    return Binned(
        _array("features", rows.features, np.float32, count, _width(shape)),
        _array("step", rows.step, np.int16, count),
        _offsets("offsets", rows.offsets, series, count, rows.steps),
        _array("end", rows.end, np.float64, series),
        _array("keys", rows.keys, np.uint64, series),
        int(rows.steps),
        float(rows.horizon),
    )


def summarise(series: SeriesSet, edges: np.ndarray, scaling: Scaling) -> Binned:
    """Bin the series into rows, on steps that end at the `edges`."""
    size, count, total, steps = len(scaling[0]), len(series), len(series.time), len(edges)
    offsets = _offsets("offsets", series.offsets, count, total, total)
    most = int(np.minimum(np.diff(offsets), steps).sum())  # what is not needed is never touched
    rows = Binned(
        aligned_empty(most * padded(size)).reshape(most, padded(size)),
        np.empty(most, np.int16),
        np.zeros(count + 1, np.int64),
        _array("end", series.end, np.float64, count),
        series_keys(series.ids),
        steps,
        float(edges[-1]),
    )
    kernels.summarise(
        offsets,
        _array("time", series.time, np.float64, total),
        _indices("variable", series.variable, size, total),
        _array("value", series.value, np.float64, total),
        _array("edges", edges, np.float64, steps),
        *(_array("scaling", array, np.float64, size) for array in scaling),
        np.zeros((2, size)),
        rows,
    )
    used = rows.offsets[-1]
    return rows._replace(features=rows.features[:used], step=rows.step[:used])


def standardise(sums: np.ndarray, scaling: Scaling) -> np.ndarray:
    """Make one input row, as `summarise` does, from a step's sums and counts [2, variables]."""
    size = len(scaling[0])
    row = np.empty(padded(size), np.float32)
    centre, scale = (_array("scaling", array, np.float64, size) for array in scaling)
    kernels.standardise(row, _array("sums", sums, np.float64, 2, size), centre, scale)
    return row


def as_rows(embeddings: np.ndarray) -> np.ndarray:
    """Pad embeddings [rows, hidden] to be the input rows of a network without GRU-D."""
    count, hidden = embeddings.shape
    rows = aligned_zeros(count, padded(hidden))
    rows[:, :hidden] = embeddings
    return rows


class Episodes(NamedTuple):
    """Episodes with sampled actions, each [series]."""

    stopped: np.ndarray
    halt_time: np.ndarray
    decisions: np.ndarray  # how many were taken; a stop that the timeline's end forces is none
    objective: np.ndarray  # 0 without labels
    hop_means: np.ndarray  # the sum of μ over the decisions, in steps
    probability: np.ndarray  # [series, classes]


def _optimiser(size: int, batch: int) -> Optimiser:
    return Optimiser(aligned_zeros(size), aligned_zeros(2 * size), np.zeros(1, np.int64), batch)


_NO_LEARNING = _optimiser(0, 0)


def _sample(
    rows: Binned,
    labels: np.ndarray,
    order: np.ndarray,
    stream: int,
    records: np.ndarray,
    shape: Widths,
    vector: np.ndarray,
    optimiser: Optimiser = _NO_LEARNING,
) -> Episodes:
    out = np.zeros((len(order), 5 + shape.classes))
    memory = reserve(shape, GROUP, rows.steps, MAX_DECISIONS + 1)
    kernels.sample(rows, labels, order, stream, records, shape, vector, optimiser, memory, out)
    return Episodes(
        out[:, 0] > 0, out[:, 1], out[:, 2].astype(int), out[:, 3], out[:, 4], out[:, 5:]
    )


@lru_cache(maxsize=64)
def _one_row(shape: Widths, steps: int, thread: int) -> tuple[Binned, Memory]:
    """Keep room for a live step in each thread, since making it takes longer than the step."""
    features, step = np.empty((1, _width(shape)), np.float32), np.ones(1, np.int16)
    rows = Binned(features, step, np.arange(2), np.zeros(1), np.zeros(1, np.uint64), steps, 1.0)
    return rows, reserve(shape, 1, 1, 1)


class CompiledNetwork:
    """One member's weights, ready to run. Threads may share this."""

    def __init__(self, member: Member, weights: Weights) -> None:
        self._member, self._shape = member, Widths.of(weights)
        self._vector = pack(weights, self._shape)
        self._records = np.array([_record(member)], _RECORD)

    def sample(self, rows: Binned, labels: np.ndarray | None = None) -> Episodes:
        """Sample each series' actions as in the paper, from noise keyed by the seed and its id."""
        shape, count = self._shape, len(rows.end)
        known = np.zeros(0, np.int64)
        if labels is not None:
            known = _indices("labels", labels, shape.classes, count)
        rows, seed = _rows(rows, shape), self._member.seed
        return _sample(rows, known, np.arange(count), seed, self._records, shape, self._vector)

    def unroll(self, rows: Binned) -> np.ndarray:
        """Give ŷ, stop logit and hop mean before any row and after each: [1 + rows, classes + 2].

        The last two are those of time 0, before any sigmoid or ReLU.
        """
        shape, rows = self._shape, _rows(rows, self._shape)
        out, order = np.zeros((1 + len(rows.step), shape.classes + 2)), np.arange(len(rows.end))
        memory = reserve(shape, GROUP, 1, 1)
        kernels.unroll(rows, order, self._records, shape, self._vector, memory, np.zeros(0), out)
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
        rows, memory = _one_row(self._shape, steps, threading.get_ident())
        rows.features[0], rows.step[0], out = row, step, np.zeros((2, classes + 2))
        model = self._records, self._shape, self._vector
        kernels.unroll(rows, np.zeros(1, np.int64), *model, memory, carried, out)
        return out[1], carried


class CompiledEngine:
    """Trains each member apart, by way of `each`. With `batch_size` 0 it only sums gradients."""

    def __init__(
        self,
        rows: Binned,
        labels: np.ndarray,
        members: list[Member],
        weights: list[Weights],
        batch_size: int,
        each: Map = map,
    ) -> None:
        self._members, self._each = members, each
        self._shape = shape = Widths.of(weights[0])
        self._rows = _rows(rows, shape)
        self._labels = _indices("labels", labels, shape.classes, len(rows.end))
        if not shape.variables and not all(member.frozen for member in members):
            raise ValueError("only frozen members can learn from embeddings")
        self._vectors = [pack(named, shape) for named in weights]
        self._optimisers = [_optimiser(length(shape), int(batch_size)) for _ in members]

    def weights(self, member: int) -> Weights:
        return unpack(self._vectors[member], self._shape)

    def gradients(self, member: int) -> Weights:
        return unpack(self._optimisers[member].gradients, self._shape)

    def epoch(
        self, active: np.ndarray, orders: np.ndarray, streams: np.ndarray, epsilon: float
    ) -> np.ndarray:
        """Train the active members once over `orders` [members, series]; sum their objectives."""
        count, visits = len(self._members), orders.shape[-1]
        orders = _indices("orders", orders, len(self._labels), count, visits)
        streams, sums = _array("streams", streams, np.int64, count), np.zeros(count)

        def train(m: int) -> float:
            records = np.array([_record(self._members[m], epsilon)], _RECORD)
            data = self._rows, self._labels, orders[m], streams[m]
            episodes = _sample(*data, records, self._shape, self._vectors[m], self._optimisers[m])
            return episodes.objective.sum()

        sums[active] = list(self._each(train, _indices("active", active, count, len(active))))
        return sums
