"""Check that inputs are notes, images or points, and say which."""

from typing import Any

import numpy as np
import pandas as pd

from contime.errors import InputError
from contime.node.contract import Inputs, Kind


def kind_of(inputs: Inputs) -> Kind:
    first = next(iter(inputs))
    return "notes" if isinstance(first, str) else "images" if np.ndim(first) == 2 else "points"


def texts(inputs: Inputs) -> list[str]:
    if isinstance(inputs, str):
        raise InputError("expected a list of notes, not one string")
    notes = list(inputs)
    for row, note in enumerate(notes):
        if not isinstance(note, str):
            raise InputError(f"note at position {row}: {note!r:.40} is not text")
    return notes


def one_each(values: Any, name: str, rows: int) -> pd.Series:
    """Check that an argument, such as the labels, has one value for each row."""
    array = np.asarray(values, dtype=object)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} should be a 1d array for the {rows} rows, not {array.shape}")
    return pd.Series(array.ravel(), dtype=object)


def numbers(inputs: Inputs, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Convert rows of the given shape to float32, and refuse any that is not finite."""
    from sklearn.utils import check_array  # which is slow to import, and notes do not need

    try:
        lenient = {"ensure_all_finite": False, "ensure_min_samples": 0}
        array = check_array(inputs, dtype=np.float32, order="C", allow_nd=True, **lenient)
    except (TypeError, ValueError) as error:
        cause = str(error).splitlines()[0]  # the rest quotes the data
        raise InputError(f"inputs must be numbers in rows of one shape: {cause}") from None
    if shape is not None and array.shape[1:] != shape:
        raise InputError(f"each row has shape {array.shape[1:]}, but the model knows {shape}")
    finite = np.isfinite(array).all(axis=tuple(range(1, array.ndim)))
    if not finite.all():
        raise InputError(f"row at position {finite.argmin()} holds NaN or infinity")
    return array
