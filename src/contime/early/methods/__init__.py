"""Find the halting methods by name: the modules here, and the files in a study's `methods/`."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path
from types import ModuleType

from contime import extensions
from contime.errors import InputError


@cache
def _built_in() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def names() -> list[str]:
    """List the methods as users spell them: `stop_and_hop.py` is `stop-and-hop`."""
    return sorted({*_built_in(), *extensions.find("methods")})


def path(name: str) -> Path:
    """Return the file that defines a method."""
    added = extensions.find("methods").get(name)
    if name not in _built_in():
        if added is None:
            raise InputError(f"unknown method {name!r}: choose one of {', '.join(names())}")
        return added
    if added:
        raise InputError(f"{added}: a built-in method has that name; rename the file")
    return Path(__file__).with_name(f"{name.replace('-', '_')}.py")


def module_name(name: str) -> str:
    """Return the name under which a method is imported, and by which its code is hashed."""
    stem = path(name).stem
    return f"{__name__}.{stem}" if name in _built_in() else extensions.module_name("methods", name)


def get(name: str) -> ModuleType:
    """Import the module that offers the method's `fit`; see `contime.early.contract`."""
    module = module_name(name)
    return (
        importlib.import_module(module) if name in _built_in() else extensions.load("methods", name)
    )
