"""Running probes on a data set's saved models. Changing a probe retrains nothing."""

from importlib import import_module

from contime.data.store import load
from contime.study.context import Context, Run
from contime.study.node.bert_weights import WEIGHTS, weights_folder
from contime.study.node.fit import Fit
from contime.study.node.probes.bench import Bench


def run(context: Context) -> list[Run]:
    params = context.params
    fits = [(context.needs[entry["job"]], Fit(**entry["fit"])) for entry in params["models"]]
    # A model that diverged was never saved.
    saved = [(fit, path) for folder, fit in fits if (path := folder / fit.file).exists()]
    bench = Bench(
        dataset=load(params["dataset"], context.data),
        saved=saved,
        sizes=params["sizes"],
        seed=params["seed"],
        bert=weights_folder(context.needs) if WEIGHTS in context.needs else None,
    )
    for name in params["probes"]:
        tables = import_module(f"contime.study.node.probes.{name}").measure(bench)
        for title, table in tables.items():
            if not table.empty:
                table = table.assign(dataset=params["dataset"])
                table.to_parquet(context.out / f"{title}.parquet", index=False)
    return []
