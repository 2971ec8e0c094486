"""Scoring a model's predictions on one sample, alone or paired with another model's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from contime.errors import InputError
from contime.evaluation import intervals, ranking
from contime.evaluation.intervals import Score, Statistic
from contime.evaluation.recalibration import calibration_line
from contime.evaluation.scores import squared_error

MOST_SUBGROUPS = 50
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Predictions:
    """What a model said of each row, a series or a note, beside the truth."""

    labels: np.ndarray  # [rows] 0 … classes − 1
    probability: np.ndarray  # [rows, classes]
    predicted: np.ndarray  # [rows] −1 where it ended undecided
    groups: np.ndarray  # [rows] a number for each patient
    halt_time: np.ndarray | None = None  # [rows] as a fraction of the horizon
    lead_time: np.ndarray | None = None  # [rows] from a flag to its event, or NaN
    # Where lengths would give the class away: [rows, times, classes], the answer that stood at
    # each of some rising times, and NaN once a series had ended.
    by_time: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Self:
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        return replace(self, **{name: p[rows] for name, p in parts.items() if p is not None})


class CalibrationBin(NamedTuple):
    """Rows of similar probability: its mean, and the share that came true with its interval."""

    predicted: float
    observed: float
    low: float
    high: float
    count: int  # type: ignore[assignment]  # it hides tuple.count


@dataclass(frozen=True)
class Evaluation:
    """Scores on one sample, each None where it cannot be known.

    What ended undecided is never right or flagged.
    """

    classes: tuple[Any, ...]
    event: int | None  # the class that is flagged; None with more than two
    counts: tuple[int, ...]  # [classes] rows scored
    confusion: tuple[tuple[int, ...], ...]  # [true class, label]; the undecided are not in it
    calibration: tuple[CalibrationBin, ...]
    threshold: float | None = None  # the event's probability above which a row is flagged
    auroc: Score | None = None
    auprc: Score | None = None
    brier: Score | None = None
    calibration_slope: Score | None = None
    calibration_intercept: Score | None = None
    sensitivity: Score | None = None
    specificity: Score | None = None
    ppv: Score | None = None
    alarm_rate: Score | None = None
    alarms_per_day: Score | None = None  # of a rolling risk, per patient
    net_benefit: Score | None = None
    accuracy: Score | None = None
    balanced_accuracy: Score | None = None
    halt_time: Score | None = None
    lead_time: Score | None = None
    subgroups: dict[str, "Evaluation"] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of series, stays or notes."""
        return sum(self.counts)

    @property
    def correct(self) -> tuple[int, ...]:
        """[classes] the rows that were labelled rightly."""
        return tuple(row[index] for index, row in enumerate(self.confusion))

    @property
    def undecided(self) -> int:
        return sum(self.counts) - sum(map(sum, self.confusion))

    @property
    def events(self) -> int | None:
        return None if self.event is None else self.counts[self.event]

    @property
    def flagged(self) -> int | None:
        return None if self.event is None else sum(row[self.event] for row in self.confusion)

    @property
    def net_benefit_of_flagging_all(self) -> float | None:
        """The net benefit of flagging everyone, which a useful model exceeds."""
        if self.events is None or self.threshold is None or self.net_benefit is None:
            return None
        return (self.events / sum(self.counts) - self.threshold) / (1 - self.threshold)

    @property
    def scores(self) -> dict[str, Score | None]:
        return {name: getattr(self, name) for name in TITLES}

    def to_json(self) -> dict[str, Any]:
        found = {name: None if s is None else s.to_json() for name, s in self.scores.items()}
        by = {name: subgroup.to_json() for name, subgroup in self.subgroups.items()}
        head = {
            "series": self.size,
            "undecided": self.undecided,
            "event": None if self.event is None else self.classes[self.event],
            "events": self.events,
            "flagged": self.flagged,
            "threshold": self.threshold,
        }
        return head | found | ({"by": by} if by else {})


TITLES = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "brier": "Brier score",
    "calibration_slope": "calibration slope",
    "calibration_intercept": "calibration intercept",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "PPV",
    "alarm_rate": "alarm rate",
    "alarms_per_day": "alarms per patient-day",
    "net_benefit": "net benefit",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "halt_time": "mean halt",
    "lead_time": "mean lead time",
}


def assess(
    made: Predictions,
    classes: Sequence[Any],
    event: int | None,
    by: np.ndarray | None = None,
    threshold: float | None = None,
) -> Evaluation:
    """Compute every score with its interval. `by` [rows] names each row's subgroup."""
    names = [] if by is None else np.unique(by).tolist()
    if len(names) > MOST_SUBGROUPS:
        raise InputError(
            f"--by: its column has {len(names):,} values, and the limit is {MOST_SUBGROUPS}; "
            "put them in bands first"
        )
    made, size = _numbered(made), len(classes)
    decided = made.take(made.predicted >= 0)
    confusion = np.bincount(decided.labels * size + decided.predicted, minlength=size**2)
    found: dict[str, Any] = {k: s.score() for k, s in _statistics(made, event, threshold).items()}
    return Evaluation(
        tuple(classes),
        event,
        tuple(np.bincount(made.labels, minlength=size).tolist()),
        tuple(map(tuple, confusion.reshape(size, size).tolist())),
        _calibration(decided, event),
        threshold,
        subgroups={
            name or "(missing)": assess(made.take(by == name), classes, event, None, threshold)
            for name in names
        },
        **found,
    )


