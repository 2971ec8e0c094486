"""The job that runs probes on a data set's saved models. Changing a probe retrains nothing."""

import json
from importlib import import_module

from contime.data.store import load
from contime.study.probes.saved_models import SavedModels
from contime.study.train.context import Context
from contime.study.train.fit import Fit


def measure(context: Context) -> None:
    params = context.params
    dataset, files = load(params["dataset"], context.data), []
    for folder in context.needs:
        for record in json.loads((folder / "fits.json").read_bytes()):
            fit = Fit.of(record)
            if fit.file in params["models"] and "failure" not in record:
                files.append((fit, folder / fit.file))
    saved = SavedModels(dataset, files, params["sizes"], params["seed"])
    for name in params["probes"]:
        tables = import_module(f"contime.study.probes.{name}").measure(saved)
        for title, table in tables.items():
            if not table.empty:
                table = table.assign(dataset=params["dataset"])
                table.to_parquet(context.out / f"{title}.parquet", index=False)
