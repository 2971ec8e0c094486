"""Building a data folder out of sight, so that it is either whole or absent."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from contime.data.pipeline.stamps import stamp


@contextmanager
def scratch_folder(folder: Path, root: Path) -> Iterator[Path]:
    """Yield the one scratch folder of `folder`, under a lock. It outlives a kill."""
    scratch = root / ".partial" / f"{folder.parent.name}-{folder.name}"
    scratch.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{scratch}.lock"):
        scratch.mkdir(exist_ok=True)
        yield scratch


def publish(built: Path, folder: Path, origin: str) -> None:
    """Stamp a finished folder and move it into place."""
    stamp(built, origin)
    for path in filter(Path.is_file, built.rglob("*")):
        # Network file systems may report a full disk only when the data is flushed.
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.move(built, folder)
