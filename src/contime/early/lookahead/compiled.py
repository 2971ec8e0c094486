"""How this package compiles. No kernel allocates, and none divides by zero."""

from functools import partial
from typing import Any

import numpy as np
from numba.extending import intrinsic

from contime.early.jit import cached

# Without reference counts and wrappers there is far less to compile.
kernel = partial(cached, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)
inner = partial(kernel, no_cpython_wrapper=True)  # for other kernels alone to call


def _chooser(comparison: str) -> Any:
    """`max` or `min` of two numbers. Numba would compile its own for each caller and type."""

    def typer(context: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
            compare = builder.fcmp_ordered if kind.name.startswith("float") else builder.icmp_signed
            return builder.select(compare(comparison, pair[1], pair[0]), pair[1], pair[0])

        kind = context.unify_types(a, b)
        return kind(kind, kind), emit

    return intrinsic(typer)


larger, smaller = _chooser(">"), _chooser("<")


def plain(array: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """Contiguous and writable, and copied only if need be. Any other kind would compile again."""
    return np.require(array, dtype, ["C", "W", "E"])
