"""Read the UCR archive of univariate series (Dau et al. 2018), with its official splits."""

import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import File, Source
from contime.data.series import SeriesSet
from contime.errors import InputError

# The mirror's archives.
SHA256 = {
    "BME": "9f8a8d1a121e687616c765e9a46d71ec0658fe176c8b51588fa0fbfb2ad73596",
    "CBF": "29dc1ebeeefa8450f9de49594698c2170a189415ef631003fadac6b4f94e36c9",
    "Crop": "5f9ddb5a9ec6ccba5d93c592e907c2537386b2d584efc01ce31fdc610f506523",
    "DodgerLoopDay": "dcbfe75f5a348565b49860049cd5c3957c85fa0bb6eba87e39932576fab2facb",
    "ECGFiveDays": "60531a7d2dd6c6561eaf703c80851ab347cde5fc4898422cce666feae90a7e60",
    "EOGVerticalSignal": "fea79cab6b923376f92690520998537302fb40b0c3d5573d637882c6b29aae02",
    "GestureMidAirD1": "fd29387e48012179b05a01b842fda27d9aebb285ee038f31da31bef65d2b6b58",
    "GunPoint": "08d7bf2b23b6b4590894887bf946c5540d72d57dbdb2489c19a76aff9be515d5",
    "HouseTwenty": "5ef7304f84fe68906be29470d9423d49daba4cdc20035271a3d9795dfa87e461",
    "InsectEPGRegularTrain": "62974c2fc556c657f6b17562726fb2b03c38193f18a42d867ecee640334a40b2",
    "ItalyPowerDemand": "ad0e69c8fab3f95fc431142dc909b408f0397dfdd4c041d524b7bd58c2ba0716",
    "MedicalImages": "e7de040dd5a1874063c5f3b394fc45b91e6b351eade5b668066dce437e3055af",
    "MelbournePedestrian": "51a4d42a8a4bf720a10992f2f468487874b7135874444f26e4c5998424743c55",
    "PLAID": "4b721a73331ded13594f817fdcce5d185295a3cce06bc18d03b69c6d33bcd852",
    "ProximalPhalanxOutlineCorrect": "5012d40846d6d4e23b1ec54fb54b9a54df3fe3a06bd66e21f7804f649e1308bb",  # noqa: E501
    "Rock": "528ad27ceed2c95b2ceea288b22aab12fe355da2607439dfee6d6d40475c1387",
    "SmoothSubspace": "d69e2924c857cb3b70606692a241769e6d64c0e94bcef6855c3219a95532b1cc",
    "SonyAIBORobotSurface1": "7fc03796516aac2c1e84a42383e79056d21e9174d2c1eb9bed971502d2e3931f",
    "Trace": "89aa11c162b43945e82a0da765964d9029cbf5944ee896db5bc7d9b1fcd274c7",
    "TwoLeadECG": "421576c3fa37ba21a42374360531d3571dbd56b6a3a1ba5d863878acc07a04c1",
}
SOURCE = Source(
    name="ucr",
    kind="series",
    datasets={f"ucr-{name}": name for name in SHA256},
    folder="ucr",
    # The publisher's zip needs a password, so it is not downloaded: `data.ucr` names it unpacked.
    files=tuple(File(f"{name}.tar.xz", sha256) for name, sha256 in SHA256.items()),
    download_mb=7,
    full_set=("*/*_TRAIN.tsv", "*/*_TEST.tsv"),
    dataset_per_folder=True,
)

PARTS = ("TRAIN", "TEST")
FEWEST = 100  # training series; a smaller set spares none for validation
VALIDATION_SHARE = 0.2


def _table(file: Any, path: Path) -> np.ndarray:
    """Parse one row for each series: its label, then its values."""
    try:
        return np.loadtxt(file, ndmin=2)
    except ValueError as error:
        raise InputError(f"{path}: not a table of the UCR archive: {error}") from None


def is_normalised(values: np.ndarray) -> bool:
    """Tell whether each series was z-normalised whole, which shows its future in its start."""
    mean, spread = np.nanmean(values, axis=1), np.nanstd(values, axis=1)
    return bool(np.mean((np.abs(mean) < 0.01) & (np.abs(spread - 1) < 0.05)) > 0.9)


def _parts(labels: np.ndarray, training: int) -> np.ndarray:
    """Keep the archive's test series, and validate on a share of each class's training series."""
    part = np.where(np.arange(len(labels)) < training, "train", "test").astype(object)
    rng = np.random.default_rng(0)
    for label in np.unique(labels) if training >= FEWEST else ():
        rows = np.flatnonzero(labels[:training] == label)
        part[rng.permutation(rows)[: round(VALIDATION_SHARE * len(rows))]] = "validation"
    return part


def from_tables(name: str, train: np.ndarray, test: np.ndarray) -> Dataset:
    """Make a data set whose i-th value arrives at time i. NaN is a gap, or padding at the end."""
    table = pd.concat([pd.DataFrame(train), pd.DataFrame(test)]).to_numpy()
    classes, labels = np.unique(table[:, 0], return_inverse=True)
    values = table[:, 1:]
    units = unit_table(range(len(table)), labels, part=_parts(labels, len(train)))
    owner, position = np.nonzero(np.isfinite(values))
    observations = owner, position + 1, np.zeros_like(owner), values[owner, position]
    series = SeriesSet.build(units["id"].to_numpy(object), *observations, ("value",))
    names = tuple(f"{label:g}" for label in classes)
    facts = {"normalised": is_normalised(values)}
    return Dataset(f"ucr-{name}", names, units, series, float(values.shape[1]), facts=facts)


def build(raw: Path) -> Iterator[Dataset]:
    """Yield each set in `raw`, which holds the mirror's archives or the publisher's folders."""
    for path in sorted(raw.glob("*.tar.xz")):
        name = path.name.removesuffix(".tar.xz")
        with tarfile.open(path) as archive:
            files = (archive.extractfile(f"{name}/{name}_{part}.tsv") for part in PARTS)
            yield from_tables(name, *(_table(file, path) for file in files))
    for folder in sorted({path.parent for path in raw.glob(SOURCE.full_set[0])}):
        paths = [folder / f"{folder.name}_{part}.tsv" for part in PARTS]
        yield from_tables(folder.name, *(_table(path, path) for path in paths))
