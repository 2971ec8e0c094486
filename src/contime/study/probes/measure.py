"""The job that runs probes on a data set's saved models. Changing a probe retrains nothing."""

from importlib import import_module

from contime.study.probes.saved_models import SavedModels
from contime.study.train.context import Context


def measure(context: Context) -> None:
    saved = SavedModels(context)
    for name in context.params["probes"]:
        tables = import_module(f"contime.study.probes.{name}").measure(saved)
        for title, table in tables.items():
            if not table.empty:
                table = table.assign(dataset=context.params["dataset"])
                table.to_parquet(context.out / f"{title}.parquet", index=False)
