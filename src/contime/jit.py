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
from numba.core.caching import InTreeCacheLocator

from contime.hashing import CodeIndex, digest

settings: Any = numba.config
_code = cache(CodeIndex)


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
            # Numba raises on an entry that was cut short. A whole pickle ends in a dot.
            for path in folder.glob("*.nb[ci]"):
                if not path.read_bytes().endswith(b"."):
                    path.unlink(missing_ok=True)
            return folder
    return None


class Locator(InTreeCacheLocator):
    """Tell Numba where to cache a function, as one of `NUMBA_CACHE_LOCATOR_CLASSES`."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self.folder = _folder(function.__module__)

    def get_cache_path(self) -> str:
        return str(self.folder)


def _despite_a_full_disk(compile_and_save: Callable[[Any], Any], signature: Any) -> Any:
    """Compile a signature. Numba saves it last, so after a failed save it is ready in memory."""
    with suppress(OSError):
        return compile_and_save(signature)
    return compile_and_save(signature)


def cached(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Apply `numba.njit(**options)`, with a disk cache unless no folder can be written."""
    if function is None:
        return partial(cached, **options)
    others, settings.CACHE_LOCATOR_CLASSES = settings.CACHE_LOCATOR_CLASSES, f"{__name__}.Locator"
    try:
        kernel: Any = numba.njit(cache=bool(_folder(function.__module__)), **options)(function)
    finally:  # other libraries' functions keep Numba's own cache
        settings.CACHE_LOCATOR_CLASSES = others
    if not settings.DISABLE_JIT:
        kernel.compile = partial(_despite_a_full_disk, kernel.compile)
    return kernel
