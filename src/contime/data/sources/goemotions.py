"""Read GoEmotions' Reddit comments as three-class sentiment."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import File, Source
from contime.data.duplicates import text_groups

COMMIT = "db336cdca06c1bed170c672c20f00a1559e6242b"
URL = f"https://raw.githubusercontent.com/google-research/google-research/{COMMIT}/goemotions/data"
SHA256 = {
    "train.tsv": "1c254a142be5c00e80d819b9ae1bbd36d94b2eeb8f4b1271846508d57e57d9c5",
    "dev.tsv": "575489c079c9de1097062a01738f998590d6b7ead66dd1c9fd1d2ba01fd8bc62",
    "test.tsv": "0587b2dd8b27b97352adbfc3fb083d46005c8946657fdc2b1ca8b1cc7f1f8be4",
}
SOURCE = Source(
    name="goemotions",
    kind="notes",
    datasets={"goemotions": "GoEmotions sentiment"},
    folder="goemotions",
    files=tuple(File(name, sha256, f"{URL}/{name}") for name, sha256 in SHA256.items()),
    download_mb=4.4,
)

# Confusion (6), curiosity (7), realization (22) and surprise (26) are neither good nor bad.
EMOTIONS = {
    "negative": {2, 3, 9, 10, 11, 12, 14, 16, 19, 24, 25},
    "neutral": {27},
    "positive": {0, 1, 4, 5, 8, 13, 15, 17, 18, 20, 21, 23},
}


def sentiment(emotions: str) -> int:
    """Return the class that holds all of a comment's emotion ids, or -1."""
    ids = set(map(int, emotions.split(",")))
    return next((label for label, own in enumerate(EMOTIONS.values()) if ids <= own), -1)


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the comments whose emotions all have one sentiment."""
    columns = ["text", "emotions", "id"]
    table = pd.concat(
        pd.read_csv(raw / file.name, sep="\t", names=columns, dtype=str, keep_default_na=False)
        for file in SOURCE.files
    )
    table = table.assign(label=table["emotions"].map(sentiment)).query("label >= 0")
    units = unit_table(table["id"], table["label"], text_groups(table["text"]), text=table["text"])
    yield Dataset("goemotions", tuple(EMOTIONS), units, split_by_group=True)
