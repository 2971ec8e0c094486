"""Tabulate how training went: what became of the hop, and whether the loss had settled."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from contime.study.analysis.results import KEY, Key, Results
from contime.study.analysis.tables import Row
from contime.study.papers.stop_and_hop.published import HOP_VARIANTS, STILL_FALLING


def _scored_runs(results: Results) -> list[tuple[Key, list[Row]]]:
    groups = defaultdict(list)
    for run in results.runs:
        if run["stage"] != "tune":
            groups[Key(*(run[column] for column in KEY))].append(run)
    return sorted(groups.items())


def _hopping_runs(results: Results) -> Iterator[tuple[Key, list[Row]]]:
    for key, runs in _scored_runs(results):
        if hopping := [r for r in runs if r["curves"].get("hop_mean") and not r["failure"]]:
            yield key, hopping


def hops(results: Results) -> Iterator[Row]:
    """Say where each variant's hop mean started, and where it lay in the models that were kept."""
    for key, runs in _hopping_runs(results):
        kept = np.array(
            [r["curves"]["hop_mean"][int(r["metrics"]["best_epoch"]) - 1] for r in runs]
        )
        starts = {run["split"]: run["params"]["first_hop"] for run in runs}
        yield key.row() | {
            **{"splits": len(starts), "started_at_zero": sum(s == 0 for s in starts.values())},
            **{"models": len(runs), "hopping": (kept > 0).sum(), "hop_mean": np.nanmean(kept)},
        }


def hop_curves(results: Results) -> Iterator[Row]:
    """Yield the hop mean after each epoch: its median and quartiles over splits, seeds and λ.

    A model that has stopped early keeps its last value.
    """
    for key, runs in _hopping_runs(results):
        if key.variant in ("main", "released", *HOP_VARIANTS):
            means = pd.concat(
                [pd.Series(run["curves"]["hop_mean"]) for run in runs], axis=1
            ).ffill()
            quartiles = means.quantile([0.25, 0.5, 0.75], axis=1).T.to_numpy()
            for epoch, (low, median, high) in enumerate(quartiles, start=1):
                yield key.row() | {"epoch": epoch, "value": median, "low": low, "high": high}


def still_falling(loss: list[float], epochs: int) -> bool:
    """Whether a model gained in the last quarter of `epochs`. One that stopped early did not."""
    values = np.array(loss, float)
    return bool(np.nanmin(values[: max(1, 3 * epochs // 4)]) - np.nanmin(values) > STILL_FALLING)


def training(results: Results) -> Iterator[Row]:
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
