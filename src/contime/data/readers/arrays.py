"""Steps on long arrays that NumPy lacks, or takes slowly."""

import numpy as np


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges of `counts[i]` numbers from `starts[i]`, end to end."""
    numbers = np.repeat((starts - (np.cumsum(counts) - counts)).astype(starts.dtype), counts)
    numbers += np.arange(len(numbers), dtype=starts.dtype)
    return numbers


def distinct(values: np.ndarray) -> np.ndarray:
    """`np.unique`, which sorts only if it must count; its hashing is slower for whole numbers."""
    return np.unique(values, return_counts=True)[0]
