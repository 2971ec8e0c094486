"""Map the saliency of a model's columns back to the words of a note."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from contime.node import inputs
from contime.node.contract import Matrix
from contime.node.explain.saliency import Target, saliency
from contime.node.matrices import dense_row
from contime.node.model import Model
from contime.node.text.words import Word, gaps

Piece = tuple[str, float]


def word_weights(
    model: Model, note: str, tokens: Sequence[Word], scores: Sequence[Matrix], row: int
) -> np.ndarray:
    """Share out the note's `row` of each matrix of saliency among its words: [words, scores].

    A column's saliency is shared evenly among its places in the note, and then among the words
    there. A token that is no word, such as a comma, counts for the word before it.
    """
    weights = np.zeros((len(tokens), len(scores)))
    if not tokens or not (spans := model.features.spans(note)):
        return weights
    start, end, column = np.fromiter(chain.from_iterable(spans), int).reshape(-1, 3).T
    last = np.maximum(np.searchsorted([word.start for word in tokens], end) - 1, 0)
    first = np.minimum(np.searchsorted([word.end for word in tokens], start, "right"), last)
    share = np.column_stack([dense_row(x, row)[column] for x in scores])
    share /= (np.bincount(column)[column] * (last - first + 1))[:, None]
    for offset in range((last - first).max() + 1):
        inside = first + offset <= last
        np.add.at(weights, first[inside] + offset, share[inside])
    return weights


def highlight(model: Model, texts: Sequence[str], target: Target = None) -> list[list[Piece]]:
    """Cut each note into pieces that join to give it back, each with its saliency."""
    notes = inputs.texts(texts)
    scores = saliency(model, notes, target)
    return [_pieces(model, note, scores, row) for row, note in enumerate(notes)]


def _pieces(model: Model, note: str, scores: Matrix, row: int) -> list[Piece]:
    tokens, pieces = model.features.read(note), []
    weights = word_weights(model, note, tokens, [scores], row)[:, 0].tolist()
    for gap, word, weight in zip(gaps(note, tokens), tokens, weights, strict=True):
        pieces += [(gap, 0.0), (note[word.start : word.end], weight)]
    pieces.append((note[tokens[-1].end if tokens else 0 :], 0.0))
    return [piece for piece in pieces if piece[0]]
