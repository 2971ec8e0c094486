"""One module per method, found by its file name. `contime.node.contract` says what it offers."""

import importlib
import pkgutil
from types import ModuleType

from contime.errors import InputError


def names() -> list[str]:
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))


def module_name(name: str) -> str:
    if name not in names():
        raise InputError(f"method: {name!r} is not one of {', '.join(names())}")
    return f"{__name__}.{name.replace('-', '_')}"


def get(name: str) -> ModuleType:
    return importlib.import_module(module_name(name))
