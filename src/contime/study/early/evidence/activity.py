"""How much activity each side of an ExtraSensory cut really holds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from contime.data.series import SeriesSet
from contime.study.early.evidence.experiment import Experiment
from contime.study.early.evidence.metrics import Row


def movement(series: SeriesSet) -> np.ndarray:
    """[series] the standard deviation over time of the norm of the variables."""
    norms = np.sqrt(pd.Series(series.value**2).groupby([series.owner, series.time]).sum())
    return norms.groupby(level=0).std().reindex(range(len(series))).fillna(0).to_numpy()


def side_rows(experiment: Experiment) -> Iterator[Row]:
    """Windows, episodes and the median window's movement, for a data set that is cut in time."""
    dataset = experiment.dataset
    if "part" not in dataset.units:
        return
    units = dataset.units.assign(movement=movement(dataset.series))
    for part in ("train", "validation", "test"):
        side = units[units["part"] == part]
        events, others = side[side["label"] == 1], side[side["label"] == 0]
        yield {
            "dataset": experiment.name,
            "part": part,
            "windows": len(side),
            "episodes": events["group"].nunique(),
            "event_movement": events["movement"].median(),
            "other_movement": others["movement"].median(),
        }
