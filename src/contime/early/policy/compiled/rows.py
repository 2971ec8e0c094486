"""Series on a grid of equal steps, as the engine reads them."""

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
        """[rows] the index of each row's series."""
        return np.repeat(np.arange(len(self.end)), np.diff(self.offsets))


@register_jitable
def clock(t: Any, steps: int, horizon: float) -> Any:
    """0 … `steps` in the data's unit. Binning uses this too, so rounding cannot leak the future."""
    return (t >= steps) * horizon + (t < steps) * (t * horizon / steps)
