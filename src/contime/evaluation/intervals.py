"""95% intervals for scores, with the patient as the independent unit.

A score's variance is the one that resampling patients would give, computed without random draws
from each patient's influence on it (the infinitesimal jackknife). No resample can show what the
sample happens to lack, so each bound also allows for one more patient at that extreme. For a share
of independent rows, this gives Clopper and Pearson's exact interval.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy  # its `special` loads on first use, which `predict` and `stream` never reach

TAIL = 0.025
FEWEST_PATIENTS = 5  # for the interval of a score that has no limits
UNLIMITED = (-math.inf, math.inf)


class Score(float):
    """A value with its 95% interval, which is NaN where too few patients stand behind it."""

    low: float
    high: float

    def __new__(cls, value: float, low: float = math.nan, high: float = math.nan) -> Self:
        self = super().__new__(cls, value)
        self.low, self.high = float(low), float(high)
        return self

    def to_json(self) -> dict[str, float | None]:
        parts = {"value": float(self), "low": self.low, "high": self.high}
        return {name: None if math.isnan(part) else part for name, part in parts.items()}


@dataclass(frozen=True)
class Statistic:
    """A score's value, with all that its interval and its paired differences need."""

    value: float
    influence: np.ndarray  # [patients] its derivative with respect to each patient's weight
    patients: float  # one more patient would count as one beside this many
    limits: tuple[float, float] = (0.0, 1.0)  # what one patient's own score can be
    counted: bool = False  # whether it counts rows, and so moves in whole steps

    def score(self) -> Score:
        """Give the value with its interval."""
        variance, (low, high) = float(self.influence @ self.influence), self.limits
        if self.limits == UNLIMITED:
            return _student(self.value, variance, self.patients)
        span = high - low
        scaled = (self.value - low) / span, variance / span**2, self.patients
        bounds = [low + span * _bound(*scaled, extreme) for extreme in (0, 1)]
        return Score(self.value, min(bounds[0], self.value), max(bounds[1], self.value))

    def minus(self, other: "Statistic") -> Score:
        """Give the paired difference from a score of the same patients."""
        apart, patients = self.influence - other.influence, min(self.patients, other.patients)
        # Add half a patient on whom they disagree in each direction, as Agresti and Min do for
        # shares. Two models' probabilities disagree by degrees, which a sample rarely hides.
        span = 0.0 if self.limits == UNLIMITED else self.limits[1] - self.limits[0]
        variance = float(apart @ apart) + (span / patients * (1 if self.counted else 0.25)) ** 2
        return _student(self.value - other.value, variance, patients)


def mean(
    values: np.ndarray,
    groups: np.ndarray,
    among: np.ndarray | None = None,
    limits: tuple[float, float] = (0.0, 1.0),
) -> Statistic | None:
    """Average `values` [rows], or those `among` [rows] them; None if there are none.

    `groups` [rows] numbers the patients from 0. An infinite upper limit, as of a lead time, stands
    for twice the largest value.
    """
    among = np.ones(len(values), bool) if among is None else among
    if not among.any():
        return None
    chosen = values[among].astype(np.float64)
    value, (low, high) = float(chosen.mean()), limits
    influence = np.bincount(groups[among], (chosen - value) / len(chosen), groups.max() + 1)
    counted = bool(np.isin(chosen, [low, 0, high]).all())
    high = high if math.isfinite(high) else float(2 * chosen.max()) or 1.0
    return Statistic(value, influence, patient_count(groups[among]), (low, high), counted)


def rate(counts: np.ndarray, exposure: np.ndarray) -> Statistic | None:
    """Count occurrences per unit of exposure, such as alarms per day, from patients' totals."""
    if not (total := float(exposure.sum())):
        return None
    value, patients = float(counts.sum() / total), total**2 / float(exposure @ exposure)
    most = 2 * max(float(counts.max()) * patients / total, value) or patients / total
    return Statistic(value, (counts - value * exposure) / total, patients, (0.0, most), True)


def average(parts: list[Statistic], patients: float) -> Statistic:
    """Average several scores of one sample, such as one for each class."""
    influence = np.mean([part.influence for part in parts], axis=0)
    value = float(np.mean([part.value for part in parts]))
    return replace(parts[0], value=value, influence=influence, patients=patients)


def patient_count(groups: np.ndarray) -> float:
    """Count the patients, as fewer where some have more rows than others (Kish's formula)."""
    rows = np.bincount(groups).astype(np.float64)
    return len(groups) ** 2 / float(rows @ rows)


def _bound(value: float, variance: float, patients: float, extreme: int) -> float:
    """Find one bound of a score from 0 to 1, with one more patient who scores `extreme`.

    It is a quantile of the beta distribution with the mean and variance of their Bayesian
    bootstrap.
    """
    centre = (patients * value + extreme) / (patients + 1)
    if not 1e-12 < centre < 1 - 1e-12:
        return float(extreme)
    squares = patients**2 * variance + patients * (value - centre) ** 2 + (extreme - centre) ** 2
    spread = max(squares / (patients + 1) / (patients + 2), 1e-14)
    size = max(centre * (1 - centre) / spread - 1, 1e-3)
    level = 1 - TAIL if extreme else TAIL
    return float(scipy.special.betaincinv(centre * size, (1 - centre) * size, level))


def _student(value: float, variance: float, patients: float) -> Score:
    if patients < FEWEST_PATIENTS:
        return Score(value)
    error = math.sqrt(variance * patients / (patients - 1))
    margin = scipy.special.stdtrit(patients - 1, 1 - TAIL) * error
    return Score(value, value - margin, value + margin)
