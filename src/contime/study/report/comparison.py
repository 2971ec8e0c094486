"""List the metrics and claims that moved between the snapshot and a fresh run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from contime.study.analysis.tables import METRIC_KEY
from contime.study.report.frames import claim_value
from contime.study.report.results_folder import ResultsFolder

_KEY = [column for column in METRIC_KEY if column not in ("split", "seed")]
_ROUNDING = 1e-5  # the tables keep six figures


@dataclass(frozen=True)
class Comparison:
    """What differs between a fresh run and the snapshot."""

    metrics: pd.DataFrame  # those whose mean left the snapshot's interval, furthest first
    claims: pd.DataFrame  # those whose verdict changed, or whose value left its interval
    unmatched: pd.DataFrame  # dataset, method, only_in, metrics
    compared: int

    @property
    def agrees(self) -> bool:
        """A run that lacks some of the snapshot's metrics has not reproduced it."""
        lacking = (self.unmatched["only_in"] == "snapshot").any()
        return self.metrics.empty and self.claims.empty and not lacking


def compare(fresh: ResultsFolder, snapshot: ResultsFolder) -> Comparison:
    new = _means(fresh.metrics)[[*_KEY, "value"]].rename(columns={"value": "fresh"})
    old = _means(snapshot.metrics).rename(columns={"value": "snapshot"})
    joined = old.merge(new, on=_KEY, how="outer", indicator="only_in")
    both = joined[joined["only_in"] == "both"].drop(columns="only_in")
    beyond = np.maximum(both["low"] - both["fresh"], both["fresh"] - both["high"])
    moved = both.loc[beyond[beyond > _ROUNDING].sort_values(ascending=False).index]
    sides = joined["only_in"].astype(str).map({"left_only": "snapshot", "right_only": "fresh run"})
    unmatched = joined.assign(only_in=sides).groupby(["dataset", "method", "only_in"]).size()
    return Comparison(
        moved, _claims(fresh, snapshot), unmatched.reset_index(name="metrics"), len(both)
    )


def _means(metrics: pd.DataFrame) -> pd.DataFrame:
    """Average over splits, with the bootstrap interval or else a t interval between them."""
    numbers = ["knob", "value", "mean_low", "mean_high"]
    metrics = metrics.reindex(columns=[*METRIC_KEY, *numbers[1:]]).dropna(subset="value")
    metrics = metrics.astype(dict.fromkeys(_KEY, str) | dict.fromkeys(numbers, float))
    by_split = metrics.groupby([*_KEY, "split"], dropna=False).mean(numeric_only=True)
    means = by_split.groupby(_KEY, dropna=False).agg(
        value=("value", "mean"),
        error=("value", "sem"),
        splits=("value", "count"),
        low=("mean_low", "first"),
        high=("mean_high", "first"),
    )
    margin = (stdtrit(means.pop("splits") - 1, 0.975) * means.pop("error")).fillna(0)
    limits = {"low": means["value"] - margin, "high": means["value"] + margin}
    return means.fillna(limits).reset_index()


def _claims(fresh: ResultsFolder, snapshot: ResultsFolder) -> pd.DataFrame:
    ids = snapshot.claims.index.union(fresh.claims.index, sort=False)
    old, new = (run.claims.reindex(ids).fillna({"verdict": "absent"}) for run in (snapshot, fresh))
    left = (new["ours"] < old["low"] - _ROUNDING) | (new["ours"] > old["high"] + _ROUNDING)
    before, after = (run["verdict"] + ", " + run.apply(claim_value, axis=1) for run in (old, new))
    table = pd.DataFrame({"id": ids, "snapshot": before, "fresh": after})
    return table[left | (old["verdict"] != new["verdict"])]
