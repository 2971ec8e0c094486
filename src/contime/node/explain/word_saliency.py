"""Share out the saliency of a model's features, such as word pairs, among a note's words."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from contime.node.contract import Matrix, Span
from contime.node.explain.saliency import saliency_by_class
from contime.node.model import Model
from contime.node.text.corpus import Corpus
from contime.node.text.words import Tokenized, Word, words_with_offsets

CHUNK = 100  # notes whose spans are held at once


def tokenize(model: Model, notes: Iterable[str]) -> list[list[Word]]:
    """Split each note into the words that the model reads."""
    return list(map(getattr(model.features, "read", words_with_offsets), notes))


def word_weights(model: Model, notes: Iterable[str], tokens: Tokenized) -> Iterator[np.ndarray]:
    """Yield what each word of a note adds to each class: [words, classes].

    A column's saliency is shared evenly among its spans in the note, and then among the words
    there. A token that is no word, such as a comma, counts for the word before it.
    """
    texts, scores = list(notes), saliency_by_class(model, Corpus.of(notes))
    for start in range(0, len(texts), CHUNK):
        rows = slice(start, start + CHUNK)
        yield from _word_weights(model, texts[rows], tokens[rows], [x[rows] for x in scores])


def _word_weights(
    model: Model, notes: list[str], tokens: Tokenized, scores: list[Matrix]
) -> list[np.ndarray]:
    """Treat the notes as one long text, so that NumPy handles all their spans at once."""
    spans: list[list[Span]] = [
        model.features.spans(n, t) if t else [] for n, t in zip(notes, tokens, strict=True)
    ]
    row, counts = np.repeat(np.arange(len(notes)), list(map(len, spans))), list(map(len, tokens))
    first_word, shift = np.cumsum([0, *counts]), np.cumsum([0, *map(len, notes)])[:-1]
    weights = np.zeros((first_word[-1], len(scores)))
    if len(row):
        span_starts, span_ends, columns = zip(*chain.from_iterable(spans), strict=True)
        bounds = np.array([(word.start, word.end) for note in tokens for word in note])
        starts, ends = bounds.T + shift.repeat(counts)
        last = np.maximum(starts.searchsorted(span_ends + shift[row]) - 1, first_word[row])
        first = np.minimum(ends.searchsorted(span_starts + shift[row], "right"), last)
        span = np.repeat(np.arange(len(row)), list(map(len, columns)))
        column = np.fromiter(chain.from_iterable(columns), int)
        cells = row[span] * scores[0].shape[1] + column
        _, cell, uses = np.unique(cells, return_inverse=True, return_counts=True)
        for weight, x in zip(weights.T, scores, strict=True):
            share = np.asarray(x[row[span], column]).ravel() / uses[cell]
            share = np.bincount(span, share, len(row)) / (last - first + 1)
            for offset in range((last - first).max() + 1):
                inside = first + offset <= last
                weight += np.bincount(first[inside] + offset, share[inside], len(weight))
    return np.split(weights, first_word[1:-1])
