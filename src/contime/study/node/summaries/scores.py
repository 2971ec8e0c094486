"""Every model's scores, and the paired differences that the report quotes."""

import numpy as np
import pandas as pd

from contime.study.node.estimates import Estimates, Key
from contime.study.node.metrics import METRICS

LINEAR, ODE, OURS = "logistic-regression", "neural-ode", "latent-ode"


def metrics(estimates: Estimates) -> pd.DataFrame:
    """The rows of metrics.csv."""
    rows = []
    for key in estimates.keys:
        for metric in METRICS:
            low, high = estimates.score(key, metric).interval
            shared = key._asdict() | {"knob": np.nan, "metric": metric}
            rows += [
                shared | {"split": split, "value": value, "mean_low": low, "mean_high": high}
                for split, value in estimates.per_split(key, metric).items()
                if np.isfinite(value)
            ]
    return pd.DataFrame(rows)


def scores(estimates: Estimates) -> pd.DataFrame:
    return pd.DataFrame(
        key._asdict() | {"metric": metric} | estimates.score(key, metric).columns()
        for key in estimates.keys
        for metric in METRICS
    )


def gaps(estimates: Estimates) -> pd.DataFrame:
    """Paired differences in AUROC: each model less the `other` that it is compared with."""
    rows = []
    for key in estimates.keys:
        others = {}
        if key.method == OURS and key.variant in ("main", "whole-visit", "subsample"):
            others = {name: key._replace(method=name) for name in (LINEAR, "lightgbm", ODE)}
        if key[1:] == (OURS, "main"):
            others["no-flow"] = key._replace(variant="no-flow")
        if key[1:] == (ODE, "main"):
            others["same-words"] = Key(key.dataset, LINEAR, "same-words")
        if key.variant == "longer":
            others["main"] = key._replace(variant="main")
        rows += [
            key._asdict() | {"other": name} | estimates.gap(key, other, "auroc").columns()
            for name, other in others.items()
            if other in estimates
        ]
    return pd.DataFrame(rows)
