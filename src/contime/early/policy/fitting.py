"""Fit a classifier or a halting policy to a user's series, with default settings."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from contime.data.series import SeriesSet
from contime.early import encoders
from contime.early.contract import Progress, Task
from contime.early.policy.halting import ThresholdModel
from contime.early.policy.model import Network
from contime.early.policy.population import GriddedTask, Training, best_of, train, usable
from contime.early.policy.rules import Member, Rule
from contime.threads import all_cores

HIDDEN = 24
UPDATES = 4000  # the epochs are set to give about this many
ENCODER_UPDATES, ENCODER_BATCH = 400, 128  # in PyTorch, a larger batch costs little more
OPTIMISERS = ((1e-2, 1e-3), (3e-3, 1e-5))  # learning rate, weight decay
TUNING_LAMBDA, OTHER_LAMBDAS = 1e-3, (1e-4, 1e-2, 1e-1)


def _silent(stage: str, fraction: float) -> None:
    """Report no progress."""


def _steps(series: SeriesSet) -> int:
    """Choose about one grid step for each distinct time in a typical series."""
    new = (np.diff(series.time, prepend=-1) != 0) | (np.diff(series.owner, prepend=-1) != 0)
    return int(np.clip(np.median(np.bincount(series.owner[new], minlength=len(series))), 20, 48))


def _training(task: Task, updates: int, batch_size: int) -> Training:
    """Set the epochs to give about so many updates."""
    epochs = round(updates / math.ceil(len(task.train) / batch_size))
    epochs = min(max(epochs, 10), 400)
    return Training(_steps(task.train), HIDDEN, epochs, batch_size, patience=max(4, epochs // 4))


def _gridded(task: Task, training: Training) -> GriddedTask:
    """Bin the series under their positions as ids, since the noise of training is keyed by id."""
    train, validation = (replace(s, ids=np.arange(len(s))) for s in (task.train, task.validation))
    return GriddedTask.of(replace(task, train=train, validation=validation), training)


def fit_classifier(task: Task, progress: Progress | None) -> Network:
    """Train the encoder and the classifier on every prefix."""
    members = [Member(Rule.PREFIXES, 0.0, *each, task.seed, first_hop=0.0) for each in OPTIMISERS]
    training = _training(task, UPDATES, 32)
    if task.encoder not in (None, encoders.DEFAULT):  # PyTorch is too slow to tune with
        members, training = members[:1], _training(task, ENCODER_UPDATES, ENCODER_BATCH)
    report = partial(progress or _silent, "Training the encoder")
    with all_cores() as threads:
        problem, each = _gridded(task, training), threads.map if members[1:] else map
        return best_of(train(problem, members, training, task.device, report, None, each), 0).model


def fit_policy(
    task: Task, rule: Rule, earliness: float, progress: Progress | None
) -> ThresholdModel:
    """Train at several λ, make each policy meet the goal, and keep the best on validation data.

    An encoder other than GRU-D is slow, so it is trained once on every prefix and then frozen.
    """
    training, labels = _training(task, UPDATES, 32), task.validation_labels
    # No epoch is kept while it explores, and a small data set is soon overfitted.
    exploring, patience = max(4, training.epochs // 3), max(4, training.epochs // 10)
    training = replace(training, exploring=exploring, patience=patience)
    frozen = task.encoder not in (None, encoders.DEFAULT)
    problem, start = _gridded(task, training), fit_classifier(task, progress) if frozen else None
    problem = problem.embedded(start) if start else problem
    tried: list[tuple[float, ThresholdModel]] = []

    def best_so_far(stage: str, members: list[Member]) -> ThresholdModel:
        report = partial(progress or _silent, stage)
        with all_cores() as threads:
            results = train(problem, members, training, task.device, report, start, threads.map)
        for trained in [each for each in results if not each.failure] if tried else usable(results):
            model = ThresholdModel.on_hazard(trained.model, task)
            paths = model.paths(task.validation)
            (chosen,) = paths.settings([task.goal(earliness)], labels)
            found = paths.decide(chosen).cost(labels, task.horizon, task.delay_price or 0.0)
            tried.append((found, replace(model, setting=chosen)))
        return min(tried, key=lambda pair: pair[0])[1]

    members = [
        Member(rule, TUNING_LAMBDA, *optimiser, task.seed, first_hop=first_hop, frozen=frozen)
        for optimiser in OPTIMISERS
        for first_hop in ((0.0, 0.5) if rule is Rule.HOPS else (0.0,))
    ]
    tuned = best_so_far("Tuning", members).network.member
    return best_so_far("Trying λ", [replace(tuned, knob=knob) for knob in OTHER_LAMBDAS])
