"""Hold binned series as the engine reads them, and convert their steps to times."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable


class Binned(NamedTuple):
    """One row for each step that holds an observation."""

    features: np.ndarray  # [rows, variables padded] standardised; NaN where there is no value
    step: np.ndarray  # [rows] 1 … steps, as int16, which spares misses of the cache
    offsets: np.ndarray  # [series + 1]
    end: np.ndarray  # [series]
    keys: np.ndarray  # [series] of the noise behind sampled actions
    steps: int
    horizon: float

    @property
    def owner(self) -> np.ndarray:
        """The index of each row's series: [rows]."""
        return np.repeat(np.arange(len(self.end)), np.diff(self.offsets))


@register_jitable
def clock(t: Any, steps: int, horizon: float) -> Any:
    """Convert steps to the data's unit. Binning uses this too, so rounding leaks no future."""
    return (t >= steps) * horizon + (t < steps) * (t * horizon / steps)
