"""The job that runs probes on a data set's saved models. Changing a probe retrains nothing."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from contime.data.store import load
from contime.node.contract import Matrix
from contime.node.model import Model
from contime.study.train.context import Context
from contime.study.train.fit import Fit
from contime.study.train.rows import inputs, rows


@dataclass(frozen=True)
class ModelSample:
    """A trained model and a random sample of its own test rows."""

    fit: Fit
    model: Model
    inputs: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    @property
    def key(self) -> dict[str, Any]:
        return {"method": self.fit.method, "variant": self.fit.variant, "split": self.fit.split}

    @property
    def x(self) -> Matrix:
        return self.model.features.transform(self.inputs)

    def first_of_each_class(self, count: int) -> np.ndarray:
        """Positions of examples to show. The sample's order is random, so none is picked by eye."""
        classes = np.unique(self.labels)
        return np.concatenate([np.flatnonzero(self.labels == c)[:count] for c in classes])


class SavedModels:
    """The data set and the trained models of one job of probes."""

    def __init__(self, context: Context) -> None:
        self.dataset = load(context.params["dataset"], context.data)
        self.sizes, self.seed = context.params["sizes"], context.params["seed"]
        self.files = []
        for folder in context.needs:
            for record in json.loads((folder / "fits.json").read_bytes()):
                fit = Fit.of(record)
                if fit.file in context.params["models"] and "failure" not in record:
                    self.files.append((fit, folder / fit.file))

    def load(
        self, wanted: list[tuple[str, str]], size: int, first_split: bool = False
    ) -> Iterator[ModelSample]:
        """Load the saved models among the wanted (method, variant) pairs, one at a time."""
        for fit, path in self.files:
            if (fit.method, fit.variant) not in wanted or (first_split and fit.split):
                continue
            rng = np.random.default_rng([self.seed, fit.split])
            test = rng.permutation(rows(self.dataset, fit).test)[:size]
            yield ModelSample(
                fit,
                Model.load(path, "cpu"),
                inputs(self.dataset, fit.variant, test),
                self.dataset.labels[test],
                self.dataset.units["group"].iloc[test].to_numpy(),
            )


def measure(context: Context) -> None:
    saved = SavedModels(context)
    for name in context.params["probes"]:
        tables = import_module(f"contime.study.probes.{name}").measure(saved)
        for title, table in tables.items():
            if not table.empty:
                table = table.assign(dataset=context.params["dataset"])
                table.to_parquet(context.out / f"{title}.parquet", index=False)
