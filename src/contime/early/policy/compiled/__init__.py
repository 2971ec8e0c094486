"""The fast engine: `equations.py` with its backward pass and Adam, compiled by Numba.

Import from here alone. The modules behind `door.py` work on raw pointers and check no bounds.
"""

from contime.early.policy.compiled.engine import (
    CompiledEngine,
    Map,
    Packed,
    Watched,
    draws,
    summarise,
)
from contime.early.policy.compiled.rows import Binned, clock

__all__ = [
    "Binned",
    "CompiledEngine",
    "Map",
    "Packed",
    "Watched",
    "clock",
    "draws",
    "summarise",
]
