"""Read set A of PhysioNet/CinC Challenge 2012: death in hospital, from 48 hours in the ICU."""

import hashlib
import io
import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import File, Source
from contime.data.series import SeriesSet

URL = "https://physionet.org/files/challenge-2012/1.0.0/"
SHA256 = {
    "set-a.tar.gz": "8cb250f179cd0952b4b9ebcf8954b63d70383131670fac1cfee13deaa13ca920",
    "Outcomes-a.txt": "2613ea60ccda29f87571a7d6b09ad130858a8ccd66325bd073365925026883c2",
}
CONTENTS = {
    "set-a.tar.gz": "15b052b9136e0e82391a629eab3698a7f680e735c9a1ec5e140f678ca4424723",
    "Outcomes-a.txt": "34532fbee324ddc1eebacf22dd32d7b40652490c5e285312304f70d81b22b147",
}
SOURCE = Source(
    name="physionet",
    kind="series",
    datasets={"physionet": "PhysioNet"},
    folder="physionet2012",
    files=tuple(File(name, SHA256[name], URL + name, content=CONTENTS[name]) for name in SHA256),
    download_mb=7,
)

HOURS = 48.0
MISSING = -1

# What a living patient can show, limits included, in the challenge's units. They are wide on
# purpose: they remove detached sensors and slipped decimal points, and keep the very ill.
RANGES = {
    "ALP": (1, 5000),
    "ALT": (1, 20000),
    "AST": (1, 30000),
    "Age": (0, 120),
    "Albumin": (0.5, 7),
    "BUN": (1, 300),
    "Bilirubin": (0, 80),
    "Cholesterol": (10, 1000),
    "Creatinine": (0.05, 30),
    "DiasABP": (5, 220),
    "FiO2": (0.21, 1),
    "GCS": (3, 15),
    "Gender": (0, 1),
    "Glucose": (5, 2000),
    "HCO3": (2, 60),
    "HCT": (5, 75),
    "HR": (10, 300),
    "Height": (100, 250),
    "ICUType": (1, 4),
    "K": (1, 12),
    "Lactate": (0.1, 35),
    "MAP": (10, 250),
    "MechVent": (0, 1),
    "Mg": (0.3, 12),
    "NIDiasABP": (5, 220),
    "NIMAP": (10, 250),
    "NISysABP": (20, 300),
    "Na": (90, 190),
    "PaCO2": (5, 200),
    "PaO2": (10, 700),
    "Platelets": (1, 2000),
    "RespRate": (1, 100),
    "SaO2": (10, 100),
    "SysABP": (20, 300),
    "Temp": (24, 45),
    "TroponinI": (0, 100),
    "TroponinT": (0, 50),
    "Urine": (0, 12000),
    "WBC": (0.05, 500),
    "Weight": (20, 350),
    "pH": (6.5, 8),
}


def read_records(archive: Path) -> pd.DataFrame:
    """Read every line of every stay, in the order of their ids: stay, minute, variable, value."""
    bodies = {}
    with tarfile.open(archive) as members:
        for member in members:
            stay = Path(member.name).stem
            if stay.isdigit() and (file := members.extractfile(member)):
                bodies[int(stay)] = file.read().split()[1:]
    stays = sorted(bodies)
    # HH:MM becomes two columns, so that one call parses all stays.
    text = b"\n".join(line for stay in stays for line in bodies[stay]).replace(b":", b",")
    table = pd.read_csv(io.BytesIO(text), names=["hour", "minute", "variable", "value"])
    table["minute"] += 60 * table.pop("hour")
    return table.assign(stay=np.repeat(stays, [len(bodies[stay]) for stay in stays]))


def read_outcomes(path: Path) -> pd.Series:
    """Read whether each stay ended in death."""
    return pd.read_csv(path, index_col="RecordID")["In-hospital_death"].sort_index()


def content_digest(path: Path) -> str:
    """Hash the parsed values, which a repacked archive or other line ends leave unchanged."""
    if tarfile.is_tarfile(path):
        table = read_records(path)
        table["variable"] = pd.factorize(table["variable"], sort=True)[0]
    else:
        table = read_outcomes(path).reset_index()
    return hashlib.sha256(table.to_numpy("<f8").round(6).tobytes()).hexdigest()


def stays(name: str, raw: Path, letter: str) -> Dataset:
    """Make a data set of set `letter`, without its impossible values."""
    died = read_outcomes(raw / f"Outcomes-{letter}.txt")
    table = read_records(raw / f"set-{letter}.tar.gz")
    # RecordID has no range, so it is never an input. The descriptors carry the time 00:00.
    table["variable"] = pd.Index(list(RANGES)).get_indexer(table["variable"])
    table = table[(table["variable"] >= 0) & (table["value"] != MISSING)]
    low, high = np.array(list(RANGES.values()))[table["variable"]].T
    possible = table["value"].between(low, high)
    table = table[possible]
    units = unit_table(died.index, died)
    series = SeriesSet.build(
        units["id"].to_numpy(object),
        died.index.get_indexer(table["stay"]),
        table["minute"].to_numpy() / 60,
        table["variable"].to_numpy(),
        table["value"].to_numpy(),
        tuple(RANGES),
        end=HOURS,
    )
    facts = {"time_unit": "hours", "impossible_values": int((~possible).sum())}
    return Dataset(name, ("survived", "died"), units, series, HOURS, facts=facts)


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the data set `physionet`."""
    yield stays("physionet", raw, "a")
