"""Tabulate what was trained on, what became of the hop, and whether the loss had settled."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from contime.study.analysis.curves import can_choose
from contime.study.analysis.results import KEY, Key, Results
from contime.study.analysis.tables import Row
from contime.study.papers.stop_and_hop.published import HOP_VARIANTS, STILL_FALLING


def _scored_runs(results: Results, hopping: bool = False) -> list[tuple[Key, list[Row]]]:
    """Group the runs that were not for tuning; with `hopping`, those that learned a hop mean."""
    groups = defaultdict(list)
    for run in results.runs:
        has_hop = run["curves"].get("hop_mean") and not run["failure"]
        if run["stage"] != "tune" and (has_hop or not hopping):
            groups[Key(*(run[column] for column in KEY))].append(run)
    return sorted(groups.items())


def hops(results: Results) -> Iterator[Row]:
    """Say where each variant's hop mean started, and where it lay in the models that were kept."""
    for key, runs in _scored_runs(results, hopping=True):
        kept = [run["curves"]["hop_mean"][int(run["metrics"]["best_epoch"]) - 1] for run in runs]
        starts = [*{run["split"]: run["params"]["first_hop"] for run in runs}.values()]
        row = {"splits": len(starts), "started_at_zero": starts.count(0), "models": len(runs)}
        yield key.row() | row | {"hopping": sum(m > 0 for m in kept), "hop_mean": np.nanmean(kept)}


def hop_curves(results: Results) -> Iterator[Row]:
    """Yield the hop mean after each epoch: its median and quartiles over splits, seeds and λ.

    A model that has stopped early keeps its last value.
    """
    for key, runs in _scored_runs(results, hopping=True):
        if key.variant in ("main", "released", *HOP_VARIANTS):
            means = pd.DataFrame(pd.Series(r["curves"]["hop_mean"]) for r in runs).ffill(axis=1)
            quartiles = means.quantile([0.25, 0.5, 0.75]).T.to_numpy()
            for epoch, (low, median, high) in enumerate(quartiles, start=1):
                yield key.row() | {"epoch": epoch, "value": median, "low": low, "high": high}


def still_falling(loss: list[float], epochs: int) -> bool:
    """Whether a model gained in the last quarter of `epochs`. One that stopped early did not."""
    values = np.array(loss, float)
    return bool(np.nanmin(values[: max(1, 3 * epochs // 4)]) - np.nanmin(values) > STILL_FALLING)


def training(results: Results) -> Iterator[Row]:
    """Count the models that diverged, and those still improving when their training ended."""
    for key, runs in _scored_runs(results):
        trained = [run for run in runs if not run["failure"]]
        row = key.row() | {"models": len(runs), "diverged": len(runs) - len(trained)}
        if losses := [loss for run in trained if (loss := run["curves"].get("validation_loss"))]:
            epochs = runs[0]["params"].get("epochs") or max(map(len, losses))
            row |= {
                "epochs": epochs,
                "epochs_run": np.median([len(loss) for loss in losses]),
                "still_falling": np.mean([still_falling(loss, epochs) for loss in losses]),
            }
        yield row


def datasets(results: Results) -> Iterator[Row]:
    """Describe each data set of series: its size, its make-up and how it was tested."""
    for name in results.datasets:
        dataset = results.dataset(name)
        yield {
            "dataset": name,
            "series": len(dataset),
            "classes": len(dataset.classes),
            "event_rate": np.mean(dataset.labels == 1) if len(dataset.classes) == 2 else np.nan,
            "variables": len(dataset.series.variables),
            "timestamps": dataset.facts.get("mean_timestamps"),
            "horizon": dataset.horizon,
            "test_series": results.units(name).groupby("split").size().mean(),
            "splits": len(results.bootstrap(name).splits),
            "seeds": max(map(results.seeds, results.keys_of(name))),
            "points_chosen": can_choose(results, name),
            "independent_units": results.bootstrap(name).units,
        }
