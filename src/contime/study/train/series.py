"""One split of a data set of series, and decisions on it as rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from contime.data.series import SeriesSet
from contime.data.store import load
from contime.early.contract import Decisions, Task
from contime.study.splits import split
from contime.study.train.context import Context, Product, Run


class SeriesSplit:
    """The split that the job's `dataset`, `split` and `seed` name.

    A further data set of the job, such as PhysioNet's set B, joins its test series.
    """

    def __init__(self, context: Context) -> None:
        self.params = params = context.params
        dataset = load(params["dataset"], context.data)
        parts, series = split(dataset, params["split"], params["seed"]), dataset.series
        labels, units = dataset.labels, dataset.units[["id", "group", "label"]]
        self.task = Task(
            series.take(parts.train),
            labels[parts.train],
            series.take(parts.validation),
            labels[parts.validation],
            len(dataset.classes),
            dataset.horizon,
            params["seed"] + params["split"],
            context.device,
            units["group"].to_numpy()[parts.train],
        )
        self.test = series.take(parts.test)
        self.validation_units = units.iloc[parts.validation]
        self.test_units = units.iloc[parts.test].assign(fresh=False)
        for fresh in (load(name, context.data) for name in context.datasets[1:]):
            self.test = SeriesSet.join([self.test, fresh.series])
            self.test_units = pd.concat([self.test_units, fresh.units[[*units]].assign(fresh=True)])

    def run(self, params: dict[str, Any], **fields: Any) -> Run:
        """The record of one of the job's models, unless `fields` say otherwise."""
        own = {name: self.params[name] for name in ("dataset", "method", "variant", "split")}
        return replace(Run(**own, stage="sweep", seed=self.task.seed, params=params), **fields)

    def product(self, run: Run, validation: Decisions, test: Decisions | None = None) -> Product:
        rows = {"validation": self.rows(run, self.validation_units, validation)}
        if test is not None:
            rows["predictions"] = self.rows(run, self.test_units, test)
        return Product(run, rows)

    def rows(self, run: Run, units: pd.DataFrame, decisions: Decisions) -> pd.DataFrame:
        return pd.DataFrame(
            {name: getattr(run, name) for name in ("dataset", "method", "variant", "split")}
            | {"seed": run.replicate, "knob": float(run.params.get("knob", np.nan))}
            | {name: column.array for name, column in units.items()}
            | {"halt_time": decisions.halt_time / self.task.horizon}
            | {f"p_{c}": column for c, column in enumerate(decisions.probability.T)}
        )
