"""Draw random numbers that depend only on the seed, the series' id and the decision's number."""

import hashlib
import math
from collections.abc import Iterable

import numpy as np
from numba.extending import register_jitable


def series_keys(ids: Iterable[str]) -> np.ndarray:
    digests = (hashlib.blake2b(str(name).encode(), digest_size=8).digest() for name in ids)
    return np.frombuffer(b"".join(digests), "<u8").copy()


@register_jitable
def mix(key: np.uint64, counter: int) -> np.uint64:
    """Output number `counter` of the SplitMix64 generator (Steele et al. 2014)."""
    z = key + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@register_jitable
def _uniform(key: np.uint64, counter: int) -> float:
    return (float(mix(key, counter) >> np.uint64(40)) + 0.5) / 2.0**24


@register_jitable
def stop_draw(key: np.uint64, decision: int) -> float:
    """Draw a uniform number on (0, 1)."""
    return _uniform(key, 3 * decision)


@register_jitable
def hop_draw(key: np.uint64, decision: int) -> float:
    """Draw a standard normal number, by Box and Muller's transform."""
    radius = math.sqrt(-2.0 * math.log(np.float32(_uniform(key, 3 * decision + 1))))
    return radius * math.cos(np.float32(2.0 * math.pi * _uniform(key, 3 * decision + 2)))
