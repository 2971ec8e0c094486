"""Noticing that a variable has left its training range, as it does after a change of unit."""

import math
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass, field

import numpy as np

from contime.data.readers.messages import notify, quoted
from contime.data.series import SeriesSet

TAIL = 0.005  # the share of training values left outside at either end
FEWEST_SERIES = 10  # a range from fewer would describe single patients
# One very ill patient, a typing error or a stuck probe is no change. With no usual value between,
# it takes this many series outside the range, or series far outside, or different values far out.
OUTSIDE_SERIES, FAR_SERIES, FAR_VALUES = 5, 3, 5
FEW_SERIES = 100  # among more, one series with a faulty probe is to be expected
_CHUNK = 1 << 20

Range = tuple[float, float]


@dataclass(frozen=True)
class Ranges:
    """Rounded quantiles, by variable name."""

    bounds: dict[str, Range] = field(default_factory=dict)

    @classmethod
    def of(cls, series: SeriesSet) -> "Ranges":
        bounds, owner = {}, series.owner
        for variable, rows in _by_variable(series.variable):
            low, high = np.quantile(series.value[rows], [TAIL, 1 - TAIL]).tolist()
            if high > low and np.count_nonzero(np.diff(owner[rows])) + 1 >= FEWEST_SERIES:
                digits = -math.floor(math.log10((high - low) / 5))
                step = 10.0**-digits
                outward = math.floor(low / step) * step, math.ceil(high / step) * step
                bounds[series.variables[variable]] = (
                    round(outward[0], digits),
                    round(outward[1], digits),
                )
        return cls(bounds)

    def to_json(self) -> dict[str, list[float]]:
        return {name: list(bound) for name, bound in self.bounds.items()}

    @classmethod
    def from_json(cls, stored: dict[str, list[float]] | None) -> "Ranges":
        return cls({name: (low, high) for name, (low, high) in (stored or {}).items()})

    def report(self, series: SeriesSet) -> None:
        """Give a notice for each variable that leaves its range."""
        watch = RangeWatch(self, series.variables, series, notify)
        for start in range(0, len(series.value), _CHUNK):
            for variable, rows in _by_variable(series.variable[start : start + _CHUNK]):
                low, high = watch.bounds[variable]
                value = series.value[start + rows]
                outside = (value < low) | (value > high)
                telling = outside | np.append(True, outside[:-1])  # the others end no run
                owners = series.offsets.searchsorted(start + rows[telling], "right") - 1
                for name, number in zip(series.ids[owners], value[telling].tolist(), strict=True):
                    watch.see(name, variable, number)


@dataclass
class _Run:
    """A variable's latest values, all outside its range."""

    series: set[str] = field(default_factory=set)
    far_series: set[str] = field(default_factory=set)
    far_values: set[float] = field(default_factory=set)

    def tells(self, among: int) -> bool:
        return (
            len(self.series) >= OUTSIDE_SERIES
            or len(self.far_series) >= FAR_SERIES
            or (len(self.far_values) >= FAR_VALUES and among <= FEW_SERIES)
        )


class RangeWatch:
    """Follows values as they come, and reports each variable once."""

    def __init__(
        self,
        ranges: Ranges,
        variables: Sequence[str],
        population: Sized,
        report: Callable[[str], None],
    ) -> None:
        self._variables, self._population, self._report = variables, population, report
        self.bounds = [ranges.bounds.get(name, (-math.inf, math.inf)) for name in variables]
        self.reported: list[int] = []
        self._runs: dict[int, _Run] = {}

    def see(self, series_id: str, variable: int, value: float) -> None:
        low, high = self.bounds[variable]
        if low <= value <= high:
            if self._runs:
                self._runs.pop(variable, None)
            return
        if variable in self.reported:
            return
        run = self._runs.setdefault(variable, _Run())
        run.series.add(series_id)
        if max(low - value, value - high) > 3 * (high - low) or 0 < value < low / 3:
            run.far_series.add(series_id)
            run.far_values.add(value)
        if run.tells(len(self._population)):
            del self._runs[variable]
            self.reported.append(variable)
            self._report(
                f"{quoted(self._variables[variable])} has left its training range ({low:g} to "
                f"{high:g}), with values such as {value:g} in series {quoted(series_id)}; check "
                "its unit, and fit again if the change is real"
            )


def _by_variable(variable: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each variable that occurs, with its positions in order."""
    order = np.argsort(variable.astype(np.int16), kind="stable")  # a radix sort, for 16 bits
    for index, rows in enumerate(np.split(order, np.cumsum(np.bincount(variable))[:-1])):
        if len(rows):
            yield index, rows
