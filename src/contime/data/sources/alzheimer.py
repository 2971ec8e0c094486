"""Read 6,400 MRI slices of 128×128 pixels, in four stages of Alzheimer's disease."""

import io
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
import pandas as pd

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import File, Source

URL = "https://huggingface.co/datasets/Falah/Alzheimer_MRI/resolve/main/data"
TRAIN = "train-00000-of-00001-c08a401c53fe5312.parquet"
TEST = "test-00000-of-00001-44110b9df98c5585.parquet"
ARCHIVE = "alzheimer-mri-128.tar.gz"  # the mirror's copy, as JPEG files
SHA256 = {
    TRAIN: "b3b247af61f36fb8499f9243fed844dbc4f90a72395e276ac966bda1fb1ce071",
    TEST: "35439152496cb6f6b76df442fde831177a4aa78a82295ff977ad5974952ece81",
    ARCHIVE: "3ee839812d35cc2fa022e908810bdad23abec6986955fc0e5100ef8321202d29",
}
SOURCE = Source(
    name="alzheimer",
    kind="images",
    datasets={"alzheimer": "Alzheimer MRI"},
    stand_in="our inference of the unnamed data set",
    folder="alzheimer-mri",
    files=(File(ARCHIVE, SHA256[ARCHIVE]),),
    published=tuple(File(name, SHA256[name], f"{URL}/{name}") for name in (TRAIN, TEST)),
    download_mb=28,
)

CLASSES = ("none", "very mild", "mild", "moderate")
FOLDERS = ("Non_Demented", "Very_Mild_Demented", "Mild_Demented", "Moderate_Demented")
PARQUET_CLASSES = ("mild", "moderate", "none", "very mild")
SLICES = 32  # of each subject


def _encoded(raw: Path) -> Iterator[tuple[int, IO[bytes]]]:
    """Yield each slice's label and image file, from the mirror's copy or else the publisher's."""
    if (raw / ARCHIVE).exists():
        with tarfile.open(raw / ARCHIVE) as members:
            for member in members:
                if file := members.extractfile(member):
                    yield FOLDERS.index(PurePosixPath(member.name).parent.name), file
    else:
        for row in pd.read_parquet([raw / TRAIN, raw / TEST]).itertuples():
            yield CLASSES.index(PARQUET_CLASSES[row.label]), io.BytesIO(row.image["bytes"])


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the slices, grouped by their inferred subjects."""
    from PIL import Image

    from contime.data.subjects import chain_slices

    slices = [(np.asarray(Image.open(file).convert("L")), label) for label, file in _encoded(raw)]
    # An order that depends on the pixels alone gives both copies the same ids and splits.
    slices.sort(key=lambda each: each[0].tobytes())
    images, labels = map(np.array, zip(*slices, strict=True))
    subjects = np.empty(len(labels), object)
    for label in np.unique(labels):
        chains = chain_slices(images[labels == label], SLICES)
        subjects[labels == label] = [f"{CLASSES[label]}-{chain}" for chain in chains]
    facts = {"subjects": len(set(subjects)), "subject_labels": "model-labelled"}
    units = unit_table(range(len(labels)), labels, subjects)
    yield Dataset("alzheimer", CLASSES, units, images, facts=facts)
