"""A note cut into pieces, each with its saliency."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from contime.node import inputs
from contime.node.model import Model
from contime.node.saliency import Target, saliency

Piece = tuple[str, float]


def highlight(model: Model, texts: Sequence[str], target: Target = None) -> list[list[Piece]]:
    """Each note cut into pieces that join to give it back, with the saliency of each piece."""
    notes = inputs.texts(texts)
    rows = saliency(model, notes, target)
    return [_pieces(model, note, row) for note, row in zip(notes, rows, strict=True)]


def _pieces(model: Model, note: str, row: Any) -> list[Piece]:
    """A term's saliency is shared evenly among its occurrences, and then among its words."""
    spans = model.features.spans(note)
    of_term = dict(zip(row.indices, row.data, strict=True))
    occurrences = np.bincount([column for *_, column in spans])
    edges = sorted({0, len(note), *(edge for span in spans for edge in span[:2])})
    pieces = [note[a:b] for a, b in itertools.pairwise(edges)]
    position, weights = {edge: i for i, edge in enumerate(edges)}, np.zeros(len(pieces))
    for start, end, column in spans:
        inside = [i for i in range(position[start], position[end]) if pieces[i].strip()]
        weights[inside] += of_term.get(column, 0.0) / occurrences[column] / len(inside)
    return list(zip(pieces, weights.tolist(), strict=True))
