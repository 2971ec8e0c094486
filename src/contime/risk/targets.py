"""Turn event times, or a label in each row, into the outcome that each row should predict."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from contime.data.readers import Cohort
from contime.data.series import SeriesSet

LONGEST_GAP = 10  # of `within`: no gap adds more patient time, or a mistyped time would add years
ROUNDING = 1e-9  # of a span of time, so that 8.3 − 2.3 is neither more nor less than 6


@dataclass(frozen=True)
class Targets:
    """The rows of labelled stays with their outcomes, and the events that an alarm could precede.

    A row is one distinct time of one stay.
    """

    rows: SeriesSet  # one entry for each row
    remaining: np.ndarray  # [rows] the time to the next event; 0 if the label is already positive
    event_stay: np.ndarray  # [events]
    event_time: np.ndarray  # [events]
    within: float
    unwatched: int = 0  # further events, which have no earlier row

    @classmethod
    def of(cls, cohort: Cohort, within: float) -> Self:
        """Find each row's outcome. A stay that ends with no event counts as having none."""
        rows = cohort.times
        assert rows is not None and cohort.events is not None
        stay, time, label = _labels(cohort)
        onset = label & ~np.append(False, label[:-1] & (stay[1:] == stay[:-1]))
        # One spare entry, of no stay, answers the searches that fall off either end.
        event_stay, event_time = np.append(stay[onset], -1), np.append(time[onset], 0)
        owner, key = rows.owner, _key(rows.owner, rows.time)
        coming = _key(stay[onset], time[onset]).searchsorted(key)
        remaining = np.where(event_stay[coming] == owner, event_time[coming] - rows.time, np.inf)
        latest = _key(stay, time).searchsorted(key, "right") - 1
        remaining[np.append(np.where(label, stay, -1), -1)[latest] == owner] = 0
        first_row = np.append(rows.time, np.inf)[rows.offsets[:-1]]
        watched = onset & (time > first_row[stay])
        return cls(rows, remaining, stay[watched], time[watched], within, (onset & ~watched).sum())

    def take(self, stays: np.ndarray) -> Self:
        """Keep the stays at those positions, which rise."""
        rows, events = np.isin(self.rows.owner, stays), np.isin(self.event_stay, stays)
        return type(self)(
            self.rows.take(stays),
            self.remaining[rows],
            stays.searchsorted(self.event_stay[events]),
            self.event_time[events],
            self.within,
        )

    @cached_property
    def positive(self) -> np.ndarray:
        """[rows] whether an event follows in time, or the row's label is already positive."""
        return self.remaining <= self.within * (1 + ROUNDING)

    @property
    def eventful(self) -> np.ndarray:
        """[stays] whether each has a positive row."""
        return np.bincount(self.rows.owner, self.positive, len(self.rows)) > 0

    @property
    def spans(self) -> np.ndarray:
        """[stays] the time from each one's first row to its last, with long gaps cut short."""
        stay, gaps = self.rows.owner, np.diff(self.rows.time).clip(max=LONGEST_GAP * self.within)
        return np.bincount(stay[1:], gaps * (stay[1:] == stay[:-1]), len(self.rows))

    def lead_times(self, alarms: SeriesSet) -> np.ndarray:
        """[events] the time to each from the first alarm at most `within` before it, or NaN."""
        stay = alarms.owner
        opening = _key(self.event_stay, self.event_time - self.within * (1 + ROUNDING))
        first = _key(stay, alarms.time).searchsorted(opening)
        lead = self.event_time - np.append(alarms.time, np.inf)[first]
        return np.where((np.append(stay, -1)[first] == self.event_stay) & (lead > 0), lead, np.nan)


def _labels(cohort: Cohort) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List the stay, time and value of each label. An event time is one positive label."""
    if (labels := cohort.row_labels) is None:
        assert cohort.events is not None
        stay = np.flatnonzero(np.isfinite(cohort.events))
        return stay, cohort.events[stay], np.ones(len(stay), bool)
    stay = labels.owner
    # The labels of one time are sorted, so its last is positive if any is.
    last = np.append(np.diff(_key(stay, labels.time)) != 0, True)[: len(stay)]
    return stay[last], labels.time[last], labels.value[last] > 0


def _key(stay: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Complex numbers, which NumPy orders by stay and then by time."""
    return stay + 1j * time
