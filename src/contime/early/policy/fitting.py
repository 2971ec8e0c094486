"""Fit a classifier or a halting policy to a user's series, with default settings."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from contime.data.series import SeriesSet
from contime.early import encoders
from contime.early.contract import Progress, Task
from contime.early.policy.halting import ThresholdModel
from contime.early.policy.hazard import Hazard
from contime.early.policy.model import Network
from contime.early.policy.population import (
    GriddedTask,
    TrainedMember,
    Training,
    best_of,
    train,
    usable,
)
from contime.early.policy.rules import Member, Rule
from contime.early.policy.stopping import setting
from contime.early.tuning import cost
from contime.threads import all_cores

HIDDEN = 24
UPDATES = 4000  # the epochs are set to give about this many
ENCODER_UPDATES, ENCODER_BATCH = 400, 128  # in PyTorch, a larger batch costs little more
OPTIMISERS = ((1e-2, 1e-3), (3e-3, 1e-5))  # learning rate, weight decay
TUNING_LAMBDA, OTHER_LAMBDAS = 1e-3, (1e-4, 1e-2, 1e-1)


def _steps(series: SeriesSet) -> int:
    """Choose about one grid step for each distinct time in a typical series."""
    new = (np.diff(series.time, prepend=-1) != 0) | (np.diff(series.owner, prepend=-1) != 0)
    return int(np.clip(np.median(np.bincount(series.owner[new], minlength=len(series))), 20, 48))


def _numbered(series: SeriesSet) -> SeriesSet:
    """Replace the ids by positions, since the noise of training is keyed by id."""
    return replace(series, ids=np.arange(len(series)))


def _training(task: Task, updates: int, batch_size: int) -> Training:
    epochs = round(updates / math.ceil(len(task.train) / batch_size))
    epochs = min(max(epochs, 10), 400)
    return Training(_steps(task.train), HIDDEN, epochs, batch_size, patience=max(4, epochs // 4))


class _Trainer:
    """Trains networks on one task. A PyTorch encoder is slow, so it is trained once and frozen."""

    def __init__(self, task: Task, progress: Progress | None) -> None:
        self.training = _training(task, UPDATES, 32)
        self.task = replace(
            task, train=_numbered(task.train), validation=_numbered(task.validation)
        )
        self.problem = GriddedTask.of(self.task, self.training)
        self.progress = progress or (lambda stage, fraction: None)
        self.pretrained: Network | None = None
        if self.problem.encoder != encoders.DEFAULT:
            member = Member(Rule.PREFIXES, 0.0, *OPTIMISERS[0], task.seed)
            training = _training(task, ENCODER_UPDATES, ENCODER_BATCH)
            report = partial(self.progress, "Training the encoder")
            (best,) = usable(train(self.problem, [member], training, task.device, report))
            self.pretrained = best.model

    def train(self, stage: str, members: list[Member]) -> list[TrainedMember]:
        report, device, training = partial(self.progress, stage), self.task.device, self.training
        if members[0].rule.learns_policy:
            # No epoch is kept while it explores, and a small data set is soon overfitted.
            exploring, patience = max(4, training.epochs // 3), max(4, training.epochs // 10)
            training = replace(training, exploring=exploring, patience=patience)
        if self.pretrained:
            self.problem = self.problem.embedded(self.pretrained)
        with all_cores() as threads:
            return train(
                self.problem, members, training, device, report, self.pretrained, threads.map
            )

    def tune(self, rule: Rule) -> list[TrainedMember]:
        base = Member(rule, TUNING_LAMBDA, seed=self.task.seed, frozen=bool(self.pretrained))
        members = [
            replace(base, learning_rate=rate, weight_decay=decay, first_hop=first_hop)
            for rate, decay in OPTIMISERS
            for first_hop in ((0.0, 0.5) if rule is Rule.HOPS else (0.0,))
        ]
        return self.train("Tuning", members)


def fit_classifier(task: Task, progress: Progress | None) -> Network:
    """Train the encoder and the classifier on every prefix."""
    trainer = _Trainer(task, progress)
    return trainer.pretrained or best_of(trainer.tune(Rule.PREFIXES), 0.0).model


def fit_policy(
    task: Task, rule: Rule, earliness: float, progress: Progress | None
) -> ThresholdModel:
    """Train at several λ, make each policy meet the goal, and keep the best on validation data."""
    trainer, goal, labels = _Trainer(task, progress), task.goal(earliness), task.validation_labels

    def scored(trained: TrainedMember) -> tuple[float, ThresholdModel]:
        model = ThresholdModel(trained.model, Hazard(trained.model), setting(), task.train.static)
        paths = model.paths(task.validation)
        (chosen,) = paths.settings([goal], labels)
        made, price = paths.decide(chosen), goal.delay_price or 0.0
        return cost(made, labels, task.horizon, price), replace(model, setting=chosen)

    def best(found: list[tuple[float, ThresholdModel]]) -> tuple[float, ThresholdModel]:
        return min(found, key=lambda pair: pair[0])

    tuned = best([scored(trained) for trained in usable(trainer.tune(rule))])
    members = [replace(tuned[1].network.member, knob=knob) for knob in OTHER_LAMBDAS]
    others = [scored(each) for each in trainer.train("Trying λ", members) if not each.failure]
    return best([tuned, *others])[1]
