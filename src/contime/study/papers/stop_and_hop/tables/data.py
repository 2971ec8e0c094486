"""Tabulate the size and make-up of each data set of series."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from contime.data.series import SeriesSet
from contime.study.analysis.curves import can_choose
from contime.study.analysis.results import Results
from contime.study.analysis.tables import Row


def datasets(results: Results) -> Iterator[Row]:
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
            "users": " ".join(dataset.facts.get("users", [])),
        }


def movement(series: SeriesSet) -> np.ndarray:
    """[series] the standard deviation over time of the norm of the variables."""
    norms = np.sqrt(pd.Series(series.value**2).groupby([series.owner, series.time]).sum())
    return norms.groupby(level=0).std().reindex(range(len(series))).fillna(0).to_numpy()


def sides(results: Results) -> Iterator[Row]:
    """Windows, episodes and the median window's movement, for a data set that is cut in time."""
    for dataset in map(results.dataset, results.datasets):
        if "part" not in dataset.units:
            continue
        units = dataset.units.assign(movement=movement(dataset.series))
        for part in ("train", "validation", "test"):
            side = units[units["part"] == part]
            events, others = side[side["label"] == 1], side[side["label"] == 0]
            yield {
                "dataset": dataset.name,
                "part": part,
                "windows": len(side),
                "episodes": events["group"].nunique(),
                "event_movement": events["movement"].median(),
                "other_movement": others["movement"].median(),
            }
