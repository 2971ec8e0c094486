"""Read set B of PhysioNet/CinC Challenge 2012: further test stays for the models of set A."""

from collections.abc import Iterator
from pathlib import Path

from contime.data.dataset import Dataset
from contime.data.declaration import File, Source
from contime.data.sources.physionet import URL, content_digest, stays

__all__ = ["build", "content_digest"]

SHA256 = {
    "set-b.tar.gz": "b1637a2a423a8e76f8f087896cfc5fdf28f88519e1f4e874fbda69b2a64dac30",
    "Outcomes-b.txt": "1305f29734da374a809483229a99f33a9230aa8d4fa74b1a2d6ad788136423d5",
}
CONTENTS = {
    "set-b.tar.gz": "ee5a3184347e751ab1d5d2105530ed44250dc1a5cbbdfdc525ef42cb4e590d0c",
    "Outcomes-b.txt": "d5b03f7159670486eca32559ca9d337f5657d64d4a0f3c074023d98d02aa8cf0",
}
SOURCE = Source(
    name="physionet_b",
    kind="series",
    datasets={"physionet-b": "PhysioNet, set B"},
    folder="physionet2012",
    files=tuple(File(name, SHA256[name], URL + name, content=CONTENTS[name]) for name in SHA256),
    download_mb=7,
)


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the data set `physionet-b`."""
    yield stays("physionet-b", raw, "b")
