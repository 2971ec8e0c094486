"""The job of a method that has none of its own: one fit per wanted earliness."""

import pandas as pd

from contime.early import methods
from contime.study.context import Context, Run
from contime.study.early.tasks import load_task, prediction_rows, run_metrics


def run(context: Context) -> list[Run]:
    task, test, labels = load_task(context)
    dataset, method, split = (context.params[key] for key in ("dataset", "method", "split"))
    runs, rows = [], []
    for knob in context.params["earliness"]:
        model = methods.get(method).fit(task, knob, lambda stage, fraction: None)
        decisions = model.decide(test)
        rows.append(
            prediction_rows(context, (method, "main", knob), test, labels, decisions, task.horizon)
        )
        metrics = run_metrics("test", labels, decisions, task.horizon)
        runs.append(
            Run(dataset, method, "main", split, "sweep", task.seed, {"knob": knob}, metrics)
        )
    pd.concat(rows).to_parquet(context.out / "predictions.parquet", index=False)
    return runs
