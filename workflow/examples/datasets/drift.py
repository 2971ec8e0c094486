"""An example data set: noisy readings that drift up or down."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import Source
from contime.data.series import SeriesSet

SOURCE = Source(name="drift", kind="series", datasets={"drift": "Drift"})


def build(raw: Path) -> Iterator[Dataset]:
    rng = np.random.default_rng(0)
    units = unit_table(range(600), rng.integers(2, size=600))
    owner = np.repeat(np.arange(600), 12)  # the series of each observation
    time = rng.uniform(0, 24, len(owner))
    value = rng.normal((2 * units["label"].to_numpy()[owner] - 1) * time / 24)
    series = SeriesSet.build(
        units["id"].to_numpy(), owner, time, np.zeros_like(owner), value, ("level",), end=24.0
    )
    yield Dataset("drift", ("down", "up"), units, series, horizon=24.0)
