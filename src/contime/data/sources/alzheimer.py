"""Read 6,400 MRI slices of 128×128 pixels, in four stages of Alzheimer's disease."""

import io
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import File, Source

SOURCE = Source(
    name="alzheimer",
    kind="images",
    datasets={"alzheimer": "Alzheimer MRI"},
    stand_in="our inference of the unnamed data set",
    folder="alzheimer-mri",
    files=(
        File(
            "alzheimer-mri-128.tar.gz",
            "3ee839812d35cc2fa022e908810bdad23abec6986955fc0e5100ef8321202d29",
        ),
    ),
    published=tuple(
        File(
            name,
            sha256,
            f"https://huggingface.co/datasets/Falah/Alzheimer_MRI/resolve/main/data/{name}",
        )
        for name, sha256 in [
            (
                "train-00000-of-00001-c08a401c53fe5312.parquet",
                "b3b247af61f36fb8499f9243fed844dbc4f90a72395e276ac966bda1fb1ce071",
            ),
            (
                "test-00000-of-00001-44110b9df98c5585.parquet",
                "35439152496cb6f6b76df442fde831177a4aa78a82295ff977ad5974952ece81",
            ),
        ]
    ),
    download_mb=28,
)

CLASSES = ("none", "very mild", "mild", "moderate")
FOLDERS = ("Non_Demented", "Very_Mild_Demented", "Mild_Demented", "Moderate_Demented")
PARQUET_CLASSES = ("mild", "moderate", "none", "very mild")
SLICES = 32  # of each subject


def _from_archive(raw: Path) -> pd.DataFrame:
    rows = []
    with tarfile.open(raw / SOURCE.files[0].name) as members:
        for member in members:
            if file := members.extractfile(member):
                label = FOLDERS.index(PurePosixPath(member.name).parent.name)
                rows.append((label, file.read()))
    return pd.DataFrame(rows, columns=["label", "encoded"])


def _from_parquet(raw: Path) -> pd.DataFrame:
    table = pd.concat([pd.read_parquet(raw / f.name) for f in SOURCE.published], ignore_index=True)
    labels = [CLASSES.index(PARQUET_CLASSES[label]) for label in table["label"]]
    return pd.DataFrame({"label": labels, "encoded": [image["bytes"] for image in table["image"]]})


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the slices, grouped by their inferred subjects."""
    from PIL import Image

    from contime.data.subjects import chain_slices

    table = _from_archive(raw) if (raw / SOURCE.files[0].name).exists() else _from_parquet(raw)
    pixels = [np.asarray(Image.open(io.BytesIO(data)).convert("L")) for data in table["encoded"]]
    # An order that depends on the pixels alone gives both copies the same ids and splits.
    order = sorted(range(len(table)), key=lambda row: pixels[row].tobytes())
    table, images = table.iloc[order], np.stack([pixels[row] for row in order])
    labels, subjects = table["label"].to_numpy(), np.empty(len(table), object)
    for label in np.unique(labels):
        chains = chain_slices(images[labels == label], SLICES)
        subjects[labels == label] = [f"{CLASSES[label]}-{chain}" for chain in chains]
    facts = {"subjects": len(set(subjects)), "subject_labels": "model-labelled"}
    units = unit_table(range(len(table)), labels, subjects)
    yield Dataset("alzheimer", CLASSES, units, images, facts=facts)
