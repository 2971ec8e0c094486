"""The rules that turn an interval into a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, nan

from contime.evaluation.bootstrap import TOLERANCE, Estimate

HOLDS, FAILS, INCONCLUSIVE, NOT_RUN = "holds", "does not hold", "inconclusive", "not run"
VERDICTS = (HOLDS, FAILS, INCONCLUSIVE, NOT_RUN)
NEGLIGIBLE = 0.005  # a lead that is surely smaller than this is no lead


@dataclass(frozen=True)
class Bounded:
    """A value whose interval does not come from the bootstrap, or is NaN where it has none."""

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

    def verdict(self, measured: Estimate | Bounded) -> str:
        # Every comparison with NaN is false, so a missing interval decides nothing.
        low, high = measured.low, measured.high
        floor = self.least + (TOLERANCE if self.strict else -TOLERANCE)
        ceiling = self.most + TOLERANCE
        if low >= floor and high <= ceiling:
            return HOLDS
        short = high < max(floor, self.negligible - TOLERANCE)
        return FAILS if short or low > ceiling else INCONCLUSIVE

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
    """Combine the verdicts on a claim's parts: it fails if one does, and holds if all do."""
    found = set(verdicts) or {NOT_RUN}
    return next(verdict for verdict in (FAILS, NOT_RUN, INCONCLUSIVE, HOLDS) if verdict in found)
