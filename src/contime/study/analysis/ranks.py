"""Rank methods over several data sets, with Nemenyi's critical difference (Demšar 2006)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from contime.evaluation.bootstrap import LEVEL
from contime.study.names import metric_name


@dataclass(frozen=True, eq=False)
class Ranking:
    """The methods' mean ranks in one metric."""

    title: str
    ranks: pd.Series  # by method and variant, best first; the best possible is 1
    datasets: int

    @cached_property
    def critical_difference(self) -> float:
        """Two mean ranks differ at the usual level if they lie further apart than this."""
        from scipy.stats import studentized_range  # takes half a second to import

        count = len(self.ranks)
        q = studentized_range.ppf(LEVEL, count, np.inf) / np.sqrt(2)
        return float(q * np.sqrt(count * (count + 1) / (6 * self.datasets)))

    def ties(self) -> list[tuple[int, int]]:
        """List the longest runs of methods that are not shown to differ, as first and last."""
        ranks = self.ranks.to_numpy()
        lasts = np.searchsorted(ranks, ranks + self.critical_difference, "right") - 1
        firsts = np.unique(lasts, return_index=True)[1]
        return [(int(first), int(lasts[first])) for first in firsts if lasts[first] > first]


def rankings(leaderboard: pd.DataFrame) -> list[Ranking]:
    """Rank by lead the methods that three quarters of the data sets have, where all are present."""
    found = []
    # A series that was normalised whole shows its future in its start, so such sets rank apart.
    groups = leaderboard.groupby(["metric", "normalised"], sort=False) if len(leaderboard) else ()
    for (metric, normalised), rows in groups:
        leads = rows.pivot(index="dataset", columns=["method", "variant"], values="lead")
        leads = leads.loc[:, leads.notna().mean() >= 0.75].dropna()
        if min(leads.shape) > 1:
            ranks = leads.round(9).rank(axis="columns", ascending=False).mean()
            title = metric_name(metric) + ", on normalised sets" * normalised
            found.append(Ranking(title, ranks.sort_values(kind="stable"), len(leads)))
    return found
