"""Training many members at once. Each has its own seed, optimiser state and early stopping."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from contime.early.contract import Task
from contime.early.gru import kernels
from contime.early.gru.grid import Grid, Rows
from contime.early.gru.model import GruModel
from contime.early.gru.network import Shape, aligned_zeros, initial
from contime.early.gru.rules import MAX_DECISIONS, PREFIXES, Member, records
from contime.errors import InputError

SETTLED = 0.1  # while ε is above this, a policy's latest epoch counts as its best


@dataclass(frozen=True)
class Training:
    """What the members of one population share."""

    steps: int
    hidden: int
    epochs: int
    batch_size: int = 32
    patience: int = 8  # epochs without a better validation objective


@dataclass(frozen=True)
class Problem:
    """A task on the grid."""

    grid: Grid
    shape: Shape
    train: Rows
    train_labels: np.ndarray
    validation: Rows
    validation_labels: np.ndarray

    @classmethod
    def of(cls, task: Task, training: Training) -> "Problem":
        if not 1 <= training.steps <= MAX_DECISIONS:
            raise InputError(f"steps must be 1 to {MAX_DECISIONS}, not {training.steps}")
        grid = Grid.fit(task.train, training.steps, task.horizon)
        return cls(
            grid,
            Shape(len(task.train.variables), training.hidden, task.classes),
            grid.rows(task.train),
            np.array(task.train_labels, np.int64),
            grid.rows(task.validation),
            np.array(task.validation_labels, np.int64),
        )


@dataclass
class Trained:
    model: GruModel  # as it was in its best epoch
    objective: float = math.inf  # on validation data, in that epoch
    halt_time: float = math.nan  # likewise; the mean, as a fraction of the timeline
    entropy: float = math.inf  # likewise; the mean cross entropy at the halt
    best_epoch: int = 0
    curves: dict[str, list[float]] = field(default_factory=dict)
    failure: str | None = None


class Engine(Protocol):
    weights: np.ndarray  # [members, parameters]

    def epoch(
        self, active: np.ndarray, orders: np.ndarray, streams: np.ndarray, epsilon: float
    ) -> np.ndarray:
        """Train the active members once over `orders` [members, series]; sum their objectives."""


class CompiledEngine:
    def __init__(
        self, problem: Problem, members: list[Member], weights: np.ndarray, batch_size: int
    ) -> None:
        self.problem, self.members, self.batch_size = problem, members, batch_size
        self.weights, self.gradients = aligned_zeros(*weights.shape), aligned_zeros(*weights.shape)
        self.weights[:] = weights
        self.sums = np.zeros((len(members), 2))  # the last epoch's loss and objective
        self._moments = aligned_zeros(*weights.shape, 2)
        self._space, self._steps_done = kernels.workspace(problem.shape), 0

    def epoch(
        self, active: np.ndarray, orders: np.ndarray, streams: np.ndarray, epsilon: float
    ) -> np.ndarray:
        self.sums[:] = 0
        kernels.train(
            self.problem.train,
            self.problem.train_labels,
            orders,
            streams,
            records(self.members, epsilon),
            active,
            self.problem.shape,
            self.weights,
            self.gradients,
            self._moments,
            self.batch_size,
            self._steps_done,
            self._space,
            self.sums,
        )
        self._steps_done += math.ceil(orders.shape[1] / max(self.batch_size, 1))
        return self.sums[:, 1]


def exploration(epochs: int) -> np.ndarray:
    """ε falls from 1 to e⁻⁷ over the epochs."""
    return np.exp(-np.linspace(0, 7, epochs))


def _engine(
    problem: Problem, members: list[Member], weights: np.ndarray, batch_size: int, device: str
) -> Engine:
    # At these sizes the compiled loop is ahead of a GPU, so `auto` stays on the CPU.
    if device != "cuda":
        return CompiledEngine(problem, members, weights, batch_size)
    from contime.early.gru.autograd import AutogradEngine

    return AutogradEngine(problem, members, weights, batch_size, device)


def train(
    problem: Problem,
    members: list[Member],
    training: Training,
    device: str = "auto",
    progress: Callable[[float], None] = lambda fraction: None,
) -> list[Trained]:
    rngs = [np.random.default_rng(member.seed) for member in members]
    weights = np.stack(
        [initial(problem.shape, m.first_hop, rng) for m, rng in zip(members, rngs, strict=True)]
    )
    engine = _engine(problem, members, weights, training.batch_size, device)
    models = [
        GruModel(problem.grid, problem.shape, *each)
        for each in zip(members, engine.weights, strict=True)
    ]
    results = [Trained(model) for model in models]
    count, active = len(problem.train_labels), list(range(len(members)))
    orders, streams = np.zeros((len(members), count), np.int64), np.zeros(len(members), np.int64)
    for epoch, epsilon in enumerate(exploration(training.epochs)):
        for m in active:
            orders[m], streams[m] = rngs[m].permutation(count), rngs[m].integers(2**62)
        sums = engine.epoch(np.array(active), orders, streams, epsilon)
        for m in active:
            settled = members[m].rule == PREFIXES or epsilon < SETTLED
            _validate(results[m], models[m], problem, epoch, sums[m] / count, settled)
        active = [m for m in active if not _finished(results[m], epoch, training)]
        progress((epoch + 1) / training.epochs if active else 1.0)
        if not active:
            break
    return results


def best_of(results: list[Trained], delay_price: float) -> Trained:
    """The member with the lowest cross entropy + price × halt time on validation data.

    The objective would not do: it counts decisions, not time, so it favours one hop to the end.
    """
    usable = [result for result in results if not result.failure]
    if not usable:
        raise InputError("every model diverged: lower the learning rate")
    return min(usable, key=lambda result: result.entropy + delay_price * result.halt_time)


def _validate(
    result: Trained, model: GruModel, problem: Problem, epoch: int, loss: float, settled: bool
) -> None:
    watched = model.watch(problem.validation, problem.validation_labels)
    objective = float(watched.objective.mean())
    halt_time = float(watched.halt_time.mean() / problem.grid.horizon)
    if not (math.isfinite(objective) and np.isfinite(model.weights).all()):
        result.failure = f"the loss or the weights stopped being finite in epoch {epoch + 1}"
        return
    point = {"train_loss": loss, "validation_loss": objective, "validation_halt_time": halt_time}
    for name, value in point.items():
        result.curves.setdefault(name, []).append(float(value))
    if objective < result.objective or not settled:
        weights = aligned_zeros(len(model.weights))
        weights[:] = model.weights
        result.model = GruModel(model.grid, model.shape, model.member, weights)
        truth = watched.probability[np.arange(len(watched.status)), problem.validation_labels]
        result.entropy = (
            objective if model.member.rule == PREFIXES else float(-np.log(truth).mean())
        )
        result.objective, result.halt_time, result.best_epoch = objective, halt_time, epoch


def _finished(result: Trained, epoch: int, training: Training) -> bool:
    return result.failure is not None or epoch - result.best_epoch >= training.patience
