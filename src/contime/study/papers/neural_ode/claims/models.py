"""Look up the models behind a claim: which data they used, and how they were trained."""

from typing import Any

import pandas as pd
from scipy import stats

from contime.study.analysis.claims import Finding, Part
from contime.study.analysis.results import Key, Results
from contime.study.analysis.tables import where
from contime.study.analysis.verdicts import Bounded
from contime.study.names import counted, method_name, metric_word
from contime.study.papers.neural_ode.published import ODE
from contime.study.papers.neural_ode.roles import Roles
from contime.study.papers.neural_ode.tables.training import training


def roles(results: Results) -> Roles:
    return Roles(results.datasets, results.config["data"])


def ode_on(results: Results, task: str) -> Key:
    """The paper's model on a clinical task."""
    return Key(roles(results).clinical(task), ODE)


def trained(results: Results, key: Key) -> pd.Series:
    """The model's row in the table of training."""
    if len(rows := where(training(results), **key._asdict())):
        return rows.iloc[0]
    raise results.absent(f"{method_name(key.method)} ({key.variant})", key.dataset)


def finding(results: Results, key: Key, parts: list[Part], evidence: str, **more: Any) -> Finding:
    """A finding on the data behind a model, with a subsample marked."""
    data = "subsample" if trained(results, key).subsampled else ""
    return Finding(parts, evidence, [key.dataset], data, **more)


def trained_enough(results: Results, key: Key, metric: str) -> str:
    """Evidence on undertraining: the end of the validation curve, and a longer run."""
    row = trained(results, key)
    text = (
        f"The last third of training added {row.late_gain:.4f} to the "
        f"{method_name(key.method)}'s best validation score"
    )
    if (longer := key._replace(variant="longer")) in results:
        long_row, gap = trained(results, longer), results.gap(longer, key, metric)
        text += (
            f"; on {counted(int(long_row.splits), 'split')}, {long_row.epochs:.0f} epochs in "
            f"place of {row.epochs:.0f} move its test {metric_word(metric)} by "
            f"{gap.text(4, signed=True)}"
        )
    return text + "."


def over_seeds(values: pd.Series) -> Bounded:
    """The mean of one value per trained model, with Student's interval."""
    if len(values) < 2:
        return Bounded(values.mean())
    half = stats.t.ppf(0.975, len(values) - 1) * values.sem()
    return Bounded(values.mean(), values.mean() - half, values.mean() + half)
