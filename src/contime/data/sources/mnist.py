"""Read MNIST's 70,000 handwritten digits, pooled to be split like the other data sets."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import File, Source

URL = "https://raw.githubusercontent.com/fgnt/mnist/ae608a02b796c9ee908c082585a5f006fe05258e"
SHA256 = {
    "t10k-images-idx3": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    "train-images-idx3": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
}
SOURCE = Source(
    name="mnist",
    kind="images",
    datasets={"mnist": "MNIST"},
    folder="mnist",
    files=tuple(File(f"{n}-ubyte.gz", sha, f"{URL}/{n}-ubyte.gz") for n, sha in SHA256.items()),
    download_mb=12,
)


def read_idx(path: Path) -> np.ndarray:
    """Read an IDX file, whose fourth byte counts the dimensions. Their sizes follow."""
    data = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(data, ">u4", count=data[3], offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * data[3]).reshape(shape)


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the data set `mnist`."""
    images, labels = (
        np.concatenate([read_idx(raw / f"{part}-{what}-ubyte.gz") for part in ("train", "t10k")])
        for what in ("images-idx3", "labels-idx1")
    )
    yield Dataset("mnist", tuple("0123456789"), unit_table(range(len(labels)), labels), images)
