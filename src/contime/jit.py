"""Compile functions with Numba, and keep the machine code on disk until their sources change.

Numba's own cache looks only at a function's file, so it misses an edit to a constant or a callee in
another. It also numbers its entries in one index for all processors, so two unlike machines that
write to one disk can each load the other's code. A cache locator of our own avoids both.
"""

import inspect
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding

from contime.hashing import CodeIndex, digest

settings: Any = numba.config


@cache
def _code(package: Path) -> CodeIndex:
    return CodeIndex(package)


@cache
def _folder(module: str) -> Path | None:
    """Return a writable folder that is only for this version of a module, on this processor."""
    package = Path(inspect.getfile(sys.modules[module.partition(".")[0]])).parent
    processor = settings.CPU_NAME or binding.get_host_cpu_name()
    features = settings.CPU_FEATURES or binding.get_host_cpu_features().flatten()
    version = digest([_code(package).hash([module]), numba.__version__, processor, features])
    home = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    # In Numba's order of preference. `expanduser` raises for an account that has no home.
    for parent in filter(None, [settings.CACHE_DIR, package / "__pycache__", f"{home}/contime"]):
        with suppress(OSError, RuntimeError):
            folder = Path(parent).expanduser() / f"{module}-{version[:16]}"
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            _remove_truncated(folder)
            return folder
    return None


def _remove_truncated(folder: Path) -> None:
    """Delete entries that were cut short, on which Numba raises. A whole pickle ends in a dot."""
    for path in folder.glob("*.nb[ci]"):
        if not path.read_bytes().endswith(b"."):
            path.unlink(missing_ok=True)


class Locator:
    """Tell Numba where to cache a function: the interface of `NUMBA_CACHE_LOCATOR_CLASSES`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.folder, self.line = _folder(function.__module__), function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(self.folder)

    def ensure_cache_path(self) -> None:
        os.makedirs(self.get_cache_path(), exist_ok=True)

    def get_source_stamp(self) -> str:
        return ""  # the folder's name holds the version

    def get_disambiguator(self) -> str:
        return str(self.line)


def cached(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Apply `numba.njit(**options)`, with a disk cache unless no folder can be written."""
    if function is None:
        return partial(cached, **options)
    others, settings.CACHE_LOCATOR_CLASSES = settings.CACHE_LOCATOR_CLASSES, f"{__name__}.Locator"
    try:
        return numba.njit(cache=_folder(function.__module__) is not None, **options)(function)
    finally:  # other libraries' functions keep Numba's own cache
        settings.CACHE_LOCATOR_CLASSES = others
