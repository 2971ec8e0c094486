"""Summarise the probes' raw measurements of attractors, gradients and cost."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

AT_REST = 0.01  # spreads of the starting states per unit of time
RETURNED = 0.5  # of a nudge may be left
SAME_POINT = 0.1  # spreads
LARGEST = 1e300  # stands for a gradient that overflowed, and its inverse for one that vanished


def _attracted(states: pd.DataFrame) -> pd.Series:
    centre = states.groupby("label")[["x", "y"]].median()
    with np.errstate(invalid="ignore"):  # a class may lie at infinity
        offset = states[["x", "y"]].to_numpy() - centre.loc[states["label"]].to_numpy()
        apart = all(np.hypot(*(a - b)) > 2 * SAME_POINT for a, b in combinations(centre.values, 2))
    resting, returning = states["speed"] < AT_REST, states["nudge_left"] < RETURNED
    attracted = resting & returning & (np.hypot(*offset.T) < SAME_POINT) & apart
    return pd.Series(
        {
            "resting": resting.mean(),
            "returning": returning.mean(),
            "attracted": attracted.groupby(states["label"]).mean().min(),
        }
    )


def attractors(rest: pd.DataFrame) -> pd.DataFrame:
    """Per model, the shares of states that come to rest, undo a nudge, and reach an attractor.

    To reach an attractor is to do both at the class's own point. Its share is that of the class
    where this is rarest.
    """
    return rest.groupby(["dataset", "method", "split"]).apply(_attracted).reset_index()


def gradients(norms: pd.DataFrame) -> pd.DataFrame:
    """Per model: log10 of the gradient's norm over its norm as trained; the median over notes."""
    norms = norms.assign(log=np.log10(norms["norm"].clip(1 / LARGEST, LARGEST)))
    series = ["dataset", "field_rate", "grown", "split"]
    start = norms.sort_values("factor").groupby([*series, "row"])["log"].transform("first")
    table = norms.assign(change=norms["log"] - start).groupby([*series, "factor"])
    return table[["change", "log"]].median().reset_index()


def scaling(measured: pd.DataFrame) -> pd.DataFrame:
    """The median at each size, with its series' log–log slope and that slope's 95% interval."""
    series = ["quantity", "series"]
    # The cost of a field does not depend on the data, so any one data set's measurement will do.
    measured = measured[measured["dataset"] == measured["dataset"].iloc[0]]
    table = measured.groupby([*series, "size"])["value"].median().reset_index()
    slopes = table.groupby(series).apply(slope).reset_index()
    return table.merge(slopes, on=series)


def slope(points: pd.DataFrame) -> pd.Series:
    """Fit the log–log slope of `value` against `size`, with its 95% interval."""
    line = stats.linregress(np.log(points["size"]), np.log(points["value"]))
    half = stats.t.ppf(0.975, len(points) - 2) * np.nan_to_num(line.stderr)
    return pd.Series({"slope": line.slope, "low": line.slope - half, "high": line.slope + half})


def attention(measured: pd.DataFrame) -> pd.DataFrame:
    groups = measured.groupby(["dataset", "task", "tokens", "method"])
    return groups.agg(
        seconds=("seconds", "median"),
        fastest=("seconds", "min"),
        slowest=("seconds", "max"),
        megabytes=("megabytes", "max"),
    ).reset_index()


def neighbours(matches: pd.DataFrame) -> pd.DataFrame:
    """The nearest neighbour's balanced accuracy, pooled over splits."""
    key = ["dataset", "variant"]
    matches = matches.assign(right=matches["label"] == matches["predicted"])
    recall = matches.groupby([*key, "label"])["right"].mean().groupby(key).mean()
    return recall.rename("balanced_accuracy").reset_index()
