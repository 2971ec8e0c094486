"""The rules that turn an interval into a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, nan
from typing import Protocol

from contime.evaluation.bootstrap import TOLERANCE

HOLDS, FAILS, INCONCLUSIVE, NOT_RUN = "holds", "does not hold", "inconclusive", "not run"
VERDICTS = (HOLDS, FAILS, INCONCLUSIVE, NOT_RUN)
NEGLIGIBLE = 0.005  # a lead that is surely smaller than this is no lead


class Measured(Protocol):
    """A value with an interval, whose ends are NaN where there is none."""

    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


@dataclass(frozen=True)
class Bounded:
    """A `Measured` that does not come from the bootstrap."""

    value: float
    low: float = nan
    high: float = nan


@dataclass(frozen=True)
class Criterion:
    """The range in which a claim puts a quantity."""

    least: float = -inf
    most: float = inf
    strict: bool = False  # whether `least` itself lies outside
    negligible: float = -inf  # an interval that ends under this, and does not hold, fails

    def verdict(self, measured: Measured) -> str:
        # Every comparison with NaN is false, so a missing interval decides nothing.
        low, high = measured.low, measured.high
        floor, ceiling = (
            self.least + (TOLERANCE if self.strict else -TOLERANCE),
            self.most + TOLERANCE,
        )
        if low >= floor and high <= ceiling:
            return HOLDS
        short = high < max(floor, self.negligible - TOLERANCE)
        return FAILS if short or low > ceiling else INCONCLUSIVE

    def margin(self, value: float) -> float:
        """How far the value lies inside the range."""
        return min(value - self.least, self.most - value)

    def text(self) -> str:
        """Say the range in words, such as `above 0` or `−0.03 to 0.03`."""
        least, most = (f"{end:g}".replace("-", "−") for end in (self.least, self.most))
        if self.most == inf:
            return f"{'above' if self.strict else 'at least'} {least}"
        return f"at most {most}" if self.least == -inf else f"{least} to {most}"


UNBOUNDED = Criterion()
BEATS = Criterion(0, strict=True, negligible=NEGLIGIBLE)  # "A beats B", given A − B
POSITIVE = Criterion(0, strict=True)  # an ordering with no notion of a negligible lead


def within(margin: float, of: float = 0.0) -> Criterion:
    return Criterion(of - margin, of + margin)


def all_of(verdicts: Iterable[str]) -> str:
    """A claim of several parts: one failure refutes it, and it holds only if every part does."""
    found = set(verdicts) or {NOT_RUN}
    return next(verdict for verdict in (FAILS, NOT_RUN, INCONCLUSIVE, HOLDS) if verdict in found)
