"""Noticing that a variable has left its training range, as it does after a change of unit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from contime.data.readers import notify
from contime.data.series import SeriesSet
from contime.errors import quoted
from contime.evaluation.shift import Profile, by_variable

# One very ill patient is no change, so the share outside must come from several series.
OUTSIDE_SHARE, OUTSIDE_SERIES = 0.1, 5
# No illness explains values far outside, but a typing error explains one or two.
FAR_SHARE, FAR_VALUES = 0.02, 3
WINDOW = 1000  # a stream judges about this many of a variable's latest values, at most
ENDLESS = [-math.inf, math.inf]


def range_notes(profile: Profile, series: SeriesSet) -> list[str]:
    """Write a sentence for each variable that has too large a share of its values out of range."""
    bounds = [profile.ranges.get(name, ENDLESS) for name in series.variables]
    low, high = np.array(bounds).reshape(-1, 2).T
    value, variable = series.value, series.variable
    outside = np.flatnonzero((value < low[variable]) | (value > high[variable]))
    totals, found = np.bincount(variable), []
    for index, among in by_variable(variable[outside]):
        rows = outside[among]
        owners = set((series.offsets.searchsorted(rows, "right") - 1).tolist())
        far = int(_is_far(value[rows], *bounds[index]).sum())
        if (tally := _Tally(int(totals[index]), len(rows), far, owners)).is_too_many():
            found.append(tally.note(series.variables[index], *bounds[index]))
    return found


def report_ranges(profile: Profile, series: SeriesSet) -> None:
    """Warn of each variable that has left its training range."""
    for note in range_notes(profile, series):
        notify(note)


class RangeWatch:
    """Checks a stream's values against their ranges, and reports each variable once."""

    def __init__(
        self, profile: Profile, variables: Sequence[str], report: Callable[[str], None]
    ) -> None:
        self._variables, self._report = variables, report
        self._bounds = [profile.ranges.get(name, ENDLESS) for name in variables]
        self._tallies = [_Tally() for _ in variables]

    def see(self, series_id: str, variable: int, value: float) -> None:
        tally, (low, high) = self._tallies[variable], self._bounds[variable]
        tally.values += 1
        if low <= value <= high:
            return
        if tally.values > WINDOW:  # forget, or a long healthy past would hide a change
            tally = self._tallies[variable] = _Tally(values=WINDOW // 2)
        tally.outside += 1
        tally.far += _is_far(value, low, high)
        tally.series.add(series_id)
        if tally.is_too_many():
            self._report(tally.note(self._variables[variable], low, high))
            self._bounds[variable] = ENDLESS


@dataclass(slots=True)
class _Tally:
    """Counts of one variable's values."""

    values: int = 0
    outside: int = 0
    far: int = 0
    series: set[Any] = field(default_factory=set)  # that have a value outside

    def is_too_many(self) -> bool:
        many = self.outside >= OUTSIDE_SHARE * self.values and len(self.series) >= OUTSIDE_SERIES
        return many or self.far >= max(FAR_SHARE * self.values, FAR_VALUES)

    def note(self, name: str, low: float, high: float) -> str:
        return (
            f"{quoted(name)} has left its training range ({low:g} to {high:g}) in "
            f"{self.outside:,} of {self.values:,} values ({self.outside / self.values:.0%}); "
            "check its unit, and fit again if the change is real"
        )


def _is_far(value: Any, low: float, high: float) -> Any:
    """Whether it is three widths beyond the range, or under a third of a positive lower end."""
    width = high - low
    return (value < low - 3 * width) | (value > high + 3 * width) | (value > 0) & (3 * value < low)
