"""The record of a finished step. Files count as a result only while they match it."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from contime.atomic import write_text
from contime.errors import InputError

NAME = "manifest.json"


def digest(value: Any) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def checksum(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Manifest:
    made_from: dict[str, str]  # hashes of the params, the code and the inputs
    files: dict[str, dict[str, Any]]  # path → size, modified, sha256
    notice: str | None
    skipped: bool
    commit: str
    started: float  # Unix time
    seconds: float
    cpu_seconds: float
    peak_mb: float

    @cached_property
    def content(self) -> str:
        """A hash of the files' bytes: all that a later step depends on."""
        # The data's own manifests name the code that made them, even if it made the same bytes.
        files = {path: file["sha256"] for path, file in self.files.items()}
        return digest([self.notice, {p: sha for p, sha in files.items() if not p.endswith(NAME)}])

    def damaged(self) -> list[str]:
        """The files that are gone or differ from what the step wrote."""
        return [path for path, file in self.files.items() if not _matches(path, file)]

    def write(self, path: str | Path) -> None:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        write_text(path, json.dumps(fields, indent=1))

    @classmethod
    def read(cls, path: str | Path) -> "Manifest | None":
        """None if there is no whole manifest: the step then counts as not done."""
        try:
            with open(path, "rb") as file:
                return cls(**json.load(file))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    @classmethod
    def require(cls, path: str | Path) -> "Manifest":
        """The manifest of a step whose files are about to be used."""
        manifest = cls.read(path)
        damaged = manifest.damaged() if manifest else [str(path)]
        if manifest is None or damaged:
            raise InputError(f"{damaged[0]}: missing or changed; run the workflow again")
        return manifest


def inventory(outputs: Iterable[str | Path]) -> dict[str, dict[str, Any]]:
    """Flush each file under `outputs` to disk and describe it."""
    files = {}
    for output in map(Path, outputs):
        for path in sorted(output.rglob("*")) if output.is_dir() else [output]:
            if path.is_dir() or path.name.startswith("."):
                continue
            with path.open("rb") as file:
                # Network file systems may report a full disk only now.
                os.fsync(file.fileno())
            stat = path.stat()
            files[path.as_posix()] = {
                "size": stat.st_size,
                "modified": stat.st_mtime_ns,
                "sha256": checksum(path),
            }
    return files


def _matches(path: str, file: dict[str, Any]) -> bool:
    try:
        stat = os.stat(path)
    except FileNotFoundError:
        return False
    if stat.st_size != file["size"]:
        return False
    # As in Git, a file is read only if its time changed; that keeps a no-op run fast.
    return bool(stat.st_mtime_ns == file["modified"] or checksum(path) == file["sha256"])
