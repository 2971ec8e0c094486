"""Summarising the training series, and finding the variables that differ most from them."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Self

import numpy as np

from contime.data.series import SeriesSet

FEWEST_SERIES = 10  # a summary of fewer would describe single patients
TAIL = 0.005  # the share of training values left out of range at either end
SHOWN = 5
# The least that is worth telling: of a mean in standard deviations, and of a rate as a factor.
LEAST_MOVE, LEAST_FACTOR = 0.25, 1.5
STANDARD_ERRORS = 3  # a smaller difference may be chance, among so many variables


@dataclass(frozen=True)
class Shift:
    """One way in which a variable differs from training."""

    variable: str
    description: str


class Summary(NamedTuple):
    """One variable in one sample. The mean and deviation hold the outer 1% at their quantiles."""

    mean: float
    deviation: float
    rate: float  # values per unit of observed time, or per series for an attribute
    series: int  # that have a value


@dataclass(frozen=True)
class Profile:
    """A rounded summary of each variable of the training series."""

    variables: dict[str, Summary] = field(default_factory=dict)
    series: int = 0
    ranges: dict[str, list[float]] = field(default_factory=dict)  # rounded outwards

    @classmethod
    def of(cls, series: SeriesSet) -> Self:
        kept, ranges = {}, {}
        for name, found, values in _summaries(series):
            if found.series < FEWEST_SERIES:
                continue
            digits = 1 - math.floor(math.log10(found.deviation or abs(found.mean) or 1))
            rounded = round(found.mean, digits), round(found.deviation, digits)
            kept[name] = Summary(*rounded, float(f"{found.rate:.3g}"), found.series)
            low, high = np.quantile(values, [TAIL, 1 - TAIL]).tolist()
            if high > low:
                scale = 10.0 ** (digits := -math.floor(math.log10((high - low) / 5)))
                ends = math.floor(low * scale), math.ceil(high * scale)
                ranges[name] = [round(end / scale, digits) for end in ends]
        return cls(kept, len(series), ranges)

    def to_json(self) -> dict:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict) -> Self:
        variables = {name: Summary(*summary) for name, summary in stored["variables"].items()}
        return cls(variables, stored["series"], stored["ranges"])

    def shifts(self, series: SeriesSet) -> tuple[Shift, ...]:
        """List the largest differences of `series` from training, the largest first."""
        here = {name: summary for name, summary, _ in _summaries(series)}
        found = [
            (size, Shift(name, description))
            for name, old in self.variables.items()
            for size, description in _differences(old, here.get(name), len(series) / self.series)
            if size >= 1
        ]
        return tuple(shift for _, shift in sorted(found, key=lambda pair: -pair[0])[:SHOWN])


def by_variable(variable: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each variable that occurs, with its positions in order."""
    order = np.argsort(variable.astype(np.int16), kind="stable")  # a radix sort, for 16 bits
    for index, rows in enumerate(np.split(order, np.cumsum(np.bincount(variable))[:-1])):
        if len(rows):
            yield index, rows


def _summaries(series: SeriesSet) -> Iterator[tuple[str, Summary, np.ndarray]]:
    """Yield each variable's name, summary and values."""
    # The longest are cut short, or one mistyped time would dilute every rate.
    ends = series.end.clip(max=np.quantile(series.end, 0.99, method="lower"))
    owner, observed = series.owner, float(ends.sum()) or len(series)
    for index, rows in by_variable(series.variable):
        values = series.value[rows].clip(-1e150, 1e150)  # so that their squares are finite
        inner = values.clip(*np.quantile(values, [0.01, 0.99]))
        deviation = float(inner.std()) if np.ptp(inner) else 0.0
        rate = len(rows) / (len(series) if index in series.static else observed)
        count = int(np.count_nonzero(np.diff(owner[rows]))) + 1
        yield series.variables[index], Summary(float(inner.mean()), deviation, rate, count), values


def _differences(old: Summary, new: Summary | None, scale: float) -> Iterator[tuple[float, str]]:
    """Describe the differences beyond chance, each with its size in multiples of the least to tell.

    `scale` is the number of series here for each one in training.
    """
    if new is None:
        if old.series * scale >= STANDARD_ERRORS**2:
            yield math.inf, "never measured here"
        return
    factor = new.rate / old.rate
    chance = STANDARD_ERRORS * math.sqrt(1 / old.series + 1 / new.series)
    if abs(math.log(factor)) > chance:
        size = abs(math.log(factor, LEAST_FACTOR))
        yield size, f"measured {float(f'{factor:.2g}'):g} times as often as in training"
    if old.deviation and (move := abs(new.mean - old.mean) / old.deviation) > chance:
        yield (
            move / LEAST_MOVE,
            f"mean {new.mean:.4g} against {old.mean:g} in training, "
            f"{move:.1f} standard deviations {'higher' if new.mean > old.mean else 'lower'}",
        )
