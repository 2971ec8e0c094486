"""Operations on long arrays that NumPy lacks, or does slowly."""

import numpy as np
import pyarrow as pa


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges of `counts[i]` numbers from `starts[i]`, end to end."""
    numbers = np.repeat(starts + counts - np.cumsum(counts, dtype=starts.dtype), counts)
    numbers += np.arange(len(numbers), dtype=starts.dtype)
    return numbers


def ranks(values: np.ndarray) -> np.ndarray:
    """The inverse that `np.unique` gives. Hashing first leaves only the distinct values to sort."""
    coded = pa.array(values).dictionary_encode()
    return np.unique(coded.dictionary.to_numpy(), return_inverse=True)[1][coded.indices.to_numpy()]


def distinct(values: np.ndarray) -> np.ndarray:
    """`np.unique`, which sorts only if it must count; its hashing is slower for whole numbers."""
    return np.unique(values, return_counts=True)[0]
