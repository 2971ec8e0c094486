"""Write a file so that it is either whole or absent, and read one that may be neither."""

import json
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        old = path.stat() if path.is_file() else None
        if old:  # what replaces a private file is private from its first byte
            scratch.touch(0o600)
        yield scratch
        # Network file systems may report a full disk only when the data is flushed.
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if old:
            _give_access(scratch, old)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _give_access(path: Path, old: os.stat_result) -> None:
    """Give a file the mode of the one that it replaces, and no rights to a group that had none."""
    mode = stat.S_IMODE(old.st_mode)
    if path.stat().st_gid != old.st_gid:
        try:
            os.chown(path, -1, old.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG
    path.chmod(mode)


def write_text(path: str | Path, text: str) -> None:
    """Write a UTF-8 file atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def read_json(path: str | Path) -> dict[str, Any]:
    """Read a JSON object that can be made again, and so is empty if absent or damaged."""
    try:
        return json.loads(Path(path).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
