"""Bin series into the compiled engine's input: one row for each time step with an observation."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from contime.early.policy.compiled.layers import padded
from contime.early.policy.compiled.layout import aligned_zeros
from contime.jit import cached

OUTLIER = 10.0  # standard deviations; values beyond are clipped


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


@cached(error_model="numpy")
def standardise(row: np.ndarray, sums: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> None:
    """Fill an input row from its step's sums and counts [2, variables]."""
    for v in range(len(centre)):
        z = (sums[0, v] / sums[1, v] - centre[v]) / scale[v]
        clipped = OUTLIER if z > OUTLIER else z if z > -OUTLIER else -OUTLIER
        row[v] = clipped if sums[1, v] > 0 else np.nan
    row[len(centre) :] = np.nan


@cached(boundscheck=True, nogil=True)
def summarise(
    series: tuple[np.ndarray, ...],
    edges: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    rows: Binned,
) -> None:
    """Fill the rows' features, steps and offsets, on steps that end at the `edges`."""
    offsets, time, variable, value = series
    row, sums = 0, np.zeros((2, len(centre)))
    for i in range(len(offsets) - 1):
        n = offsets[i]
        for k in range(len(edges)):
            first = n
            while n < offsets[i + 1] and time[n] <= edges[k]:
                sums[0, variable[n]] += value[n]
                sums[1, variable[n]] += 1
                n += 1
            if n > first:
                standardise(rows.features[row], sums, centre, scale)
                sums.fill(0.0)
                rows.step[row] = k + 1
                row += 1
        rows.offsets[i + 1] = row


def as_rows(embeddings: np.ndarray) -> np.ndarray:
    """Pad embeddings [rows, hidden] to be the input rows of a network without GRU-D."""
    count, hidden = embeddings.shape
    rows = aligned_zeros(count, padded(hidden))
    rows[:, :hidden] = embeddings
    return rows
