"""Predicting labelled series with models that have not seen them, as a live system would."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import smirnov

from contime.data.readers import Cohort
from contime.data.series import SeriesSet
from contime.early.contract import Decisions, Goal, PrefixClassifier, Setting
from contime.early.predictor import unseen
from contime.early.scoring.operating_point import OperatingPoint
from contime.errors import InputError, listed
from contime.evaluation import quality
from contime.evaluation.flagging import RiskDistribution, choose
from contime.evaluation.quality import Predictions

SHARED_TIMES = 24  # at which series of different lengths are compared
SIGNIFICANCE = 0.05

Fold = tuple[np.ndarray, Any]  # positions of series, and a model that has not seen them


@dataclass(frozen=True)
class LabelledSeries:
    """A cohort whose labels are numbered as a model's classes."""

    series: SeriesSet
    labels: np.ndarray  # [series] 0 … classes − 1
    groups: np.ndarray  # [series] a number for each patient
    events: np.ndarray  # [series] the time of each event; infinite for none, or none known

    @classmethod
    def of(cls, cohort: Cohort, classes: Sequence[object]) -> Self:
        assert cohort.labels is not None
        position = {str(name): index for index, name in enumerate(classes)}
        names, labels = np.unique(cohort.labels.astype(str), return_inverse=True)
        if unknown := [name for name in names.tolist() if name not in position]:
            raise InputError(
                f"the labels {listed(unknown)} are not the model's ({listed(classes)})"
            )
        events = np.full(len(labels), np.inf) if cohort.events is None else cohort.events
        labels = np.array([position[name] for name in names])[labels]
        return cls(cohort.series, labels, cohort.groups, events)

    def take(self, index: np.ndarray) -> Self:
        parts = {name: getattr(self, name)[index] for name in ("labels", "groups", "events")}
        return replace(self, series=self.series.take(index), **parts)


