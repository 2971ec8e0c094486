"""Write a run's headline scores as JSON files, which `dvc metrics show` puts in one table."""

import json
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from contime.atomic import write_text

CLASSIFIERS = ("neural-ode", "logistic-regression")  # the paper's model and its plainest baseline


def write_scores(results: Path, datasets: Collection[str], out: Path) -> None:
    """Write DATASET.json with each halting method's area, or the classifiers' mean accuracy."""
    names = {"dataset": str, "method": str}
    areas = pd.read_csv(results / "leaderboard.csv", dtype=names).query("metric == 'area'")
    metrics = pd.read_csv(results / "metrics.csv", dtype=names)
    accuracies = metrics[metrics["method"].isin(CLASSIFIERS) & (metrics["metric"] == "accuracy")]
    out.mkdir(parents=True, exist_ok=True)
    for metric, rows in ("area", areas), ("accuracy", accuracies):
        shown = rows[(rows["variant"] == "main") & rows["dataset"].isin(datasets)]
        for dataset, own in shown.dropna(subset="value").groupby("dataset"):
            scores = own.groupby("method")["value"].mean().round(4).to_dict()
            write_text(out / f"{dataset}.json", json.dumps({metric: scores}, indent=1) + "\n")
