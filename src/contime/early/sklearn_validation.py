"""Checking plain arrays with scikit-learn, whose messages its users and its tools expect."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array, check_X_y
from sklearn.utils.multiclass import type_of_target

from contime.data.readers import is_frame
from contime.errors import InputError

_GAPS = {"allow_nd": True, "ensure_all_finite": False}  # the readers name an infinite value


def checked(X: Any) -> Any:
    """Check `X` if it is a plain array."""
    with _as_input_error():
        return check_array(X, **_GAPS) if _is_plain(X) else X


def checked_pair(X: Any, y: Any) -> tuple[Any, Any]:
    """Check `X` and its labels if both are plain arrays."""
    if not _is_plain(X) or not (y is None or _is_plain(y)):
        return checked(X), y
    with _as_input_error():
        X, y = check_X_y(X, y, ensure_min_samples=2, ensure_min_features=2, **_GAPS)
        if y.dtype.kind == "f" and type_of_target(y) == "continuous":
            raise ValueError("the labels are continuous numbers, not classes")
    return X, y


def _is_plain(given: Any) -> bool:
    """Whether it is an array, but neither masked nor nested: the readers check those better."""
    if issparse(given):
        return True
    if is_frame(given) or np.ma.isMaskedArray(given) or hasattr(given, "index"):
        return False
    nested = isinstance(given, np.ndarray) and given.dtype == object and given.ndim == 1
    return hasattr(given, "__array__") and not nested


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(" ".join(str(error).split())) from None
