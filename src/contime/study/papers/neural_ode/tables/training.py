"""How the models were trained: rows, settings, cost, failures and learning curves."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from contime.study.analysis.results import KEY, Key, Results
from contime.study.analysis.tables import stack
from contime.study.papers.neural_ode.published import BERT_ROWS, FIRST_UPDATES, ODE
from contime.study.papers.neural_ode.roles import Roles
from contime.study.papers.neural_ode.tables.scores import undertrained

SETTINGS = ("ngrams", "width", "fine_tune")
# How each column sums up a model's splits.
SUMMARY = {
    **dict.fromkeys(("train_rows", "test_rows", "extent", "seconds"), "mean"),
    **dict.fromkeys(("epochs", "last_loss", "late_gain"), "mean"),
    **dict.fromkeys(("rows", "classes", "majority", "subsampled"), "first"),
    **dict.fromkeys(("grid_points", "failure", *SETTINGS), "first"),
    "dopri5_gap": "max",
}


def _chosen(record: dict[str, Any]) -> dict[str, Any]:
    return record["grid_points"][record["best"]]


def _late_gain(curve: list[float]) -> float:
    """What the last third of training added to the best validation score."""
    cut = 2 * len(curve) // 3
    return max(curve) - max(curve[:cut]) if cut else np.nan


def _row(record: dict[str, Any]) -> dict[str, Any]:
    counts = np.array(record["class_rows"])
    row = record | {
        "rows": counts.sum(),
        "classes": len(counts),
        "majority": counts.max() / counts.sum(),
        "subsampled": (record["subsample"] or np.inf) < counts.sum(),
    }
    if row.get("failure"):
        return row
    curves = _chosen(record)["curves"]
    return row | {
        **{name: record["chosen"].get(name) for name in SETTINGS},
        "extent": record["shape"][0],  # the words of a vocabulary, or the pixels of an image's side
        "grid_points": len(record["grid_points"]),
        "epochs": curves.get("epoch", [np.nan])[-1],
        "last_loss": curves.get("train_loss", [np.nan])[-1],
        "late_gain": _late_gain(curves["validation_score"]) if "epoch" in curves else np.nan,
        "dopri5_gap": _chosen(record)["facts"].get("dopri5_gap", np.nan),
    }


@lru_cache(maxsize=1)
def training(results: Results) -> pd.DataFrame:
    """One row per data set, method and variant."""
    if not results.fits:
        return pd.DataFrame()
    groups = pd.DataFrame(map(_row, results.fits), columns=[*KEY, *SUMMARY]).groupby(KEY)
    table = groups.agg(SUMMARY).assign(splits=groups.size(), failures=groups["failure"].count())
    table["undertrained"] = [undertrained(results, Key(*key)) for key in table.index]
    return table.reset_index()


def curves(results: Results) -> pd.DataFrame:
    """The learning curves of the long runs on which convergence is judged."""
    return stack(
        pd.DataFrame(_chosen(record)["curves"]).assign(
            dataset=record["dataset"], split=record["split"]
        )
        for record in results.fits
        if record["variant"] == "convergence" and not record.get("failure")
    )


def gradient_norms(results: Results) -> pd.DataFrame:
    """The norm of the field's gradient at each update of the runs behind N1.

    `growth` is the norm over its median in the run's first updates. A run that diverged has one
    row, of infinite growth.
    """
    dataset = Roles(results.datasets, results.config["data"]).notes
    runs: list[pd.DataFrame] = []
    for record in results.fits:
        key = Key(*(record[name] for name in KEY))
        if key not in (Key(dataset, ODE), Key(dataset, ODE, BERT_ROWS)) or too_few_rows(record):
            continue
        # A fit whose every grid point diverged has none on record.
        for point in record.get("grid_points", [{"facts": {}}]):
            norms = np.array(point["facts"].get("gradient_norms", [np.inf]))
            start = np.median(norms[:FIRST_UPDATES])
            growth = norms / start if 0 < start < np.inf else np.inf
            run = key.row() | {"split": record["split"], "run": len(runs)}
            updates = {"update": np.arange(len(norms)) + 1, "growth": growth}
            runs.append(pd.DataFrame(run | updates).fillna({"growth": np.inf}))
    return stack(runs)


def too_few_rows(record: Any) -> bool:
    """Whether a fit failed for want of data, and not because it diverged."""
    return "too few rows" in str(record.get("failure"))
