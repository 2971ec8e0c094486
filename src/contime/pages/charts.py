"""Axes and lines for the small SVG charts of a page, in percent of a chart's width and height."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

MOST_POINTS = 120  # of one line


@dataclass(frozen=True)
class Axis:
    """An axis from `low` to `high`."""

    low: float
    high: float

    def position(self, value: Any) -> Any:
        """Place a number or an array on the axis, in percent."""
        return 100 * (value - self.low) / (self.high - self.low or 1)

    @property
    def step(self) -> float:
        """The round distance between ticks that gives two to five of them."""
        least = (self.high - self.low) / 4 or 1
        power = 10.0 ** math.floor(math.log10(least))
        return next(m * power for m in (1, 2, 5, 10) if m * power >= least * (1 - 1e-9))

    @property
    def ticks(self) -> list[float]:
        """The multiples of `step` that lie on the axis."""
        first, last = math.ceil(self.low / self.step), math.floor(self.high / self.step + 1e-9)
        return [number * self.step for number in range(first, last + 1)]


def probability_axis(largest: float) -> Axis:
    """Make an axis from 0 to the first tick above `largest`, so that small risks fill the chart."""
    step = Axis(0, max(largest, 0.001)).step
    return Axis(0, min(1, step * (math.floor(largest / step) + 1)))


def polyline(x: np.ndarray, y: np.ndarray, steps: bool = False) -> str:
    """Write positions as an SVG line's points. With `steps`, each height holds until the next.

    A long line keeps the lowest and the highest point of each stretch, so no peak is lost.
    """
    if len(x) > MOST_POINTS:
        stretches = np.array_split(np.arange(len(x)), MOST_POINTS // 2)
        extremes = [part[pick(y[part])] for part in stretches for pick in (np.argmin, np.argmax)]
        kept = np.unique([0, *extremes, len(x) - 1])
        x, y = x[kept], y[kept]
    if steps:
        x, y = np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1]
    return " ".join(f"{a:.1f},{100 - b:.1f}" for a, b in zip(x.tolist(), y.tolist(), strict=True))
