"""Compute the built-in metrics, and a study's own, from stored predictions."""

from collections.abc import Sequence
from types import ModuleType
from typing import TypeAlias

import numpy as np
import pandas as pd

from contime import extensions
from contime.errors import InputError
from contime.evaluation.scores import METRICS, score, weighted_mean

Columns: TypeAlias = pd.DataFrame | dict[str, np.ndarray]
# Each is reported where the predictions have the column that it names.
_OPTIONAL = {
    "halt_time": "halt_time",
    "decisions": "decisions",
    "auroc_final": "final_0",
    "f1_tuned": "predicted_f1",
    "auroc_hard": "predicted",
}
_RESERVED = (*METRICS, *_OPTIONAL, "area")


def added_metric(name: str) -> ModuleType:
    """Import one of the study's own metrics from `metrics/`, and check that it is one."""
    module = extensions.load("metrics", name)
    if name in _RESERVED:
        raise InputError(f"{module.__file__}: a built-in metric has that name; rename the file")
    if not callable(getattr(module, "score", None)):
        raise InputError(
            f"{module.__file__}: needs a function `score(labels, probability, halt_time)`"
        )
    return module


def _added(metric: ModuleType, rows: Columns, counts: np.ndarray) -> np.ndarray:
    """[resamples] an added metric of the rows, each repeated as a column of `counts` says."""
    arrays = np.asarray(rows["label"]), probabilities(rows), np.asarray(rows["halt_time"])
    samples = (np.repeat(np.arange(len(count)), count) for count in counts.T.astype(int))
    scores = [metric.score(*(array[sample] for array in arrays)) for sample in samples]
    if np.asarray(scores[0]).dtype.kind not in "fiub" or np.ndim(scores[0]):
        raise InputError(f"{metric.__file__}: `score` must return one number, not {scores[0]!r}")
    return np.array(scores, float)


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
    if metric not in _RESERVED:
        return _added(added_metric(metric), rows, counts)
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


def observed(rows: pd.DataFrame, added: Sequence[str] = ()) -> dict[str, float]:
    """Compute every metric that one model's rows define, the `added` ones if the model halts."""
    names = [*METRICS, *(name for name, column in _OPTIONAL.items() if column in rows)]
    names += [name for name in added if "halt_time" in rows and added_metric(name)]
    # pandas takes longer to find a column than a metric takes to use it.
    columns = {name: column.to_numpy() for name, column in rows.items() if column.dtype != "str"}
    values = {name: float(resampled(name, columns, np.ones((len(rows), 1)))[0]) for name in names}
    return {name: value for name, value in values.items() if np.isfinite(value)}
