"""Train a population of networks, each with its own seed, optimiser state and early stopping."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from operator import methodcaller
from typing import Any

import numpy as np

from contime.early import encoders
from contime.early.contract import Task
from contime.early.policy.compiled.engine import CompiledLearner
from contime.early.policy.compiled.rows import Binned
from contime.early.policy.grid import Grid
from contime.early.policy.model import Network
from contime.early.policy.network import Widths, initial, is_policy
from contime.early.policy.rules import Member, Rule
from contime.errors import InputError

SETTLED = 0.1  # while ε is above this, a policy's latest epoch counts as its best


@dataclass(frozen=True)
class Training:
    """The settings that all members of a population share."""

    steps: int
    hidden: int
    epochs: int
    batch_size: int = 32
    patience: int = 8  # epochs without a better validation objective
    exploring: int | None = None  # the epochs over which ε falls, if not all


@dataclass(frozen=True)
class GriddedTask:
    """A task whose series have been binned, once for a whole population."""

    grid: Grid
    shape: Widths
    train: Binned
    train_labels: np.ndarray
    validation: Binned
    validation_labels: np.ndarray
    encoder: str = encoders.DEFAULT

    @classmethod
    def of(cls, task: Task, training: Training) -> "GriddedTask":
        grid = Grid.fit(task.train, training.steps, task.horizon)
        return cls(
            grid,
            Widths(len(task.train.variables), training.hidden, task.classes),
            grid.rows(task.train),
            np.array(task.train_labels, np.int64),
            grid.rows(task.validation),
            np.array(task.validation_labels, np.int64),
            task.encoder or encoders.DEFAULT,
        )

    def embedded(self, pretrained: Network) -> "GriddedTask":
        """Embed the series once, for all the frozen members that will share this encoder."""
        train, validation = map(pretrained.embed, (self.train, self.validation))
        return replace(self, train=train, validation=validation, encoder=pretrained.encoder)


@dataclass
class TrainedMember:
    """One member's network, validation scores and learning curves."""

    model: Network  # as it was in its best epoch
    objective: float = math.inf  # on validation data, in that epoch
    halt_time: float = math.nan  # likewise; the mean, as a fraction of the timeline
    entropy: float = math.inf  # likewise; the mean cross entropy at the halt
    best_epoch: int = 0
    curves: dict[str, list[float]] = field(default_factory=dict)
    failure: str | None = None


def exploration(training: Training) -> np.ndarray:
    """Give ε for each epoch: it falls from 1 to e⁻⁷, and stays there."""
    falling = np.exp(-np.linspace(0, 7, training.exploring or training.epochs))
    return falling[np.minimum(np.arange(training.epochs), len(falling) - 1)]


def _untrained(
    problem: GriddedTask, member: Member, rng: np.random.Generator, pretrained: Network | None
) -> Network:
    """Draw a member's first weights. A frozen one takes all but its policy from `pretrained`."""
    shape, compiled = problem.shape, problem.encoder == encoders.DEFAULT
    weights = initial(shape if compiled else shape._replace(variables=0), member.first_hop, rng)
    if member.frozen:
        if pretrained is None or pretrained.encoder != problem.encoder:
            raise ValueError(f"a frozen member needs a pretrained {problem.encoder} network")
        weights = pretrained.weights | {name: weights[name] for name in filter(is_policy, weights)}
    elif not compiled:
        from contime.early.policy.embedding import initial_weights

        sizes = shape.variables, shape.hidden, problem.grid.steps
        weights |= initial_weights(problem.encoder, *sizes, member.seed)
    return Network(problem.grid, member, weights, problem.encoder)


class _MemberTraining:
    """Trains one member epoch by epoch, and keeps its best epoch in `result`."""

    def __init__(
        self,
        problem: GriddedTask,
        member: Member,
        training: Training,
        device: str,
        pretrained: Network | None,
    ) -> None:
        self._problem, self._training = problem, training
        self._rng = np.random.default_rng(member.seed)
        self.result = TrainedMember(_untrained(problem, member, self._rng, pretrained))
        network, size = self.result.model, training.batch_size
        # At these sizes the compiled engine is ahead of a GPU, and `auto` stays on the CPU too.
        if problem.encoder == encoders.DEFAULT or member.frozen:
            self._learner: Any = CompiledLearner(member, network.weights, size)
        else:
            from contime.early.policy.autograd import AutogradLearner

            self._learner = AutogradLearner(network, size, "cuda" if device == "cuda" else "cpu")

    def epoch(self, epoch: int, epsilon: float) -> bool:
        """Train and validate once, and tell whether to go on."""
        problem, result, labels = self._problem, self.result, self._problem.train_labels
        order, seed = self._rng.permutation(len(labels)), int(self._rng.integers(2**62))
        loss = self._learner.epoch(problem.train, labels, order, seed, epsilon) / len(labels)
        model = replace(result.model, weights=result.model.weights | self._learner.weights())
        rule, made = model.member.rule, model.sample(problem.validation, problem.validation_labels)
        objective = float(made.objective.mean())
        if not np.isfinite(np.concatenate([[objective], *model.weights.values()], axis=None)).all():
            result.failure = f"the loss or the weights stopped being finite in epoch {epoch + 1}"
            return False
        halt = float(made.halt_time.mean() / problem.grid.horizon)
        point = {"train_loss": loss, "validation_loss": objective, "validation_halt_time": halt}
        if rule.learns_policy:
            point["validation_decisions"] = made.decisions.mean()
        if rule is Rule.HOPS:
            in_steps = made.hop_means.sum() / max(made.decisions.sum(), 1)
            point["hop_mean"] = in_steps / problem.grid.steps
        for name, value in point.items():
            result.curves.setdefault(name, []).append(float(value))
        if objective < result.objective or (rule.learns_policy and epsilon >= SETTLED):
            truth = made.probability[np.arange(len(made.stopped)), problem.validation_labels]
            result.entropy = float(-np.log(truth).mean()) if rule.learns_policy else objective
            result.model, result.best_epoch = model, epoch
            result.objective, result.halt_time = objective, halt
        return epoch - result.best_epoch < self._training.patience


def train(
    problem: GriddedTask,
    members: list[Member],
    training: Training,
    device: str = "auto",
    progress: Callable[[float], None] = lambda fraction: None,
    pretrained: Network | None = None,
    each: Callable[..., Iterable[bool]] = map,
) -> list[TrainedMember]:
    """Train the members side by side, and give each as it was in its best epoch.

    `pretrained`, from the same problem, gives frozen members their encoder and classifier.
    `each` may spread the members over threads, which changes no result.
    """
    if pretrained is not None and all(member.frozen for member in members):
        problem = problem.embedded(pretrained)
    runs = active = [_MemberTraining(problem, m, training, device, pretrained) for m in members]
    for epoch, epsilon in enumerate(exploration(training)):
        active = list(compress(active, each(methodcaller("epoch", epoch, epsilon), active)))
        progress((epoch + 1) / training.epochs if active else 1.0)
        if not active:
            break
    return [run.result for run in runs]


def usable(results: list[TrainedMember]) -> list[TrainedMember]:
    """Drop the members that diverged, and raise if none is left."""
    if all(result.failure for result in results):
        raise InputError("every model diverged: lower the learning rate")
    return [result for result in results if not result.failure]


def best_of(results: list[TrainedMember], delay_price: float) -> TrainedMember:
    """Pick the member with the lowest cross entropy + price × halt time on validation data.

    The objective would not do: it counts decisions, not time, so it favours one hop to the end.
    """
    return min(usable(results), key=lambda result: result.entropy + delay_price * result.halt_time)
