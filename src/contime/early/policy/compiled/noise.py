"""Draw random numbers that depend only on the seed, the series' id and the decision's number.

The same functions run on numbers in the kernels, and on arrays in NumPy.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numba.extending import register_jitable


def series_keys(ids: Iterable[str]) -> np.ndarray:
    digests = (hashlib.blake2b(str(name).encode(), digest_size=8).digest() for name in ids)
    return np.frombuffer(b"".join(digests), "<u8").copy()


@register_jitable
def mix(key: Any, counter: Any) -> Any:
    """Output number `counter` of the SplitMix64 generator (Steele et al. 2014)."""
    z = key + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@register_jitable
def _uniform(key: Any, counter: Any) -> Any:
    return (np.float64(mix(key, counter) >> np.uint64(40)) + 0.5) / 2.0**24


@register_jitable
def stop_draw(key: Any, decision: Any) -> Any:
    """Draw a uniform number on (0, 1)."""
    return _uniform(key, 3 * decision)


@register_jitable
def hop_draw(key: Any, decision: Any) -> Any:
    """Draw a standard normal number, by Box and Muller's transform."""
    radius = np.sqrt(-2.0 * np.log(np.float32(_uniform(key, 3 * decision + 1))))
    return radius * np.cos(np.float32(2.0 * np.pi * _uniform(key, 3 * decision + 2)))
