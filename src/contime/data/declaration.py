"""Declare where a data set comes from: the types of a source module's `SOURCE`."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["series", "notes", "images", "points"]


@dataclass(frozen=True)
class File:
    """One raw file. `name` is its path in the source's folder, in the mirror and in raw/."""

    name: str
    sha256: str | None  # None: `content` alone decides
    url: str | None = None  # None: only a mirror has it
    in_zip: bool = False  # `url` is a zip archive that holds the file
    content: str | None = None  # other bytes pass if the module's `content_digest` gives this


@dataclass(frozen=True)
class Source:
    """Where a family of data sets comes from."""

    name: str  # of its folders in raw/ and processed/
    kind: Kind
    datasets: dict[str, str]  # name → title
    stand_in: str | None = None  # how it differs from the paper's data
    folder: str = ""  # in the mirror
    files: tuple[File, ...] = ()
    published: tuple[File, ...] = ()  # fetched instead where no mirror has `files`
    download_mb: float = 0.0  # from the publisher
    code: tuple[str, ...] = ()  # modules of contime.data that shape its output, beyond its imports
    full_set: tuple[str, ...] = ()  # what it reads from a folder that `data.<name>` names (globs)
    dataset_per_folder: bool = False  # each folder of the full set is a data set, SOURCE-FOLDER
    private: bool = False  # keeps it out of DVC and of the published snapshot
    inputs: tuple[str, ...] = ()  # local files or folders that it reads, whose content is hashed
