"""Labelled series beside models that have not seen them, answered as a live system would."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import smirnov

from contime.data.series import SeriesSet
from contime.early import observations
from contime.early.contract import Decisions, PrefixClassifier, Setting
from contime.early.lookahead.paths import WHOLE
from contime.early.predictor import unseen
from contime.evaluation.flagging import choose
from contime.evaluation.quality import Answers

LEVELS = 24  # the times at which series of different lengths are compared
SIGNIFICANCE = 0.05
TELLING = 0.15  # a Kolmogorov–Smirnov distance between the classes' ends, among those series

Fold = tuple[np.ndarray, Any]  # positions of series, and a model that has not seen them


@dataclass(frozen=True)
class Labelled:
    series: SeriesSet
    labels: np.ndarray  # [series] 0 … classes − 1
    groups: np.ndarray  # [series] a number for each patient
    events: np.ndarray  # [series] the time of each event; infinite for none, or none known

    def take(self, index: np.ndarray) -> Self:
        return type(self)(
            self.series.take(index), self.labels[index], self.groups[index], self.events[index]
        )


class CrossValidation:
    """Its results are in the order of the folds' positions, one fold after another."""

    def __init__(self, data: Labelled, folds: Sequence[Fold], horizon: float) -> None:
        order = np.concatenate([rows for rows, _ in folds])
        self.horizon, self.models = horizon, [model for _, model in folds]
        self.labels = labels = data.labels[order]
        self._groups, self._events = data.groups[order], data.events[order]
        series = data.series
        end = np.minimum(series.end[order], horizon)
        self._whole = whole = (end >= WHOLE * horizon) & (self._events > horizon)
        if _differ_by_class(end[whole], labels[whole], by=TELLING):
            # Even their last hour would give the class away, so all answer at one time.
            cut = np.minimum(series.end, end[whole].min())
            series = replace(observations.until(series, cut), end=cut)
            end = series.end[order]
        self._end, self._first = end, series.first[order]
        self._watched = np.where(whole, horizon, end)
        self._uneven = _differ_by_class(self._watched, labels)
        self._parts = [series.take(rows) for rows, _ in folds]

    @property
    def has_prefixes(self) -> bool:
        return all(isinstance(model, PrefixClassifier) for model in self.models)

    def decide(self) -> Decisions:
        return _joined([m.decide(part) for m, part in zip(self.models, self._parts, strict=True)])

    def sweep(self, settings: Sequence[Sequence[Setting]]) -> list[Decisions]:
        """From [folds, points] settings, the decisions at each point."""
        each = zip(self.models, self._parts, settings, strict=True)
        swept = [model.sweep(part, own) for model, part, own in each]
        return [_joined(point) for point in zip(*swept, strict=True)]

    def presets(self, times: Sequence[float]) -> list[Decisions]:
        """The classifier stopped at each time, or at the next of them that has an observation."""
        grid = np.unique([*times, self.horizon])
        prefixes, rows = self._prefixes(grid), np.arange(len(self._end))
        steps = [np.searchsorted(grid, np.maximum(time, self._first)) for time in times]
        return [
            Decisions(np.minimum(grid[s], self._end), prefixes[rows, s], self._end >= grid[s])
            for s in (step.clip(max=len(grid) - 1) for step in steps)
        ]

    def preset_time(self, mean_halt: float) -> float:
        """The one time for all that gives this mean halt, a fraction of the horizon."""

        def surplus(share: float) -> float:
            halts = np.minimum(np.maximum(share * self.horizon, self._first), self._end)
            return float(halts.mean() / self.horizon - mean_halt)

        share = 0 if surplus(0) >= 0 else 1 if surplus(1) <= 0 else brentq(surplus, 0, 1)
        # The solver's last digits must not cost the preset rule an observation made just then.
        return min(share + 1e-9, 1) * self.horizon

    def answers(self, made: Decisions, weights: Sequence[float], event: int | None) -> Answers:
        decided = (made.stopped | self._whole) & (made.halt_time < self._events)
        decided &= ~unseen(self._first, made.halt_time)
        predicted = np.where(decided, choose(made.probability, weights), -1)
        warned = (predicted == event) & (self.labels == event) & np.isfinite(self._events)
        return Answers(
            self.labels,
            made.probability,
            predicted,
            self._groups,
            made.halt_time / self.horizon,
            np.where(warned, self._events - made.halt_time, np.nan),
            self._standing(made),
        )

    def _standing(self, made: Decisions) -> np.ndarray | None:
        # Beyond the last halt, a series' length has no bearing on any answer.
        if not self._uneven or (made.stopped.all() and made.halt_time.max() <= self._end.min()):
            return None
        levels, so_far = self._levels
        halted = made.stopped[:, None] & (made.halt_time[:, None] <= levels)
        standing = np.where(halted[..., None], made.probability[:, None], so_far)
        standing[self._watched[:, None] < levels] = np.nan
        return standing

    @cached_property
    def _levels(self) -> tuple[np.ndarray, np.ndarray]:
        """Times at which series end, and what the classifier said of each series then."""
        last = self._watched.max()
        ends, shares = self._watched[self._watched < last], np.linspace(0, 1, LEVELS)
        levels = np.unique([*np.quantile(ends, shares, method="lower"), last])
        return levels, self._prefixes(levels) if self.has_prefixes else np.array(0.5)

    def _prefixes(self, times: np.ndarray) -> np.ndarray:
        each = zip(self.models, self._parts, strict=True)
        return np.concatenate([model.prefix_probability(part, times) for model, part in each])


def _differ_by_class(ends: np.ndarray, labels: np.ndarray, by: float = 0.0) -> bool:
    classes = np.unique(labels)
    tested = classes[1:] if len(classes) <= 2 else classes
    tests = (_ks_test(ends[labels == c], ends[labels != c]) for c in tested)
    return len(np.unique(ends)) > 1 and any(
        p < SIGNIFICANCE / len(tested) and distance > by for distance, p in tests
    )


def _ks_test(some: np.ndarray, others: np.ndarray) -> tuple[float, float]:
    """The Kolmogorov–Smirnov distance and its p-value, without the slow import of scipy.stats."""
    both = np.concatenate([some, others])
    below = [np.sort(side).searchsorted(both, "right") / len(side) for side in (some, others)]
    distance = float(np.abs(below[0] - below[1]).max())
    return distance, 2 * float(
        smirnov(max(1, round(len(some) * len(others) / len(both))), distance)
    )


def _joined(parts: Sequence[Decisions]) -> Decisions:
    return Decisions(
        np.concatenate([part.halt_time for part in parts]),
        np.concatenate([part.probability for part in parts]),
        np.concatenate([part.stopped for part in parts]),
    )
