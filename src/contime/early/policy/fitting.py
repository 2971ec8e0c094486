"""From a task to a trained network, with no settings asked of the user."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Goal, Progress, Task
from contime.early.policy.halting import RuledModel
from contime.early.policy.hazard import Hazard
from contime.early.policy.model import GruModel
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
OPTIMISERS = ((1e-2, 1e-3), (3e-3, 1e-5))  # learning rate, weight decay
TUNING_LAMBDA, OTHER_LAMBDAS = 1e-3, (1e-4, 1e-2, 1e-1)


def _steps(series: SeriesSet) -> int:
    """About one grid step per distinct time in a typical series."""
    new = (np.diff(series.time, prepend=-1) != 0) | (np.diff(series.owner, prepend=-1) != 0)
    return int(np.clip(np.median(np.bincount(series.owner[new], minlength=len(series))), 20, 48))


def _numbered(series: SeriesSet) -> SeriesSet:
    """The noise of training is keyed by id, and a model should not depend on its series' names."""
    return replace(series, ids=np.arange(len(series)))


class _Search:
    def __init__(self, task: Task, progress: Progress | None) -> None:
        epochs = round(UPDATES / math.ceil(len(task.train) / 32))
        epochs = min(max(epochs, 10), 400)
        self.training = Training(_steps(task.train), HIDDEN, epochs, patience=max(4, epochs // 4))
        self.task = replace(
            task, train=_numbered(task.train), validation=_numbered(task.validation)
        )
        self.problem = GriddedTask.of(self.task, self.training)
        self.progress = progress or (lambda stage, fraction: None)

    def train(self, stage: str, members: list[Member]) -> list[TrainedMember]:
        report = partial(self.progress, stage)
        with all_cores() as threads:
            return train(
                self.problem, members, self.training, self.task.device, report, each=threads.map
            )

    def tune(self, rule: Rule) -> list[TrainedMember]:
        members = [
            Member(rule, TUNING_LAMBDA, rate, decay, self.task.seed, first_hop=first_hop)
            for rate, decay in OPTIMISERS
            for first_hop in ((0.0, 0.5) if rule is Rule.HOPS else (0.0,))
        ]
        return self.train("Tuning", members)


def goal_of(task: Task, earliness: float) -> Goal:
    return Goal(earliness) if task.delay_price is None else Goal(delay_price=task.delay_price)


def fit_classifier(task: Task, progress: Progress | None) -> GruModel:
    """The encoder and classifier, trained on every prefix."""
    return best_of(_Search(task, progress).tune(Rule.PREFIXES), 0.0).model


def fit_policy(task: Task, rule: Rule, earliness: float, progress: Progress | None) -> RuledModel:
    """Train at several λ, make each policy meet the goal, and keep the best on validation data."""
    search, goal, labels = _Search(task, progress), goal_of(task, earliness), task.validation_labels

    def scored(trained: TrainedMember) -> tuple[float, RuledModel]:
        model = RuledModel(trained.model, Hazard(trained.model), setting(), task.train.static)
        paths = model.paths(task.validation)
        (chosen,) = paths.settings([goal], labels)
        made, price = paths.decide(chosen), goal.delay_price or 0.0
        return cost(made, labels, task.horizon, price), replace(model, setting=chosen)

    def best(found: list[tuple[float, RuledModel]]) -> tuple[float, RuledModel]:
        return min(found, key=lambda pair: pair[0])

    tuned = best([scored(trained) for trained in usable(search.tune(rule))])
    members = [replace(tuned[1].network.member, knob=knob) for knob in OTHER_LAMBDAS]
    others = [scored(each) for each in search.train("Trying λ", members) if not each.failure]
    return best([tuned, *others])[1]
