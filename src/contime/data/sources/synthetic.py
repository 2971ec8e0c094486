"""Generate Stop&Hop's four synthetic sets: zeros, except for one ±1 at a known time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import Source
from contime.data.series import SeriesSet

SOURCE = Source(
    name="synthetic",
    kind="series",
    datasets={"uniform": "Uniform", "early": "Early", "late": "Late", "bimodal": "BiModal"},
)

SERIES, STEPS = 5000, 10
SIGNAL_MEANS = {"early": [0.25], "late": [0.75], "bimodal": [0.25, 0.75]}


def signal_times(name: str, rng: np.random.Generator) -> np.ndarray:
    """Draw [series] times in [0, 1]. BiModal's modes alternate, so each class has half of each."""
    if name == "uniform":
        return rng.random(SERIES)
    return rng.normal(np.resize(SIGNAL_MEANS[name], SERIES), 0.1).clip(0, 1)


def generate(name: str, rng: np.random.Generator) -> Dataset:
    """Generate one of the four sets."""
    order = rng.permutation(SERIES)
    labels = (np.arange(SERIES) >= SERIES // 2)[order]
    signal = signal_times(name, rng)[order]
    time = np.column_stack([signal, rng.random((SERIES, STEPS - 1))])
    value = np.zeros_like(time)
    value[:, 0] = np.where(labels, 1, -1)
    ids = np.array([f"{name}-{i}" for i in range(SERIES)], object)
    owner = np.repeat(np.arange(SERIES), STEPS)
    series = SeriesSet.build(
        ids, owner, time.ravel(), np.zeros_like(owner), value.ravel(), ("signal",), end=1.0
    )
    return Dataset(name, ("down", "up"), unit_table(ids, labels, signal_time=signal), series)


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the four sets, each from a seed of its own."""
    for seed, name in enumerate(SOURCE.datasets):
        yield generate(name, np.random.default_rng(seed))
