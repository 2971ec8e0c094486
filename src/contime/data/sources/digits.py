"""Load scikit-learn's 8×8 digits, which need no download."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import Source

SOURCE = Source(
    name="digits",
    kind="images",
    datasets={"digits": "Digits"},
    stand_in="scikit-learn's 8×8 digits, in place of the paper's images",
)


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the data set `digits`."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    images = np.rint(digits.images * 255 / 16).astype(np.uint8)
    units = unit_table(range(len(images)), digits.target)
    yield Dataset("digits", tuple("0123456789"), units, images)
