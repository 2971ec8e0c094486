"""Whether the models were trained for long enough, from their learning curves."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from contime.study.context import Run
from contime.study.early.evidence.metrics import Row
from contime.study.early.paper import METHOD

STILL_FALLING = 0.02  # in validation loss, whose reward of ±1 makes this a point of accuracy


def _groups(runs: list[Run]) -> Iterator[tuple[Row, list[Run]]]:
    def key(run: Run) -> tuple[str, str, str]:
        return run.dataset, run.method, run.variant

    scored = sorted((run for run in runs if run.stage != "tune"), key=key)
    for (dataset, method, variant), group in groupby(scored, key):
        yield {"dataset": dataset, "method": method, "variant": variant}, list(group)


def _losses(runs: list[Run]) -> list[np.ndarray]:
    curves = [run.curves.get("validation_loss") for run in runs if not run.failure]
    return [np.array(curve, float) for curve in curves if curve]


def still_falling(loss: np.ndarray, epochs: int) -> bool:
    """Whether a model gained in the last quarter of `epochs`. One that stopped early did not."""
    before = np.nanmin(loss[: max(1, 3 * epochs // 4)])
    return bool(before - np.nanmin(loss) > STILL_FALLING)


def training_rows(runs: list[Run]) -> Iterator[Row]:
    for row, group in _groups(runs):
        row |= {"models": len(group), "diverged": sum(bool(run.failure) for run in group)}
        if losses := _losses(group):
            epochs = group[0].params.get("epochs") or max(map(len, losses))
            row |= {
                "epochs": epochs,
                "epochs_run": np.median([len(loss) for loss in losses]),
                "still_falling": np.mean([still_falling(loss, epochs) for loss in losses]),
            }
        yield row


def learning_rows(runs: list[Run]) -> Iterator[Row]:
    """Stop&Hop's mean curves at its smallest λ, over the epochs that every split ran."""
    for row, group in _groups(runs):
        trained = [run for run in group if run.curves and not run.failure]
        if row["method"] == METHOD and row["variant"] in ("main", "longer") and trained:
            knob = min(run.params["knob"] for run in trained)
            tables = [pd.DataFrame(run.curves) for run in trained if run.params["knob"] == knob]
            means = (sum(tables[1:], tables[0]) / len(tables)).dropna()
            for epoch, values in enumerate(means.to_dict("records"), start=1):
                yield row | {"knob": knob, "epoch": epoch} | values