def differences(
    made: Predictions, other: Predictions, event: int | None, threshold: float | None = None
) -> dict[str, Score]:
    """Subtract the scores of `other`, which has the same rows in the same order, from `made`'s.

    Both net benefits weigh a false alarm by the one `threshold`, so that they can be compared.
    """
    made = _numbered(made)
    own = _statistics(made, event, threshold)
    theirs = _statistics(replace(other, groups=made.groups), event, threshold)
    return {name: own[name].minus(theirs[name]) for name in TITLES if name in own.keys() & theirs}


def auroc(made: Predictions) -> float:
    """Compute the AUROC that `assess` gives, without its interval; NaN with one class."""
    found = _ranked(_numbered(made), ranking.auroc, 0.5, None)
    return math.nan if found is None else found.value


def _numbered(made: Predictions) -> Predictions:
    return replace(made, groups=np.unique(made.groups, return_inverse=True)[1])


def _statistics(
    made: Predictions, event: int | None, threshold: float | None
) -> dict[str, Statistic]:
    labels, probability, groups = made.labels, made.probability, made.groups
    size, right, decided = probability.shape[1], made.predicted == labels, made.predicted >= 0
    if made.by_time is not None:
        # A last answer that no live system would have given earns nothing.
        nothing = np.zeros(size) if event is None else np.eye(2)[1 - event]
        probability = np.where(decided[:, None], probability, nothing)
    error = squared_error(labels, probability)
    recalls = [s for c in range(size) if (s := intervals.mean(right, groups, labels == c))]
    fewest = min(recall.patients for recall in recalls)
    found = {
        "auroc": _ranked(made, ranking.auroc, 0.5, event),
        "auprc": _ranked(made, ranking.auprc, 0.0, event),
        "brier": intervals.mean(error, groups, limits=(0, 1 if size == 2 else 2)),
        "accuracy": intervals.mean(right, groups),
        "balanced_accuracy": intervals.average(recalls, len(recalls) * fewest),
    }
    if event is not None:
        happened, flagged = labels == event, made.predicted == event
        found["sensitivity"] = intervals.mean(flagged, groups, happened)
        found["specificity"] = intervals.mean(~flagged, groups, ~happened)
        found["ppv"] = intervals.mean(happened, groups, flagged)
        found["alarm_rate"] = intervals.mean(flagged, groups)
        line = calibration_line(happened, probability[:, event], groups, decided)
        found["calibration_slope"], found["calibration_intercept"] = line
        if threshold is not None and threshold < 1:
            harm = threshold / (1 - threshold)
            benefit = flagged * np.where(happened, 1, -harm)
            found["net_benefit"] = intervals.mean(benefit, groups, limits=(-harm, 1))
    if made.halt_time is not None:
        limits = 0, max(1.0, made.halt_time.max())
        found["halt_time"] = intervals.mean(made.halt_time, groups, limits=limits)
    if (lead := made.lead_time) is not None:
        found["lead_time"] = intervals.mean(lead, groups, np.isfinite(lead), (0, math.inf))
    return {name: statistic for name, statistic in found.items() if statistic}


def _ranked(made: Predictions, metric: Any, ties: float, event: int | None) -> Statistic | None:
    """Compute AUROC or AUPRC: of the event, or else the mean of each class against the rest."""
    present = np.flatnonzero(np.bincount(made.labels)).tolist()
    if len(present) < 2:
        return None
    if made.probability.shape[1] == 2:
        present = [1 if event is None else event]
    each = []
    for index in present:
        member, risk = made.labels == index, made.probability[:, index]
        if made.by_time is not None:
            risk = ranking.at_shared_times(member, made.by_time[..., index], ties)
        each.append(metric(member, risk, made.groups))
    return intervals.average(each, len(each) * min(part.patients for part in each))


def _calibration(made: Predictions, event: int | None) -> tuple[CalibrationBin, ...]:
    """Bin the rows evenly, by the event's probability or else by the likeliest class's."""
    rows = np.arange(len(made.labels))
    called = made.probability.argmax(axis=1) if event is None else np.full(len(rows), event)
    said, true = made.probability[rows, called], made.labels == called
    count = int(np.clip(len(rows) // 20, 1, CALIBRATION_BINS))
    edges = np.quantile(said, np.arange(1, count) / count) if len(rows) else []
    position, bins = np.searchsorted(edges, said), []
    for inside in (position == index for index in range(count)):
        if observed := intervals.mean(true, made.groups, inside):
            share, predicted = observed.score(), float(said[inside].mean())
            bins.append(
                CalibrationBin(predicted, float(share), share.low, share.high, int(inside.sum()))
            )
    return tuple(bins)
