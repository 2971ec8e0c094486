"""Find a classifier of notes or images by name: built in, or in the study folder's methods/.

Each is one module, and `contime.node.contract` says what it must define.
"""

from types import ModuleType

from contime.errors import InputError
from contime.extensions import Registry

_METHODS = Registry(__name__, "methods")
names, module_name = _METHODS.names, _METHODS.module_name


def get(name: str) -> ModuleType:
    # The folder holds a study's halting methods too.
    if not hasattr(method := _METHODS.get(name), "INPUTS"):
        raise InputError(f"{method.__file__}: a classifier of notes or images must define INPUTS")
    return method
