"""Trade-off curves of a score against halting time, and the areas by which they are compared."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from contime.study.scores import defined_mean
from contime.study.statistics import Estimate

NARROWEST = 0.05  # of the timeline; curves that share less are two points, not two curves


@dataclass(frozen=True, eq=False)
class Curve:
    """One method's operating points. A point is a knob's mean over splits, as in the paper."""

    knobs: np.ndarray  # [points], rising
    halt: np.ndarray  # [splits, points, 1 + resamples]; NaN where a model is absent
    score: np.ndarray  # the same shape
    units: int

    @cached_property
    def mean_halt(self) -> np.ndarray:
        """[points, 1 + resamples]"""
        return defined_mean(self.halt)

    @cached_property
    def mean_score(self) -> np.ndarray:
        return defined_mean(self.score)

    @property
    def times(self) -> np.ndarray:
        """[points] the observed mean halting times."""
        return self.mean_halt[:, 0]

    @property
    def latest(self) -> int:
        return int(self.times.argmax())

    def halt_at(self, point: int) -> Estimate:
        return Estimate(self.mean_halt[point], self.halt[:, point, 0], self.units, (0, 1))

    def score_at(self, point: int) -> Estimate:
        return Estimate(self.mean_score[point], self.score[:, point, 0], self.units, (0, 1))

    def latest_by(self, time: float) -> int:
        """The latest point that halts by `time`, or else the earliest. No label is consulted."""
        allowed = self.times <= time
        return int(
            np.where(allowed, self.times, -1).argmax() if allowed.any() else self.times.argmin()
        )

    def with_knobs(self, knobs: Iterable[float]) -> "Curve":
        kept = np.isin(self.knobs, list(knobs))
        return Curve(self.knobs[kept], self.halt[:, kept], self.score[:, kept], self.units)

    def with_splits_of(self, other: "Curve") -> "Curve":
        absent = np.isnan(other.halt[:, :, :1]).all(axis=1, keepdims=True)
        halt, score = (np.where(absent, np.nan, values) for values in (self.halt, self.score))
        return replace(self, halt=halt, score=score)


def _lines(halt: np.ndarray, score: np.ndarray) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    """Each column of [points, draws] as a line. Points that halt together count by their mean."""
    for x, y in zip(halt.T, score.T, strict=True):
        known = np.isfinite(x + y)
        times, which = np.unique(x[known].round(6), return_inverse=True)
        yield times, np.bincount(which, y[known]) / np.bincount(which)


def _area(x: np.ndarray, y: np.ndarray, start: float, stop: float) -> float:
    """The area under a line from `start` to `stop`, over that width: its mean height."""
    if len(x) < 2 or not stop - start >= NARROWEST:
        return np.nan
    knots = np.concatenate([[start], x[(x > start) & (x < stop)], [stop]])
    return float(np.trapezoid(np.interp(knots, x, y), knots) / (stop - start))


def _shared(*times: np.ndarray) -> tuple[float, float]:
    known = [x[np.isfinite(x)] for x in times]
    return max(x.min(initial=1) for x in known), min(x.max(initial=0) for x in known)


@dataclass(frozen=True)
class Gap:
    """One curve's area less another's, over the halting times that both cover."""

    difference: Estimate  # NaN if they share too little
    start: float
    stop: float

    def text(self) -> str:
        if np.isnan(self.difference.value):
            return "no shared range of halting times"
        return f"{self.difference.text(signed=True)} over {self.start:.2f}–{self.stop:.2f}"

    def columns(self) -> dict[str, float]:
        return self.difference.columns() | {"start": self.start, "stop": self.stop}


def gap(first: Curve, second: Curve) -> Gap:
    """The range is that of the observed curves, and every resample is held to it."""
    first, second = first.with_splits_of(second), second.with_splits_of(first)
    start, stop = _shared(first.times, second.times)
    draws = [
        np.array([_area(*line, start, stop) for line in _lines(c.mean_halt, c.mean_score)])
        for c in (first, second)
    ]
    observed = [_lines(c.halt[:, :, 0].T, c.score[:, :, 0].T) for c in (first, second)]
    splits = [
        _area(*a, *_shared(a[0], b[0])) - _area(*b, *_shared(a[0], b[0]))
        for a, b in zip(*observed, strict=True)
    ]
    difference = Estimate(draws[0] - draws[1], np.array(splits), min(first.units, second.units))
    return Gap(difference, start, stop)


def saturation(curve: Curve, margin: float) -> Estimate:
    """The halting time at which the curve first comes within `margin` of its own top."""

    def first(x: np.ndarray, y: np.ndarray) -> float:
        if len(x) < 2 or x[-1] - x[0] < NARROWEST:
            return np.nan
        level = y.max() - margin
        near = int((y >= level).argmax())
        pair = slice(max(near - 1, 0), near + 1)
        return float(np.interp(level, y[pair], x[pair]))

    draws = [first(*line) for line in _lines(curve.mean_halt, curve.mean_score)]
    splits = [first(*line) for line in _lines(curve.halt[:, :, 0].T, curve.score[:, :, 0].T)]
    return Estimate(np.array(draws), np.array(splits), curve.units, (0, 1))


def earliest_reaching(curve: Curve, level: float) -> Estimate:
    """The halting time of the earliest point that scores `level`; NaN if none does."""

    def earliest(halt: np.ndarray, score: np.ndarray) -> np.ndarray:
        return np.fmin.reduce(np.where(score >= level - 1e-9, halt, np.nan), axis=0)

    splits = earliest(curve.halt[:, :, 0].T, curve.score[:, :, 0].T)
    return Estimate(earliest(curve.mean_halt, curve.mean_score), splits, curve.units, (0, 1))
