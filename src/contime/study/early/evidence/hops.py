"""What tuning found about the hop mean's first value, on validation data."""

from collections.abc import Iterator

import pandas as pd

from contime.study.context import Run
from contime.study.early.evidence.metrics import Row
from contime.study.early.paper import METHOD

_MEASURED = ["validation_loss", "validation_halt_time", "validation_accuracy"]


def hop_rows(runs: list[Run]) -> Iterator[Row]:
    """Per data set and first hop: the splits that chose it, and its best tuned model's means."""
    table = pd.DataFrame(
        {"dataset": run.dataset, "split": run.split, "stage": run.stage} | run.params | run.metrics
        for run in runs
        if (run.method, run.variant) == (METHOD, "main") and not run.failure
    )
    if "first_hop" not in table:
        return
    chosen = table[table["stage"] == "sweep"].drop_duplicates(["dataset", "split"])
    tuned = table[table["stage"] == "tune"].sort_values("validation_loss")
    best = tuned.drop_duplicates(["dataset", "first_hop", "split"])
    for (dataset, first_hop), models in best.groupby(["dataset", "first_hop"]):
        choices = chosen.loc[chosen["dataset"] == dataset, "first_hop"]
        yield {
            "dataset": dataset,
            "first_hop": first_hop,
            "chosen": (choices == first_hop).sum(),
            "splits": len(choices),
            **models[_MEASURED].mean(),
        }
