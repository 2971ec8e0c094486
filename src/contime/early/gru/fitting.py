"""From a task and a wanted earliness to one model, with no settings asked of the user."""

import math
from dataclasses import replace

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Progress, Task
from contime.early.gru.model import GruModel
from contime.early.gru.population import Problem, Trained, Training, best_of, train
from contime.early.gru.rules import HOPS, PREFIXES, Member

HIDDEN = 24
UPDATES = 4000  # the epochs are set to give about this many
LAMBDAS = (1e-5, 1e-4, 1e-3, 1e-2, 3e-2, 1e-1, 1.0)
TOLERANCE = 0.02  # of the timeline; the search for λ ends this near the wanted earliness
REFINEMENTS = 6
DELAY_PRICE = 0.1  # in tuning: the cross entropy that waiting the whole timeline is worth


def _steps(series: SeriesSet) -> int:
    """About one grid step per distinct time in a typical series."""
    new = (np.diff(series.time, prepend=-1) != 0) | (np.diff(series.owner, prepend=-1) != 0)
    return int(np.clip(np.median(np.bincount(series.owner[new], minlength=len(series))), 20, 48))


class _Search:
    def __init__(self, task: Task, progress: Progress | None) -> None:
        epochs = round(UPDATES / math.ceil(len(task.train) / 32))
        epochs = min(max(epochs, 10), 400)
        self.training = Training(_steps(task.train), HIDDEN, epochs, patience=max(4, epochs // 4))
        self.task, self.problem = task, Problem.of(task, self.training)
        self.progress = progress or (lambda stage, fraction: None)

    def train(self, stage: str, members: list[Member]) -> list[Trained]:
        return train(
            self.problem,
            members,
            self.training,
            self.task.device,
            lambda fraction: self.progress(stage, fraction),
        )

    def tune(self, rule: int, knob: float) -> GruModel:
        members = [
            Member(rule, knob, rate, decay, self.task.seed, first_hop=first_hop)
            for rate in (1e-2, 3e-3)
            for decay in (1e-3, 1e-5)
            for first_hop in ((0.0, 0.5) if rule == HOPS else (0.0,))
        ]
        return best_of(self.train("Tuning", members), DELAY_PRICE).model


def fit_policy(task: Task, rule: int, earliness: float, progress: Progress | None) -> GruModel:
    """Search for the λ whose mean halt time on validation data is nearest `earliness`."""
    search = _Search(task, progress)
    tuned = search.tune(rule, 1e-3).member
    found = search.train("Trying λ", [replace(tuned, knob=knob) for knob in LAMBDAS])
    for _ in range(REFINEMENTS):
        found = sorted((t for t in found if not t.failure), key=lambda t: t.model.member.knob)
        gaps = np.array([trained.halt_time - earliness for trained in found])
        crossings = np.flatnonzero(gaps[:-1] * gaps[1:] < 0)
        if np.abs(gaps).min() <= TOLERANCE or not len(crossings):
            break
        low, high = (found[crossings[-1] + side].model.member.knob for side in (0, 1))
        found += search.train("Refining λ", [replace(tuned, knob=math.sqrt(low * high))])
    usable = [trained for trained in found if not trained.failure]
    nearest = min(usable, key=lambda trained: abs(trained.halt_time - earliness))
    return replace(nearest.model, others=tuple(trained.model for trained in usable))


def fit_knob(task: Task, rule: int, earliness: float, progress: Progress | None) -> GruModel:
    """Train on every prefix, then bisect for the knob in [0, 1] that halts at `earliness`."""
    search = _Search(task, progress)
    model = search.tune(PREFIXES, 0.0)

    def halt_time(knob: float) -> float:
        decisions = model.halting_by(rule, knob).decide_rows(search.problem.validation)
        return float(decisions.halt_time.mean() / task.horizon)

    def halting_at(wanted: float) -> GruModel:
        low, high = 0.0, 1.0
        for _ in range(24):
            middle = (low + high) / 2
            low, high = (middle, high) if halt_time(middle) < wanted else (low, middle)
        # Halt times jump, so `high` may overshoot by far.
        return model.halting_by(rule, high if halt_time(high) <= wanted + TOLERANCE else low)

    others = tuple(halting_at(wanted) for wanted in (0.1, 0.25, 0.5, 0.75, 1.0))
    return replace(halting_at(earliness), others=others)
