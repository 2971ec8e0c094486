"""Paired bootstrap intervals that resample test units, splits and training seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from contime.evaluation.scores import defined_mean, weighted_mean

FEWEST_UNITS = 5  # a bootstrap of fewer independent units cannot see its own error
LEVEL = 0.95
TOLERANCE = 1e-9  # a bound this near to a value is that value, but for rounding
MOST_UNDEFINED = 0.1  # the share of resamples that may leave a statistic undefined


@dataclass(frozen=True, eq=False)
class Estimate:
    """A statistic with its bootstrap draws. Two from one `Bootstrap` subtract pairwise."""

    draws: np.ndarray  # [1 + resamples]; the first is the test data as observed
    splits: np.ndarray  # [splits] the observed value in each split
    units: int  # the independent units behind it
    limits: tuple[float, float] = (-np.inf, np.inf)  # what the statistic can be
    level: float = LEVEL

    @property
    def value(self) -> float:
        return float(self.draws[0])

    @property
    def spread(self) -> float:
        """The standard deviation between splits."""
        return float(pd.Series(self.splits, dtype=float).std())

    @cached_property
    def interval(self) -> tuple[float, float]:
        """A percentile interval, or NaNs where the data cannot support one.

        The percentiles are widened as Student's t widens the normal, since plain ones are too
        narrow with few units (Hesterberg's expanded percentile interval).
        """
        draws = self.draws[1:][np.isfinite(self.draws[1:])]
        defined = len(draws) > (1 - MOST_UNDEFINED) * (len(self.draws) - 1)
        if self.units < FEWEST_UNITS or not defined or not np.isfinite(self.value):
            return np.nan, np.nan
        student = stdtrit(self.units - 1, (1 - self.level) / 2)
        tail = ndtr(np.sqrt(self.units / (self.units - 1)) * student)
        # NumPy's default would cut a far tail one draw short.
        low, high = np.quantile(draws, [tail, 1 - tail], method="weibull")
        low, high = self._widened(low, high, draws.var(), -student)
        if high - low < TOLERANCE:
            # No unit disagreed, which by the rule of three still leaves room for 3 in n that do.
            low, high = low - 3 / self.units, high + 3 / self.units
        # Resampling biases a maximum upwards, which could leave the value outside its interval.
        low, high = min(low, self.value), max(high, self.value)
        low, high = (0.0 if abs(end) <= TOLERANCE else float(end) for end in (low, high))
        return max(low, self.limits[0]), min(high, self.limits[1])

    def _widened(self, low: float, high: float, variance: float, t: float) -> tuple[float, float]:
        """Widen an interval for the variance that only a few splits show (Satterthwaite)."""
        splits = self.splits[np.isfinite(self.splits)]
        if len(splits) < 2 or variance < TOLERANCE**2:
            return low, high
        luck = min(splits.var(ddof=1) / len(splits), variance)
        share = luck / variance
        freedom = 1 / (share**2 / (len(splits) - 1) + (1 - share) ** 2 / (self.units - 1))
        wider = max(t, -stdtrit(freedom, (1 - self.level) / 2))
        # A resample of so few splits has no tails, so their own t interval is the least.
        below, above = np.maximum([self.value - low, high - self.value], t * np.sqrt(luck))
        return self.value - below * wider / t, self.value + above * wider / t

    @property
    def low(self) -> float:
        return self.interval[0]

    @property
    def high(self) -> float:
        return self.interval[1]

    def __sub__(self, other: "Estimate | float") -> "Estimate":
        if not isinstance(other, Estimate):
            other = replace(self, draws=np.array(other), splits=np.full_like(self.splits, other))
        shared = min(len(self.splits), len(other.splits))  # two data sets may differ in splits
        splits = self.splits[:shared] - other.splits[:shared]
        units = min(self.units, other.units)
        return Estimate(self.draws - other.draws, splits, units)

    def columns(self) -> dict[str, float]:
        """Give the value, its interval and its spread as part of a table's row."""
        low, high = self.interval
        return {"value": self.value, "low": low, "high": high, "spread": self.spread}

    def text(self, digits: int = 3, signed: bool = False) -> str:
        return interval_text(self.value, *self.interval, digits=digits, signed=signed)


def interval_text(
    value: float, low: float, high: float, digits: int = 3, signed: bool = False
) -> str:
    """Write a value with its interval, such as `0.821 [0.803, 0.838]`."""
    if pd.isna(value):
        return "–"

    def number(x: float) -> str:
        x = 0.0 if abs(x) <= TOLERANCE else x
        # Which side of zero a bound lies on can decide a claim, so it gets the digits to show it.
        shown = next((d for d in range(digits, digits + 3) if round(x, d)), digits)
        return f"{x:{'+' if signed else ''}.{shown}f}".replace("-", "−")

    bounds = "" if pd.isna(low) or pd.isna(high) else f" [{number(low)}, {number(high)}]"
    return number(value) + bounds


class Bootstrap:
    """One set of resamples of a data set's test units, shared by every model that is compared.

    `units` has one row per split and test row: `split`, `id`, `group` and `label`. Whole groups
    are drawn. Splits with disjoint groups are resampled apart; splits that share groups get the
    same resample, so that scoring one test set five times does not narrow the interval.
    The splits and the seeds within each are drawn too, so that an interval covers the luck of
    training.
    With `by_class`, the independent units are counted in the class that has fewest.
    """

    def __init__(
        self, units: pd.DataFrame, resamples: int, seed: int, by_class: bool = True
    ) -> None:
        units = units.drop_duplicates(["split", "id"]).sort_values(["split", "id"])
        units = units.assign(group=pd.factorize(units["group"], sort=True)[0])
        self.resamples, self._seed = resamples, seed
        self.splits: list[int] = [int(split) for split in units["split"].unique()]
        per_class = units.groupby("label")["group"].nunique()
        count = units["group"].nunique()
        self.units = int(per_class.min() if by_class else count)
        self._rows = {
            split: rows.set_index("id")["group"] for split, rows in units.groupby("split")
        }

        shared = (units.groupby("group")["split"].nunique() > 1).any()
        strata = [units["group"]] if shared else list(self._rows.values())
        self._counts = np.ones((count, 1 + resamples), np.uint8)
        random = np.random.default_rng(seed)
        for stratum in strata:
            groups = np.unique(stratum)
            for column in range(1, 1 + resamples):
                drawn = random.integers(len(groups), size=len(groups))
                self._counts[groups, column] = np.bincount(drawn, minlength=len(groups))

    def weights(self, split: int, ids: Sequence[str] | np.ndarray | pd.Series) -> np.ndarray:
        """[rows, 1 + resamples]: how often each row is drawn. The first column is all ones."""
        return self._counts[self._rows[split].loc[ids].to_numpy()].astype(np.float32)

    def split_weights(self, splits: int, *stream: int) -> np.ndarray:
        """[splits, 1 + resamples]: each split's share of a mean. The first column is even.

        One split fewer is drawn than there are, which frees the variance of a mean of so few
        from its bias (Rao and Wu's rescaling). Another `stream` gives independent draws.
        """
        weights = np.ones((splits, 1 + self.resamples))
        if splits > 1:
            random = np.random.default_rng([self._seed, splits, *stream])
            weights[:, 1:] = random.multinomial(splits - 1, [1 / splits] * splits, self.resamples).T
        return weights / weights.sum(axis=0)

    def average(self, draws: np.ndarray, *stream: int) -> np.ndarray:
        """[…, 1 + resamples] the mean of draws [splits, …, 1 + resamples] where they are not NaN.

        Each resample of the units is moved by what a resample of the splits does to the mean.
        """
        if len(draws) == 1:
            return draws[0]
        observed = draws[..., 0]
        observed = observed[np.isfinite(observed).reshape(len(draws), -1).any(axis=1)]
        apart = np.nan_to_num(observed - defined_mean(observed))
        luck = np.moveaxis(apart, 0, -1) @ self.split_weights(len(observed), *stream)
        luck[..., 0] = 0  # as it is but for rounding
        return defined_mean(draws) + luck

    def over_seeds(self, draws: np.ndarray) -> np.ndarray:
        """[splits, …, 1 + resamples] the mean over seeds of [splits, seeds, …, 1 + resamples].

        Each split's seeds are resampled apart from the others', as `average` resamples splits.
        """
        return np.stack([self.average(seeds, 1 + split) for split, seeds in enumerate(draws)])

    def estimate(self, draws: np.ndarray) -> Estimate:
        """Average draws [splits, 1 + resamples]. A split whose draws are NaN is left out."""
        return Estimate(self.average(draws), draws[:, 0], self.units)

    def mean(self, rows: pd.DataFrame, column: str) -> Estimate:
        """The mean of a column of `rows`, which also has `split` and `id`."""
        means = [
            weighted_mean(part[column].to_numpy(), self.weights(split, part["id"]))
            for split, part in rows.groupby("split")
        ]
        return self.estimate(np.stack(means))
