"""Read PhysioNet/CinC Challenge 2019, hospital A: whether sepsis follows the first 24 hours."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import File, Source
from contime.data.series import SeriesSet

SOURCE = Source(
    name="sepsis",
    kind="series",
    datasets={"sepsis": "Sepsis"},
    folder="physionet2019",
    # The publisher has a file for each stay. docs/data.md shows how to join them into this one.
    files=(
        File(
            "training_setA.parquet",
            "bc3b4de5aedf52716381633a5fa784d60327f6a92cbe96b48374853089acf34e",
            content="d817b2c28aaadbb68181e3473163565e2de69ef72f1669eebfc795bc76cfbb55",
        ),
    ),
    download_mb=7,
)

HOURS = 24
# Each row repeats these, so only the first row's are kept.
DESCRIPTORS = ["Age", "Gender", "Unit1", "Unit2", "HospAdmTime"]


def read_hours(path: Path) -> pd.DataFrame:
    """Read the table of hourly rows, in the order of the stays and their hours."""
    return pd.read_parquet(path).sort_values(["patient", "ICULOS"], ignore_index=True)


def content_digest(path: Path) -> str:
    """Hash the table's values, which do not depend on the program that wrote the file."""
    table = read_hours(path)
    table["patient"] = pd.factorize(table["patient"])[0]
    values = table[sorted(table)].fillna(-1e9).to_numpy("<f8").round(6)
    return hashlib.sha256(values.tobytes()).hexdigest()


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the first 24 rows of each stay that has so many, and no positive label among them.

    Septic records end soon after the onset, so series of different lengths would give it away.
    """
    table = read_hours(raw / SOURCE.files[0].name)
    stays = table.groupby("patient")
    septic = stays["SepsisLabel"].max()
    rows = table.astype(dict.fromkeys(DESCRIPTORS, float)).assign(hour=stays.cumcount() + 1)
    rows = rows[rows["hour"] <= HOURS]
    quiet_hours = (rows["SepsisLabel"] == 0).groupby(rows["patient"]).sum()
    septic = septic[quiet_hours == HOURS]
    rows = rows[rows["patient"].isin(septic.index)]
    rows.loc[rows["hour"] > 1, DESCRIPTORS] = np.nan
    inputs = rows.drop(columns=["patient", "hour", "ICULOS", "SepsisLabel"]).sort_index(axis=1)
    values = inputs.to_numpy(float)
    row, variable = np.nonzero(np.isfinite(values))
    units = unit_table(septic.index, septic)
    series = SeriesSet.build(
        units["id"].to_numpy(object),
        row // HOURS,
        rows["hour"].to_numpy()[row],
        variable,
        values[row, variable],
        tuple(inputs.columns),
        end=HOURS,
    )
    facts = {"time_unit": "hours"}
    yield Dataset("sepsis", ("no sepsis", "sepsis"), units, series, float(HOURS), facts=facts)
