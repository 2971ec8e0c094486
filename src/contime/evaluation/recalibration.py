"""Logistic recalibration: measuring how far probabilities are off, and correcting them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from contime.evaluation.intervals import UNLIMITED, Statistic, patient_count

# A small sample says little about the slope, so a normal prior of this deviation holds it near 1.
SLOPE_PRIOR = 0.5
LEAST_SLOPE = 0.05  # so that recalibration never reverses the order of two risks
_TINY = 1e-12
_STEPS = 50


@dataclass(frozen=True)
class Recalibration:
    """p′ = softmax(slope × log p + offsets). With two classes, this is Platt scaling."""

    slope: float
    offsets: tuple[float, ...]  # [classes]

    @classmethod
    def fit(cls, labels: np.ndarray, probability: np.ndarray) -> Self:
        """Fit to labels [rows], among which every class occurs, and probability [rows, classes]."""
        logits = _log(probability)
        slope = max(1 + _regress(labels, logits, SLOPE_PRIOR**-2)[0][-1], LEAST_SLOPE)
        return cls(float(slope), (0.0, *_regress(labels, slope * logits, None)[0].tolist()))

    def __call__(self, probability: np.ndarray) -> np.ndarray:
        """Recalibrate probabilities […, classes]."""
        return _softmax(self.slope * _log(probability) + self.offsets)

    def explain(self, start: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rescale an explanation's logits […, classes] to add up to the new prediction."""
        return self.slope * start + self.offsets, self.slope * parts

    def after(self, earlier: "Recalibration | None") -> "Recalibration":
        """Combine `earlier` and then this one into one recalibration."""
        if earlier is None:
            return self
        offsets = self.slope * np.array(earlier.offsets) + self.offsets
        return Recalibration(self.slope * earlier.slope, tuple(offsets.tolist()))

    def to_json(self) -> dict[str, Any]:
        return {"slope": self.slope, "offsets": list(self.offsets)}

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None) -> Self | None:
        return None if stored is None else cls(stored["slope"], tuple(stored["offsets"]))


def calibration_line(
    event: np.ndarray, risk: np.ndarray, groups: np.ndarray, among: np.ndarray
) -> tuple[Statistic | None, Statistic | None]:
    """Fit the calibration slope and intercept of the rows `among` these. Each argument is [rows].

    The slope is that of a logistic regression of the outcome on the log-odds, and the intercept
    that of one whose slope is held at 1. Each is None where its regression has no finite answer.
    """
    event, risk, own = event[among], risk[among].clip(_TINY, 1 - _TINY), groups[among]
    if event.all() or not event.any():
        return None, None
    logits = _log(np.column_stack([1 - risk, risk]))
    patients = min(patient_count(own[event]), patient_count(own[~event]))

    def last_coefficient(precision: float | None, start: float) -> Statistic:
        found, influence = _regress(event.astype(int), logits, precision)
        by_patient = np.bincount(own, influence[:, -1], groups.max() + 1)
        return Statistic(start + float(found[-1]), by_patient, patients, UNLIMITED)

    overlap = risk[event].min() < risk[~event].max() and risk[~event].min() < risk[event].max()
    return last_coefficient(0.0, 1.0) if overlap else None, last_coefficient(None, 0.0)


def _regress(
    labels: np.ndarray, logits: np.ndarray, precision: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """Maximise the likelihood of softmax(slope × logits + offsets), by Newton's method.

    It gives the offsets of all classes but the first and then slope − 1, and each row's influence
    on them. `precision` is that of a normal prior on the slope; None holds the slope at 1.
    """
    rows, classes = np.arange(len(labels)), logits.shape[1]
    free = classes - (precision is None)
    prior = np.append(np.zeros(classes - 1), precision or 0.0)

    def loss(at: np.ndarray) -> tuple[float, np.ndarray]:
        p = _softmax((1 + at[-1]) * logits + np.append(0.0, at[:-1]))
        return float(-np.log(p[rows, labels] + 1e-300).sum() + prior @ at**2 / 2), p

    found = np.zeros(classes)
    best, p = loss(found)
    for _ in range(_STEPS):
        centred = logits - np.einsum("rc,rc->r", p, logits)[:, None]
        scores = np.column_stack([(np.eye(classes)[labels] - p)[:, 1:], centred[rows, labels]])
        hessian = np.diag(prior + 1e-9)
        hessian[:-1, :-1] += (np.diag(p.sum(axis=0)) - p.T @ p)[1:, 1:]
        hessian[-1, :-1] = hessian[:-1, -1] = np.einsum("rc,rc->c", p, centred)[1:]
        hessian[-1, -1] += np.vdot(p * centred, centred)
        inverse = np.linalg.inv(hessian[:free, :free])
        step = np.zeros(classes)
        step[:free] = inverse @ (scores.sum(axis=0) - prior * found)[:free]
        if np.abs(step).max() < 1e-6:
            break
        while (tried := loss(found + step))[0] > best and np.abs(step).max() > 1e-9:
            step /= 2
        found, (best, p) = found + step, tried
    return found[:free], scores[:, :free] @ inverse


def _log(probability: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probability, _TINY, dtype=np.float64))


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
