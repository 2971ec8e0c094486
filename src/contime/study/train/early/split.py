"""Load one split of a data set of series, and turn a model's decisions on it into table rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from contime.data.dataset import Dataset
from contime.data.series import SeriesSet
from contime.data.store import load
from contime.early.contract import Decisions, EarlyModel, Task
from contime.errors import InputError
from contime.study.splits import split
from contime.study.train.context import Context, Product, Run
from contime.study.train.early.causality import TIME_TOLERANCE, check_causal

SEED_STRIDE = 100  # between a sweep's seeds; it exceeds the number of splits, so none is shared


class SeriesSplit:
    """The split that the job's `dataset`, `split` and `seed` name.

    A further data set of the job, such as PhysioNet's set B, joins its test series. A data set
    that spares no series for validation is validated on its training series. With `same_grid`,
    observations and halts move to the ends of their `steps`, as they do for the networks.
    """

    def __init__(self, context: Context) -> None:
        self.params = params = context.params
        self.dataset = dataset = load(params["dataset"], context.data)
        parts, series = split(dataset, params["split"], params["seed"]), self._series(dataset)
        validation = parts.validation if len(parts.validation) else parts.train
        labels, units = dataset.labels, dataset.units[["id", "group", "label"]]
        self.task = Task(
            series.take(parts.train),
            labels[parts.train],
            series.take(validation),
            labels[validation],
            len(dataset.classes),
            dataset.horizon,
            self.seed(0),
            params.get("device") or context.device,
            units["group"].to_numpy()[parts.train],
            encoder=params.get("encoder"),
        )
        self.test = series.take(parts.test)
        self.validation_units = units.iloc[validation]
        self.test_units = units.iloc[parts.test].assign(fresh=False)
        for fresh in (load(name, context.data) for name in context.datasets[1:]):
            self.test = SeriesSet.join([self.test, self._series(fresh)])
            self.test_units = pd.concat([self.test_units, fresh.units[[*units]].assign(fresh=True)])
        self._sampler = np.random.default_rng(self.task.seed)

    def seed(self, replicate: int) -> int:
        """Return the seed of this split's models in one replicate of a sweep."""
        return int(self.params["seed"] + self.params["split"] + SEED_STRIDE * replicate)

    def run(self, params: dict[str, Any], replicate: int = 0, **fields: Any) -> Run:
        """Make the record of one of the job's models. `fields` replace the job's own."""
        own: dict[str, Any] = {"stage": "sweep", "seed": self.seed(replicate)}
        own |= {name: self.params[name] for name in ("dataset", "method", "variant", "split")}
        return Run(**own | fields, params=params, replicate=replicate)

    def mean_halt(self, decisions: Decisions) -> float:
        """Return the mean halt time as a fraction of the timeline."""
        return float(decisions.halt_time.mean() / self.task.horizon)

    def validated(self, run: Run, validation: Decisions) -> Product:
        """Record a candidate of a tuning grid, which never sees the test series."""
        rows = self._rows(run, self.validation_units, self.task.validation, validation)
        return Product(run, {"validation": rows})

    def tested(
        self, run: Run, model: EarlyModel, made: Sequence[Decisions], final: Any = None
    ) -> Product:
        """Record a point of a curve, once it is shown that the model did not look ahead.

        `made` holds its decisions on the validation and the test series.
        `final` [series, classes] is what its classifier would answer at the end of each series.
        """
        name = f"{run.method} ({run.variant}) at knob {run.params['knob']:g} on {run.dataset}"
        validation, test = made
        predictions = self._rows(run, self.test_units, self.test, test)
        check_causal(name, model.decide, self.test, test, self.task.horizon, self._sampler)
        if final is not None:
            predictions = predictions.assign(**{f"final_{c}": p for c, p in enumerate(final.T)})
        rows = self.validated(run, validation).rows | {"predictions": predictions}
        return Product(run, rows, model=model)

    def _series(self, dataset: Dataset) -> SeriesSet:
        series = dataset.series
        if not self.params.get("same_grid"):
            return series
        time = self._on_grid(series.time, series.end[series.owner])
        parts = series.owner, time, series.variable, series.value
        return SeriesSet.build(series.ids, *parts, series.variables, series.end, series.static)

    def _on_grid(self, time: np.ndarray, end: np.ndarray) -> np.ndarray:
        if not self.params.get("same_grid"):
            return time
        steps = self.params["steps"]
        step = np.ceil((time / self.dataset.horizon * steps).round(9)).clip(1)
        return np.minimum(step / steps * self.dataset.horizon, end)

    def _rows(
        self, run: Run, units: pd.DataFrame, series: SeriesSet, made: Decisions
    ) -> pd.DataFrame:
        shape = len(series), self.task.classes
        if made.probability.shape != shape or (abs(made.probability.sum(axis=1) - 1) > 0.01).any():
            raise InputError(f"{run.method}: probabilities must be [series, classes] and sum to 1")
        latest = np.maximum(series.end, self.task.horizon) * (1 + TIME_TOLERANCE)
        if ((made.halt_time < 0) | (made.halt_time > latest)).any():
            raise InputError(f"{run.method}: halt times must lie from 0 to {self.task.horizon:g}")
        columns = {name: getattr(run, name) for name in ("dataset", "method", "variant", "split")}
        columns |= {"seed": run.replicate, "knob": float(run.params.get("knob", np.nan))}
        columns |= {name: column.array for name, column in units.items()}
        columns["halt_time"] = self._on_grid(made.halt_time, series.end) / self.task.horizon
        columns |= {f"p_{c}": column for c, column in enumerate(made.probability.T)}
        if made.decisions is not None:
            columns["decisions"] = made.decisions
        return pd.DataFrame(columns)
