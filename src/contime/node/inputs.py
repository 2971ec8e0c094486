"""Check that inputs are notes, images or points, and say which."""

import numpy as np
from scipy import sparse

from contime.errors import InputError
from contime.node.contract import Inputs, Kind
from contime.node.text.words import Terms, words


def kind_of(inputs: Inputs) -> Kind:
    if len(inputs) == 0:
        raise InputError("there are no rows to learn from")
    first = next(iter(inputs))
    if isinstance(first, str):
        return "notes"
    if np.ndim(first) in (1, 2):
        return "points" if np.ndim(first) == 1 else "images"
    raise InputError("inputs must be texts, images [n, height, width] or points [n, dimensions]")


def texts(inputs: Inputs) -> list[str]:
    if isinstance(inputs, str):
        raise InputError("expected a list of notes, not one string")
    notes = list(inputs)
    for row, note in enumerate(notes):
        if not isinstance(note, str):
            raise InputError(f"note at position {row}: {note!r:.40} is not text")
    return notes


def texts_with_words(inputs: Inputs, terms: Terms) -> list[str]:
    notes = texts(inputs)
    if not any(words(note, terms) for note in notes):
        raise InputError("none of the training notes holds a word")
    return notes


def numbers(inputs: Inputs, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Convert rows of the given shape to float32, and refuse any that is not finite."""
    if sparse.issparse(inputs):
        raise InputError("sparse matrices are not taken; give a dense array")
    try:
        if np.iscomplexobj(array := np.asarray(inputs)):
            raise ValueError("Complex data not supported")
        array = array.astype(np.float32, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"inputs must be numbers in rows of one shape: {error}") from None
    if shape is not None and array.shape[1:] != shape:
        raise InputError(f"each row has shape {array.shape[1:]}, but the model knows {shape}")
    finite = np.isfinite(array).all(axis=tuple(range(1, array.ndim)))
    if not finite.all():
        raise InputError(f"row at position {finite.argmin()} holds NaN or infinity")
    return array
