"""Tabulate the size and make-up of each data set of series."""

from collections.abc import Iterator

import numpy as np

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
        }
