"""The rules that turn an interval into a verdict, and the row that records one claim."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from typing import Protocol

import numpy as np
import pandas as pd

HOLDS, FAILS, INCONCLUSIVE, NOT_RUN = "holds", "does not hold", "inconclusive", "not run"
VERDICTS = (HOLDS, FAILS, INCONCLUSIVE, NOT_RUN)
NEGLIGIBLE = 0.005  # a lead that is surely smaller than this is no lead


class Measured(Protocol):
    """A value with a 95% interval, whose ends are NaN where there is none."""

    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


@dataclass(frozen=True)
class Interval:
    """A `Measured` that does not come from the bootstrap."""

    value: float
    low: float = np.nan
    high: float = np.nan


def _verdict(holds: bool, fails: bool) -> str:
    # Every comparison with NaN is false, so a missing interval decides nothing.
    return HOLDS if holds else FAILS if fails else INCONCLUSIVE


def beats(difference: Measured) -> str:
    """A beats B, given A − B."""
    return _verdict(difference.low > 0, difference.high < NEGLIGIBLE)


def within(difference: Measured, margin: float) -> str:
    low, high = difference.low, difference.high
    return _verdict(-margin <= low and high <= margin, high < -margin or low > margin)


def at_least(measured: Measured, bound: float) -> str:
    """Also "within d, or above", as at_least(difference, −d)."""
    return _verdict(measured.low >= bound, measured.high < bound)


def above(measured: Measured, bound: float) -> str:
    """A strict ordering, which unlike `beats` has no notion of a negligible lead."""
    return _verdict(measured.low > bound, measured.high <= bound)


def at_most(measured: Measured, bound: float) -> str:
    return _verdict(measured.high <= bound, measured.low > bound)


def all_of(verdicts: Iterable[str]) -> str:
    """A claim of several parts: one failure refutes it, and it holds only if all do."""
    found = set(verdicts) or {NOT_RUN}
    return next(verdict for verdict in (FAILS, NOT_RUN, INCONCLUSIVE, HOLDS) if verdict in found)


@dataclass(frozen=True)
class Claim:
    """A row of claims.csv. Its text is plain, not Markdown."""

    id: str
    claim: str
    paper: str  # what the paper reports
    ours: float = np.nan  # of a claim with several parts, the part that decides it
    low: float = np.nan
    high: float = np.nan
    verdict: str = NOT_RUN
    data: str = ""  # in words, with any stand-in marked
    measure: str = ""  # what `ours` is, in a few words
    test: str = ""  # the rule, in one sentence
    evidence: str = ""  # the numbers behind the verdict, or why it was not run
    figure: str = ""  # the name of the report's figure or table that shows it
    ours_check: bool = False  # † implied by the paper, but not stated in it
    datasets: tuple[str, ...] = ()  # every data set that the row quotes

    def decided(self, verdict: str, measured: Measured, **text: str) -> "Claim":
        """This claim with its outcome; `text` sets data, measure, evidence and the like."""
        numbers = {"ours": measured.value, "low": measured.low, "high": measured.high}
        return replace(self, verdict=verdict, **numbers, **text)  # type: ignore[arg-type]

    def not_run(self, why: str) -> "Claim":
        return replace(self, verdict=NOT_RUN, evidence=why)


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    rows = [asdict(claim) | {"datasets": " ".join(claim.datasets)} for claim in claims]
    return pd.DataFrame(rows, columns=[field.name for field in fields(Claim)])
