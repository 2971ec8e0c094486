"""Find the halting methods by name: the modules here, and the files in a study's `methods/`.

Each offers `fit`, as `contime.early.contract` describes.
"""

from contime.extensions import Registry

_METHODS = Registry(__name__, "methods")
names, path, module_name, get = _METHODS.names, _METHODS.path, _METHODS.module_name, _METHODS.get
