"""Finding the variables whose values or rate of measurement differ most from training."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from contime.data.series import SeriesSet

FEWEST_SERIES = 10  # a summary of fewer would describe single patients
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

    @classmethod
    def of(cls, series: SeriesSet) -> Self:
        kept = {}
        for name, found in _summaries(series).items():
            if found.series >= FEWEST_SERIES:
                digits = 1 - math.floor(math.log10(found.deviation or abs(found.mean) or 1))
                rounded = round(found.mean, digits), round(found.deviation, digits)
                kept[name] = Summary(*rounded, float(f"{found.rate:.3g}"), found.series)
        return cls(kept, len(series))

    def to_json(self) -> dict:
        return {"variables": self.variables, "series": self.series}

    @classmethod
    def from_json(cls, stored: dict) -> Self:
        return cls({k: Summary(*v) for k, v in stored["variables"].items()}, stored["series"])

    def shifts(self, series: SeriesSet) -> tuple[Shift, ...]:
        """The largest differences of `series` from training, the largest first."""
        here = _summaries(series)
        found = [
            (size, Shift(name, description))
            for name, old in self.variables.items()
            for size, description in _differences(old, here.get(name), len(series) / self.series)
            if size >= 1
        ]
        return tuple(shift for _, shift in sorted(found, key=lambda pair: -pair[0])[:SHOWN])


def by_variable(variable: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each variable that occurs, with its positions in order."""
    order = np.argsort(variable.astype(np.int16), kind="stable")  # a radix sort, for 16 bits
    for index, rows in enumerate(np.split(order, np.cumsum(np.bincount(variable))[:-1])):
        if len(rows):
            yield index, rows


def _summaries(series: SeriesSet) -> dict[str, Summary]:
    found, owner, observed = {}, series.owner, float(series.end.sum()) or len(series)
    for index, rows in by_variable(series.variable):
        values = series.value[rows].clip(-1e150, 1e150)  # so that their squares are finite
        values = values.clip(*np.quantile(values, [0.01, 0.99]))
        found[series.variables[index]] = Summary(
            float(values.mean()),
            float(values.std()) if np.ptp(values) else 0.0,
            len(rows) / (len(series) if index in series.static else observed),
            int(np.count_nonzero(np.diff(owner[rows]))) + 1,
        )
    return found


def _differences(old: Summary, new: Summary | None, scale: float) -> Iterator[tuple[float, str]]:
    """Those that chance does not explain, each with its size in multiples of the least to tell.

    `scale` is the number of series here for each one in training.
    """
    if new is None:
        if old.series * scale >= STANDARD_ERRORS**2:
            yield math.inf, "never measured here"
        return
    factor, chance = (
        new.rate / old.rate,
        STANDARD_ERRORS * math.sqrt(1 / old.series + 1 / new.series),
    )
    if abs(math.log(factor)) > chance:
        size = abs(math.log(factor, LEAST_FACTOR))
        yield size, f"measured {float(f'{factor:.2g}'):g} times as often as in training"
    if old.deviation and (move := abs(new.mean - old.mean) / old.deviation) > chance:
        yield (
            move / LEAST_MOVE,
            f"mean {new.mean:.4g} against {old.mean:g} in training, "
            f"{move:.1f} standard deviations {'higher' if new.mean > old.mean else 'lower'}",
        )
