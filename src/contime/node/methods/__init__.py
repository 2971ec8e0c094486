"""Find a classifier of notes or images by name: built in, or in the study folder's methods/.

Each is one module, and `contime.node.contract` says what it must define.
"""

import importlib
import pkgutil
from types import ModuleType

from contime import extensions
from contime.errors import InputError


def _built_in() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def names() -> list[str]:
    return sorted({*_built_in(), *extensions.find("methods")})


def module_name(name: str) -> str:
    if name not in names():
        raise InputError(f"method: {name!r} is not one of {', '.join(names())}")
    if not (path := extensions.find("methods").get(name)):
        return f"{__name__}.{name.replace('-', '_')}"
    if name in _built_in():
        raise InputError(f"{path}: {name} is the name of a built-in method; rename the file")
    return extensions.module_name("methods", name)


def get(name: str) -> ModuleType:
    if (module := module_name(name)).startswith(__name__):
        return importlib.import_module(module)
    if not hasattr(added := extensions.load("methods", name), "INPUTS"):
        raise InputError(f"{added.__file__}: a classifier of notes or images must define INPUTS")
    return added
