"""Train a population of networks, each with its own seed, optimiser state and early stopping."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from contime.early import encoders
from contime.early.contract import Task
from contime.early.policy.compiled.engine import CompiledEngine, Map
from contime.early.policy.compiled.rows import Binned
from contime.early.policy.grid import Grid
from contime.early.policy.model import Network
from contime.early.policy.network import Widths, initial, is_policy
from contime.early.policy.rules import MAX_DECISIONS, Member, Rule
from contime.errors import InputError

if TYPE_CHECKING:
    from contime.early.policy.autograd import AutogradEngine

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
        if not 1 <= training.steps <= MAX_DECISIONS:
            raise InputError(f"steps must be 1 to {MAX_DECISIONS}, not {training.steps}")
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


def _engine(
    problem: GriddedTask, networks: list[Network], batch_size: int, device: str, each: Map
) -> "CompiledEngine | AutogradEngine":
    data, members = (problem.train, problem.train_labels), [net.member for net in networks]
    # At these sizes the compiled engine is ahead of a GPU, and `auto` stays on the CPU too.
    if problem.encoder == encoders.DEFAULT or all(member.frozen for member in members):
        return CompiledEngine(*data, members, [net.weights for net in networks], batch_size, each)
    from contime.early.policy.autograd import AutogradEngine

    return AutogradEngine(*data, networks, batch_size, "cuda" if device == "cuda" else "cpu")


def _untrained(
    problem: GriddedTask, member: Member, rng: np.random.Generator, pretrained: Network | None
) -> Network:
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


def train(
    problem: GriddedTask,
    members: list[Member],
    training: Training,
    device: str = "auto",
    progress: Callable[[float], None] = lambda fraction: None,
    pretrained: Network | None = None,
    each: Map = map,
) -> list[TrainedMember]:
    """Train the members side by side, and give each as it was in its best epoch.

    `pretrained`, from the same problem, gives frozen members their encoder and classifier.
    `each` may spread the members over threads, which changes no result.
    """
    if pretrained is not None and all(member.frozen for member in members):
        problem = problem.embedded(pretrained)
    rngs = [np.random.default_rng(member.seed) for member in members]
    networks = [_untrained(problem, m, r, pretrained) for m, r in zip(members, rngs, strict=True)]
    engine = _engine(problem, networks, training.batch_size, device, each)
    results = [TrainedMember(network) for network in networks]
    count, active = len(problem.train_labels), list(range(len(members)))
    orders, streams = np.zeros((len(members), count), np.int64), np.zeros(len(members), np.int64)
    for epoch, epsilon in enumerate(exploration(training)):
        for m in active:
            orders[m], streams[m] = rngs[m].permutation(count), rngs[m].integers(2**62)
        sums = engine.epoch(np.array(active), orders, streams, epsilon)
        for m in active:
            model = replace(networks[m], weights=networks[m].weights | engine.weights(m))
            settled = epsilon < SETTLED or not members[m].rule.learns_policy
            _validate(results[m], model, problem, epoch, sums[m] / count, settled)
        active = [m for m in active if not _finished(results[m], epoch, training)]
        progress((epoch + 1) / training.epochs if active else 1.0)
        if not active:
            break
    return results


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


def _validate(
    result: TrainedMember,
    model: Network,
    problem: GriddedTask,
    epoch: int,
    loss: float,
    settled: bool,
) -> None:
    episodes = model.sample(problem.validation, problem.validation_labels)
    objective = float(episodes.objective.mean())
    halt_time = float(episodes.halt_time.mean() / problem.grid.horizon)
    if not np.isfinite(np.concatenate([[objective], *model.weights.values()], axis=None)).all():
        result.failure = f"the loss or the weights stopped being finite in epoch {epoch + 1}"
        return
    point = {"train_loss": loss, "validation_loss": objective, "validation_halt_time": halt_time}
    if model.member.rule.learns_policy:
        point["validation_decisions"] = episodes.decisions.mean()
    if model.member.rule is Rule.HOPS:
        point["hop_mean"] = (
            episodes.hop_means.sum() / max(episodes.decisions.sum(), 1) / model.grid.steps
        )
    for name, value in point.items():
        result.curves.setdefault(name, []).append(float(value))
    if objective < result.objective or not settled:
        truth = episodes.probability[np.arange(len(episodes.stopped)), problem.validation_labels]
        entropy = float(-np.log(truth).mean()) if model.member.rule.learns_policy else objective
        result.model, result.entropy = model, entropy
        result.objective, result.halt_time, result.best_epoch = objective, halt_time, epoch


def _finished(result: TrainedMember, epoch: int, training: Training) -> bool:
    return result.failure is not None or epoch - result.best_epoch >= training.patience
