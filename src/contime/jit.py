"""Numba's compiler with a disk cache that can only ever save time.

Numba's own `cache=True` raises where no folder is writable or a file is cut short, and misses edits
to a function's callees in other files. It also numbers its entries in an index that all processors
share, so two unlike machines that write to one disk at once can each load the other's code.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from contime.atomic import atomic_path
from contime.codehash import CodeIndex


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


@cache
def _sources(module: str) -> bytes:
    """Hash a module and all that it imports from its own package."""
    package = Path(inspect.getfile(sys.modules[module.partition(".")[0]])).parent
    return CodeIndex(package).hash([module]).encode()


class _Entries:
    """One checksummed file for each processor and signature, and no index."""

    def __init__(self, stem: Path, version: bytes) -> None:
        self._stem, self._version = stem, version

    def _path(self, key: Any) -> Path:
        return Path(f"{self._stem}.{_digest(repr(key).encode()).hex()[:16]}.nbc")

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            checksum, code = content[:32], content[32:]
            if checksum == _digest(self._version + code):
                return pickle.loads(code)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        code = dumps(compiled)
        with atomic_path(self._path(key)) as scratch:
            scratch.write_bytes(_digest(self._version + code) + code)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        version = numba.__version__.encode() + _sources(function.__module__)
        stem = Path(self.cache_path) / self._impl.filename_base
        self._cache_file: Any = _Entries(stem, version)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return str(signature), codegen.magic_tuple()  # the processor's name and features

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, which takes longer than most commands.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk, say
            super().save_overload(signature, compiled)


def cached(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit(**options)`, compiled again when its module or one that it imports changes."""
    if function is None:
        return partial(cached, **options)
    dispatcher: Any = numba.njit(**options)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        dispatcher._cache = _Cache(function)
    return dispatcher
