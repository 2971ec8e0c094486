"""Feature extractors, which turn notes, images or points into a matrix.

Each learns its statistics from the training rows alone. It is a dataclass of arrays and JSON
values, which is how a model file stores it. It has

    fit(train, settings, device)   a class method, which returns it and the training rows' matrix
    transform(inputs, device)      the matrix of other rows
    shape                          that of one row

One of notes may also have `read` (a note's words), `knows` (whether a word is in the vocabulary),
`spans` (the characters behind each column) and `truncated` (how many notes it cuts).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from contime.node.contract import Device, Examples, Inputs, Kind, Matrix, Span
from contime.node.inputs import numbers, texts
from contime.node.matrices import ragged
from contime.node.settings import Settings
from contime.node.text import vocabulary
from contime.node.text.clinical_features import ClinicalFeatures
from contime.node.text.vocabulary import Privacy
from contime.node.text.words import (
    Terms,
    Word,
    ngrams_of,
    ngrams_with_offsets,
    words,
    words_with_offsets,
)


class _WordFeatures:
    """The base class of extractors that have a vocabulary."""

    words: list[str]
    terms: Terms

    @cached_property
    def _columns(self) -> dict[str, int]:
        return vocabulary.positions(self.words)

    def read(self, text: str) -> list[Word]:
        return words_with_offsets(text, self.terms)

    def knows(self, word: Word) -> bool:
        return word.text in self._columns


@dataclass(frozen=True)
class Tfidf(_WordFeatures):
    """TF-IDF of words and word n-grams."""

    words: list[str]
    idf: np.ndarray  # [words]
    ngrams: int
    terms: Terms = "plain"

    @classmethod
    def fit(cls, train: Examples, settings: Settings, device: Device) -> tuple[Self, Matrix]:
        privacy = Privacy.of(train.inputs, train.patients, settings.min_patients)
        rows = (ngrams_of(words(note, settings.terms), settings.ngrams) for note in train.inputs)
        met, counts = vocabulary.tally(rows)
        kept, counts = vocabulary.commonest(met, counts, settings.words, privacy)
        privacy.require(kept, met)
        idf = vocabulary.inverse_frequency(counts)
        return cls(kept, idf, settings.ngrams, settings.terms), vocabulary.weighed(counts, idf)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.words),)

    def transform(self, inputs: Inputs, device: Device | None = None) -> Matrix:
        rows = (ngrams_of(words(note, self.terms), self.ngrams) for note in texts(inputs))
        return vocabulary.weighed(
            vocabulary.among(*vocabulary.tally(rows), self._columns), self.idf
        )

    def spans(self, text: str, tokens: list[Word]) -> list[Span]:
        terms = ngrams_with_offsets(tokens, self.ngrams)
        return [(a, b, (self._columns[term],)) for a, b, term in terms if term in self._columns]


@dataclass(frozen=True)
class Tokens(_WordFeatures):
    """Each note's words in order, as ids: 1 is an unknown word, and 2 starts every note."""

    words: list[str]
    max_tokens: int  # 0 reads the whole note
    terms: Terms = "plain"

    @classmethod
    def fit(cls, train: Examples, settings: Settings, device: Device) -> tuple[Self, Matrix]:
        privacy = Privacy.of(train.inputs, train.patients, settings.min_patients)
        rows = [words(note, settings.terms)[: settings.max_tokens or None] for note in train.inputs]
        met, counts = vocabulary.tally(rows)
        # Words seen once stay unknown, so that the unknown word's vector is trained too.
        repeated = counts.multiply(counts.sum(axis=0) > 1).tocsr()
        known, _ = vocabulary.commonest(met, repeated, settings.words, privacy)
        privacy.require(known, met)
        features = cls(known, settings.max_tokens, settings.terms)
        return features, features._ids(rows)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.words) + 3,)

    def transform(self, inputs: Inputs, device: Device | None = None) -> Matrix:
        limit = self.max_tokens or None
        return self._ids([words(note, self.terms)[:limit] for note in texts(inputs)])

    def _ids(self, rows: list[list[str]]) -> Matrix:
        return ragged([[2, *(self._columns.get(word, -2) + 3 for word in row)] for row in rows])

    def spans(self, text: str, tokens: list[Word]) -> list[Span]:
        seen = tokens[: self.max_tokens or None]
        return [(word.start, word.end, (position,)) for position, word in enumerate(seen, 1)]

    def truncated(self, notes: list[str]) -> int:
        if not self.max_tokens:
            return 0
        return sum(len(words(note, self.terms)) > self.max_tokens for note in notes)


@dataclass(frozen=True)
class Points:
    """Vectors, each coordinate standardised."""

    mean: np.ndarray  # the shape of one row of features
    spread: Any  # the same, or one number

    @classmethod
    def fit(cls, train: Examples, settings: Settings, device: Device) -> tuple[Self, Matrix]:
        points = numbers(train.inputs)
        spread = points.std(0, dtype=np.float64).astype(np.float32)
        mean = points.mean(0, dtype=np.float64).astype(np.float32)
        features = cls(mean, np.where(spread > 0, spread, 1))
        return features, features.transform(points)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mean.shape

    def transform(self, inputs: Inputs, device: Device | None = None) -> Matrix:
        return (numbers(inputs, self.shape) - self.mean) / self.spread


@dataclass(frozen=True)
class Pixels(Points):
    """Images shrunk by area averaging, less the mean image, over one common spread."""

    original: list[int]  # the height and width of the images as given

    @classmethod
    def fit(cls, train: Examples, settings: Settings, device: Device) -> tuple[Self, Matrix]:
        original = np.shape(train.inputs[0])
        small = _shrunk(train.inputs, original, [min(side, settings.size) for side in original])
        mean = small.mean(0, dtype=np.float64).astype(np.float32)
        small -= mean
        spread = float(small.std()) or 1.0
        small /= spread
        return cls(mean, spread, list(original)), small.reshape(len(small), -1)

    def transform(self, inputs: Inputs, device: Device | None = None) -> Matrix:
        small = _shrunk(inputs, tuple(self.original), self.shape)
        return super().transform(small).reshape(-1, self.mean.size)


def _shrunk(inputs: Inputs, original: tuple[int, ...], shape: Sequence[int]) -> np.ndarray:
    import torch  # which notes do not need

    images = torch.tensor(numbers(inputs, original))
    return torch.nn.functional.adaptive_avg_pool2d(images, (shape[0], shape[1])).numpy()


def features_for(method: Any, kind: Kind, settings: Settings) -> Any:
    """Return the method's own extractor, or else the usual one for that kind of input."""
    own = method.features(kind, settings) if hasattr(method, "features") else None
    notes = ClinicalFeatures if settings.terms == "rich" else Tfidf
    return own or {"notes": notes, "images": Pixels, "points": Points}[kind]
