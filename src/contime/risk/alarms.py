"""Raise alarms from risks, and choose the threshold that meets a sensitivity or an alarm rate."""

import math
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from contime.data.readers import Timeline
from contime.data.series import SeriesSet
from contime.early.lookahead.compiled import inner, kernel, plain
from contime.early.observations import only
from contime.errors import InputError
from contime.risk.targets import ROUNDING, Targets

THRESHOLDS = 150
# As multiples of `within`. Between these, rates are interpolated.
SNOOZES = np.array([0, 0.25, 0.5, 1, 2, 4, 16])


def is_alarm(risk: float, threshold: float, since_last: float, snooze: float) -> bool:
    """Say whether a row raises an alarm. A last alarm in the future, by a wrong time, is none."""
    return risk > threshold and not 0 <= since_last < snooze * (1 - ROUNDING)


_is_alarm = inner(is_alarm)


@kernel
def _raise(
    offsets: np.ndarray,
    time: np.ndarray,
    risk: np.ndarray,
    threshold: float,
    snooze: float,
    alarm: np.ndarray,
) -> None:
    for stay in range(len(offsets) - 1):
        last = -math.inf
        for row in range(offsets[stay], offsets[stay + 1]):
            alarm[row] = _is_alarm(risk[row], threshold, time[row] - last, snooze)
            if alarm[row]:
                last = time[row]


def raise_alarms(rows: SeriesSet, risk: np.ndarray, threshold: float, snooze: float) -> np.ndarray:
    """Mark the [rows] above the threshold, but for those within `snooze` after an alarm."""
    alarm = np.empty(len(rows.time), bool)
    arrays = plain(rows.offsets, np.int64), plain(rows.time), plain(risk)
    _raise(*arrays, float(threshold), float(snooze), alarm)
    return alarm


def day_length(timeline: Timeline) -> float:
    """Give a day in the model's unit. Times that are plain numbers are taken to be hours."""
    return 86_400.0 if timeline.timestamps else 24.0


@dataclass(frozen=True)
class AlarmGoal:
    """How to set the threshold. With none of the three, it is the share of positive rows."""

    sensitivity: float | None = None
    alarms_per_day: float | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        given = {k.replace("_", "-"): v for k, v in asdict(self).items() if v is not None}
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each set the threshold: give one of them")
        for name, number in given.items():
            most = math.inf if name == "alarms-per-day" else 1
            if not 0 < number <= most:
                kind = "a fraction above 0 and up to 1" if most == 1 else "a number above 0"
                raise InputError(f"{name} is {kind}, not {number}")

    @classmethod
    def given(cls, *options: float | None) -> Self | None:
        """Make the goal of those options, or None if none of them is set."""
        return None if all(option is None for option in options) else cls(*options)


@dataclass(frozen=True)
class AlarmCurves:
    """What each threshold and snooze gave on stays that the model had not seen. It names no one."""

    thresholds: np.ndarray  # [thresholds] rising
    snoozes: np.ndarray  # [snoozes] rising
    rates: np.ndarray  # [2, thresholds, snoozes] sensitivity, and alarms per patient-day
    prevalence: np.ndarray  # [1] the share of positive rows

    @classmethod
    def of(cls, targets: Targets, risk: np.ndarray, snooze: float, day: float) -> Self:
        # Spaced evenly in the log of the share of rows above each, since few rows should alarm.
        above = np.geomspace(1, 1 / len(risk), THRESHOLDS)
        thresholds = np.unique(np.quantile(risk, 1 - above) * (1 - 1e-6))
        snoozes = np.union1d(SNOOZES * targets.within, snooze)
        counts = np.empty((2, len(thresholds), len(snoozes)))
        for i, threshold in enumerate(thresholds):
            high = risk > threshold
            rows = only(targets.rows, high)
            for j, quiet in enumerate(snoozes):
                alarm = raise_alarms(rows, risk[high], threshold, quiet)
                leads = targets.lead_times(only(rows, alarm))
                counts[:, i, j] = np.isfinite(leads).sum(), alarm.sum()
        totals = np.array([len(targets.event_time), targets.spans.sum() / day])
        rates = counts / np.where(totals > 0, totals, np.nan)[:, None, None]
        return cls(thresholds, snoozes, rates, np.array([targets.positive.mean()]))

    def expected(self, threshold: float, snooze: float) -> dict[str, float]:
        """Give the sensitivity and the alarms per patient-day to expect."""
        rates = [float(np.interp(threshold, self.thresholds, r)) for r in self._at(snooze)]
        named = zip(("sensitivity", "alarms_per_day"), rates, strict=True)
        return {name: rate for name, rate in named if not math.isnan(rate)}

    def threshold(self, goal: AlarmGoal, snooze: float) -> float:
        """Find the threshold that meets a goal, and refuse a goal that none meets."""
        found, rate = self._at(snooze)
        if goal.sensitivity is not None:
            if not (enough := found >= goal.sensitivity - 1e-9).any():
                cure = "shorten the snooze"
                if not self._reaches(goal).any():
                    cure = "fit with a longer --within, since too few have a row that soon before"
                raise InputError(
                    f"sensitivity {goal.sensitivity:g} is out of reach: no threshold alarms in "
                    f"time for more than {np.nan_to_num(found).max():.0%} of the events; ask for "
                    f"less, or {cure}"
                )
            return float(self.thresholds[enough][-1])
        if goal.alarms_per_day is not None:
            if not (few := rate <= goal.alarms_per_day).any():
                raise InputError(
                    f"alarms-per-day {goal.alarms_per_day:g} would raise no alarm; allow more"
                )
            return float(self.thresholds[few][0])
        if goal.threshold is not None and goal.threshold > self.thresholds[-1]:
            raise InputError(
                f"threshold {goal.threshold:g} would raise no alarm at all, since the highest risk "
                f"on held-out stays was {self.thresholds[-1]:.3g}"
            )
        return float(goal.threshold or self.prevalence[0])

    def default_snooze(self, goal: AlarmGoal, within: float) -> float:
        """Give `within`, or the longest shorter snooze that leaves the sensitivity in reach.

        Where rows are sparse, an alarm that came too soon can silence the only row that is in time.
        """
        usable = self.snoozes[self._reaches(goal) & (self.snoozes <= within)]
        return float(usable[-1] if len(usable) else 0)

    def _reaches(self, goal: AlarmGoal) -> np.ndarray:
        """[snoozes] whether some threshold gives the goal's sensitivity, if it has one."""
        return np.nan_to_num(self.rates[0]).max(axis=0) >= (goal.sensitivity or 0) - 1e-9

    def _at(self, snooze: float) -> np.ndarray:
        """Interpolate the rates [2, thresholds] at one snooze."""
        return np.apply_along_axis(lambda r: np.interp(snooze, self.snoozes, r), 2, self.rates)
