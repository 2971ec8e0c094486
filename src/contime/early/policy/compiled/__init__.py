"""The fast engine: `equations.py` with its backward pass and Adam, compiled by Numba.

Import from here alone. The modules behind `engine.py` work on raw pointers and check no bounds.
"""

from contime.early.policy.compiled.engine import (
    CompiledEngine,
    CompiledNetwork,
    Episodes,
    Map,
    as_rows,
    draws,
    standardise,
    summarise,
)
from contime.early.policy.compiled.rows import Binned, clock

__all__ = [
    "Binned",
    "CompiledEngine",
    "CompiledNetwork",
    "Episodes",
    "Map",
    "as_rows",
    "clock",
    "draws",
    "standardise",
    "summarise",
]
