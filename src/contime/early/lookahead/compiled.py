"""Numba decorators for lookahead's compiled functions, which never allocate or divide by zero."""

from functools import partial
from typing import Any

import numpy as np
from numba import njit

from contime.jit import cached

# Without reference counts and wrappers there is far less to compile.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
kernel: Any = partial(cached, nogil=True, **_OPTIONS)
# For kernels alone to call. Their cache entries hold its code, so it needs none of its own.
inner: Any = partial(njit, no_cpython_wrapper=True, **_OPTIONS)
inline = inner(inline="always")  # for those that compile faster as a part of their caller
# With `fastmath`, a function that stayed apart would round otherwise when read from the cache.
relaxed = partial(inner, forceinline=True)


def plain(array: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """Make an array contiguous and writable, since any other kind would compile a kernel again."""
    return np.require(array, dtype, ["C", "W", "E"])
