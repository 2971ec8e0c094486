"""Find the prefix encoders by name: those in this package, and those in a study's `encoders/`.

An encoder is a module that defines a subclass of `torch.nn.Module` named `Encoder`:

    Encoder(variables: int, hidden: int)
    forward(values, mask, time) -> [batch, steps, hidden]

The timeline is cut into equal steps. `values` [batch, steps, variables] holds each step's
standardised means, and 0 where `mask`, of the same shape, is 0 and not 1. `time` [steps] is the end
of each step, as a fraction of the timeline. A live series is passed with its steps so far.

The embedding of a step may depend only on that step and the earlier ones of its own series. It is
read at the steps that hold an observation, and stands until the next of them.
"""

import importlib
import pkgutil
from types import ModuleType

from contime import extensions
from contime.errors import InputError

DEFAULT = "gru-d"  # the paper's encoder, which has a compiled engine


def _built_in() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def names() -> list[str]:
    """List the encoders as users spell them: `ode_rnn.py` is `ode-rnn`."""
    return sorted({*_built_in(), *extensions.find("encoders")})


def module_name(name: str) -> str:
    """Return the name of the encoder's module, without importing it."""
    if name not in names():
        raise InputError(f"unknown encoder {name!r}: choose one of {', '.join(names())}")
    if name not in _built_in():
        return extensions.module_name("encoders", name)
    if path := extensions.find("encoders").get(name):
        raise InputError(f"{path}: {name!r} is a built-in encoder; give the file another name")
    return f"{__name__}.{name.replace('-', '_')}"


def get(name: str) -> ModuleType:
    """Import the module that defines the `Encoder` of this name."""
    module = module_name(name)
    if name in _built_in():
        return importlib.import_module(module)
    return extensions.load("encoders", name)
