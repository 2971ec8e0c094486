"""The metrics of stored predictions, at the data set's natural prevalence."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd

from contime.evaluation.scores import METRICS, score, weighted_mean
from contime.study.analysis.tables import METRIC_KEY

MODEL_KEY = METRIC_KEY[:-1]
Columns: TypeAlias = pd.DataFrame | dict[str, np.ndarray]
# Each is reported where the predictions have the column that it names.
_OPTIONAL = {
    "halt_time": "halt_time",
    "decisions": "decisions",
    "auroc_final": "final_0",
    "f1_tuned": "predicted_f1",
    "auroc_hard": "predicted",
}


def probabilities(rows: Columns, prefix: str = "p") -> np.ndarray:
    """[rows, classes] from the columns p_0, p_1, …"""
    classes = sum(f"{prefix}_{c}" in rows for c in range(len(rows.keys())))
    return np.column_stack([np.asarray(rows[f"{prefix}_{c}"], np.float64) for c in range(classes)])


def resampled(metric: str, rows: Columns, counts: np.ndarray) -> np.ndarray:
    """[resamples] a metric of one model's rows, under each column of counts [rows, resamples].

    Accuracy, balanced accuracy and F1 score one label: `predicted`, or else the likeliest class.
    `f1_tuned` scores the label at the threshold that was best for F1 on validation data.
    `auroc_hard` ranks by the likeliest class alone, as a script that passes labels would.
    `auroc_final` is that of a halting model that is made to wait for the end of the timeline.
    """
    # Whole counts add up exactly in single precision; fractional weights need double.
    weighted = "weight" in rows and (rows["weight"] != 1).any()
    weights = counts * np.asarray(rows["weight"], np.float64)[:, None] if weighted else counts
    if metric in ("halt_time", "decisions"):
        return weighted_mean(np.asarray(rows[metric]), weights)
    probability, predicted = probabilities(rows), rows.get("predicted")
    if metric == "auroc_final":
        metric, probability = "auroc", probabilities(rows, "final")
    elif metric == "f1_tuned":
        metric, predicted = "f1", rows["predicted_f1"]
    elif metric == "auroc_hard":
        metric, probability = "auroc", np.eye(probability.shape[1])[probability.argmax(axis=1)]
    return score(metric, np.asarray(rows["label"]), probability, weights, predicted)


def observed(rows: pd.DataFrame) -> dict[str, float]:
    """Every metric that one model's rows define, by its name in metrics.csv."""
    names = [*METRICS, *(name for name, column in _OPTIONAL.items() if column in rows)]
    # pandas takes longer to find a column than a metric takes to use it.
    columns = {name: column.to_numpy() for name, column in rows.items() if column.dtype != "str"}
    values = {name: float(resampled(name, columns, np.ones((len(rows), 1)))[0]) for name in names}
    return {name: value for name, value in values.items() if np.isfinite(value)}


def models(predictions: pd.DataFrame) -> Iterator[tuple[tuple, pd.DataFrame]]:
    """Each model's MODEL_KEY and its rows, less the columns that only other models fill."""
    if predictions.empty:
        return
    table = predictions.drop(columns=MODEL_KEY).dropna(axis="columns", how="all")
    ragged = table.isna().any(axis=None)
    for key, rows in table.groupby([predictions[column] for column in MODEL_KEY], dropna=False):
        yield key, rows.dropna(axis="columns", how="all") if ragged else rows
