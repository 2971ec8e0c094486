"""Give the paths of raw and prepared data. DVC tracks raw/ and processed/, and never private/."""

from pathlib import Path

from contime.errors import InputError

ROOT = Path("data")
MANIFEST = "manifest.json"


def raw_folder(source: str, root: Path) -> Path:
    """Return the folder of a source's downloaded files."""
    return root / "raw" / source


def processed_folder(source: str, root: Path, private: bool = False) -> Path:
    """Return the folder of a source's prepared data sets."""
    return root / ("private" if private else "processed") / source


def header_file(dataset: str, root: Path) -> Path:
    """Return the JSON file of a prepared data set. A private full set hides its public subset."""
    for private in (True, False):
        pattern = processed_folder("*", Path(), private) / f"{dataset}.dataset.json"
        for path in sorted(root.glob(str(pattern))):
            return path
    raise InputError(
        f"{root}: data set {dataset!r} is not prepared; run `python -m contime.data prepare`"
    )