class HeldOut:
    """Series in folds, each with its own model. Results follow the folds, one after another."""

    def __init__(self, data: LabelledSeries, folds: Sequence[Fold], horizon: float) -> None:
        order = np.concatenate([rows for rows, _ in folds])
        self.horizon, self.models = horizon, [model for _, model in folds]
        self.labels = data.labels[order]
        self._groups, self._events = data.groups[order], data.events[order]
        self._end = np.minimum(data.series.end[order], horizon)
        self._first = data.series.first[order]
        self._parts = [data.series.take(rows) for rows, _ in folds]
        self.lengths_differ = _differ_by_class(self._end, self.labels)

    @classmethod
    def of(cls, data: LabelledSeries, model: Any, horizon: float) -> Self:
        """Make one fold, for a model that has seen none of the series."""
        return cls(data, [(np.arange(len(data.labels)), model)], horizon)

    @property
    def has_prefixes(self) -> bool:
        return all(isinstance(model, PrefixClassifier) for model in self.models)

    def decide(self) -> Decisions:
        return _joined([m.decide(part) for m, part in zip(self.models, self._parts, strict=True)])

    def sweep(self, settings: Sequence[Sequence[Setting]]) -> list[Decisions]:
        """Decide at each operating point, from [folds, points] settings."""
        each = zip(self.models, self._parts, settings, strict=True)
        swept = [model.sweep(part, own) for model, part, own in each]
        return [_joined(point) for point in zip(*swept, strict=True)]

    def presets(self, times: Sequence[float]) -> list[Decisions]:
        """Stop the classifier at each time, or at the next of them that has an observation."""
        grid = np.unique([*times, self.horizon])
        prefixes, rows = self._prefixes(grid), np.arange(len(self._end))
        steps = [np.searchsorted(grid, np.maximum(time, self._first)) for time in times]
        return [
            Decisions(np.minimum(grid[s], self._end), prefixes[rows, s], self._end >= grid[s])
            for s in (step.clip(max=len(grid) - 1) for step in steps)
        ]

    def preset_time(self, mean_halt: float) -> float:
        """Find the one time for all that gives this mean halt, a fraction of the horizon."""

        def surplus(share: float) -> float:
            halts = np.minimum(np.maximum(share * self.horizon, self._first), self._end)
            return float(halts.mean() / self.horizon - mean_halt)

        share = 0 if surplus(0) >= 0 else 1 if surplus(1) <= 0 else brentq(surplus, 0, 1)
        # The solver's last digits must not cost the preset rule an observation made just then.
        return min(share + 1e-9, 1) * self.horizon

    def waiting(self, weights: Sequence[float], event: int | None) -> Predictions:
        """Label each series at its own end, or at the horizon if that is sooner.

        Where lengths differ by class, that time would give the class away. Each series then
        answers no later than one drawn from every other class ends, which evens out the times.
        """
        end, random = self._end, np.random.default_rng(0)
        for label in np.unique(self.labels) if self.lengths_differ else ():
            member = self.labels == label
            drawn = np.resize(random.permutation(self._end[member]), len(end))
            end = np.where(member, end, np.minimum(end, np.maximum(drawn, self._first)))
        # After its own end, a series' last step counts even if it is unfinished.
        probability = self._prefixes(np.where(end < self._end, end, self.horizon)[:, None])[:, 0]
        made = Decisions(end, probability, np.ones(len(end), bool))
        by_time = self._by_time(replace(made, stopped=~made.stopped))
        return replace(self.predictions(made, weights, event), by_time=by_time)

    def predictions(
        self, made: Decisions, weights: Sequence[float], event: int | None
    ) -> Predictions:
        """Label each series whose halt came after an observation, and before any event."""
        decided = made.stopped & (made.halt_time < self._events)
        decided &= ~unseen(self._first, made.halt_time)
        predicted = np.where(decided, choose(made.probability, weights), -1)
        warned = (predicted == event) & (self.labels == event) & np.isfinite(self._events)
        return Predictions(
            self.labels,
            made.probability,
            predicted,
            self._groups,
            made.halt_time / self.horizon,
            np.where(warned, self._events - made.halt_time, np.nan),
            self._by_time(made),
        )

    def operating_point(
        self,
        goal: Goal,
        setting: Setting | None,
        made: Decisions,
        counts: Sequence[int],
        event: int | None,
    ) -> OperatingPoint:
        """Summarise the decisions that were `made` for one goal, for a model file to keep."""
        found = self.predictions(made, [1.0] * len(counts), event)
        expected = {"halt_time": float(made.halt_time.mean() / self.horizon)}
        # Ranking at shared times costs too much to repeat for every point.
        if found.by_time is None and np.isfinite(auroc := quality.auroc(found)):
            expected["auroc"] = auroc
        decided = found.predicted >= 0
        risks = RiskDistribution.of(counts, event, self.labels, made.probability, decided)
        return OperatingPoint(goal, setting, expected, risks)

    def _by_time(self, made: Decisions) -> np.ndarray | None:
        """[series, times, classes] the answer that stood at each shared time, if that is needed."""
        # Beyond the last halt, a series' length has no bearing on any answer.
        all_in_time = made.stopped.all() and made.halt_time.max() <= self._end.min()
        if all_in_time or not self.lengths_differ:
            return None
        times, so_far = self._shared_times
        halted = made.stopped[:, None] & (made.halt_time[:, None] <= times)
        by_time = np.where(halted[..., None], made.probability[:, None], so_far)
        by_time[self._end[:, None] < times] = np.nan
        return by_time

    @cached_property
    def _shared_times(self) -> tuple[np.ndarray, np.ndarray]:
        """Times at which series end, and what the classifier said of each series then."""
        last = self._end.max()
        ends, shares = self._end[self._end < last], np.linspace(0, 1, SHARED_TIMES)
        times = np.unique([*np.quantile(ends, shares, method="lower"), last])
        return times, self._prefixes(times) if self.has_prefixes else np.array(0.5)

    def _prefixes(self, times: np.ndarray) -> np.ndarray:
        """[series, times, classes] from `times`, which are [times] or [series, times]."""
        starts = np.cumsum([len(part) for part in self._parts])[:-1]
        own = np.split(times, starts) if times.ndim == 2 else [times] * len(self._parts)
        each = zip(self.models, self._parts, own, strict=True)
        return np.concatenate([model.prefix_probability(part, at) for model, part, at in each])


def _differ_by_class(ends: np.ndarray, labels: np.ndarray) -> bool:
    """Whether a Kolmogorov–Smirnov test tells some class's lengths from the others'."""
    classes = np.unique(labels)
    tested = classes[1:] if len(classes) <= 2 else classes
    for sides in ((ends[labels == label], ends[labels != label]) for label in tested):
        some, others = (np.sort(side).searchsorted(ends, "right") / len(side) for side in sides)
        size = max(1, round(len(sides[0]) * len(sides[1]) / len(ends)))
        # This is scipy.stats' asymptotic p-value, without the second that its import takes.
        if 2 * smirnov(size, np.abs(some - others).max()) < SIGNIFICANCE / len(tested):
            return True
    return False


def _joined(parts: Sequence[Decisions]) -> Decisions:
    """Join the decisions of several folds."""
    return Decisions(
        np.concatenate([part.halt_time for part in parts]),
        np.concatenate([part.probability for part in parts]),
        np.concatenate([part.stopped for part in parts]),
    )
