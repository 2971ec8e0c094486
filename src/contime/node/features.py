"""Turning inputs into a matrix, with statistics from the training rows alone.

Each class is a dataclass of arrays and JSON values, which is how a model file stores it.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol, Self

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from contime.errors import InputError
from contime.node.contract import Inputs, Kind, Matrix
from contime.node.inputs import numbers, texts
from contime.node.settings import Settings
from contime.node.words import placed_terms, terms, words

# The settings that features read: grid points that agree on them share one matrix.
FEATURE_SETTINGS = ("words", "ngrams", "size", "max_tokens", "checkpoint")


class Features(Protocol):
    @classmethod
    def fit(cls, inputs: Inputs, settings: Any, device: torch.device) -> tuple[Self, Matrix]:
        """The features, and the training rows after them."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def transform(self, inputs: Inputs, device: torch.device | None = None) -> Matrix: ...


@dataclass(frozen=True)
class Tfidf:
    words: list[str]
    idf: np.ndarray  # [words]
    ngrams: int

    @classmethod
    def fit(cls, inputs: Inputs, settings: Settings, device: torch.device) -> tuple[Self, Matrix]:
        notes = _with_words(inputs)
        vectorizer = _vectorizer(settings.ngrams, max_features=settings.words)
        matrix = vectorizer.fit_transform(notes)
        matrix.sort_indices()
        vocabulary = vectorizer.get_feature_names_out().tolist()
        return cls(vocabulary, vectorizer.idf_, settings.ngrams), matrix

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.words),)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @cached_property
    def _fitted(self) -> TfidfVectorizer:
        vectorizer = _vectorizer(self.ngrams, vocabulary=self._columns)
        vectorizer.idf_ = self.idf
        return vectorizer

    def transform(self, inputs: Inputs, device: torch.device | None = None) -> Matrix:
        notes = texts(inputs)
        if not notes:
            return sparse.csr_matrix((0, len(self.words)), dtype=np.float32)
        return self._fitted.transform(notes)

    def spans(self, text: str) -> list[tuple[int, int, int]]:
        """The start, end and column of each known term of a note."""
        placed = placed_terms(text, self.ngrams)
        return [(a, b, self._columns[term]) for a, b, term in placed if term in self._columns]


def _vectorizer(ngrams: int, **options: Any) -> TfidfVectorizer:
    analyzer = partial(terms, ngrams=ngrams)
    return TfidfVectorizer(analyzer=analyzer, sublinear_tf=True, dtype=np.float32, **options)


def _with_words(inputs: Inputs) -> list[str]:
    notes = texts(inputs)
    if not any(map(words, notes)):
        raise InputError("none of the training notes holds a word")
    return notes


@dataclass(frozen=True)
class Tokens:
    """Words in order: [n, longest]. 0 pads, 1 is an unknown word, 2 starts every note."""

    words: list[str]
    max_tokens: int

    @classmethod
    def fit(cls, inputs: Inputs, settings: Settings, device: torch.device) -> tuple[Self, Matrix]:
        notes = [words(note)[: settings.max_tokens] for note in _with_words(inputs)]
        counts = Counter(word for note in notes for word in note)
        # Words seen once stay unknown, so that the unknown word's vector is trained too.
        known = [word for word, count in counts.most_common(settings.words) if count > 1]
        features = cls(known, settings.max_tokens)
        return features, features._padded(notes)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.words) + 3,)

    def transform(self, inputs: Inputs, device: torch.device | None = None) -> Matrix:
        return self._padded([words(note)[: self.max_tokens] for note in texts(inputs)])

    def _padded(self, notes: list[list[str]]) -> np.ndarray:
        index = {word: i + 3 for i, word in enumerate(self.words)}
        return padded([[2, *(index.get(word, 1) for word in note)] for note in notes])


def padded(sequences: list[list[int]]) -> np.ndarray:
    """[n, longest], filled with 0 on the right."""
    array = np.zeros((len(sequences), max(map(len, sequences), default=1)), dtype=np.int32)
    for row, sequence in zip(array, sequences, strict=True):
        row[: len(sequence)] = sequence
    return array


@dataclass(frozen=True)
class Pixels:
    """Images shrunk by area averaging, less the mean image, over one common spread."""

    original: list[int]  # the height and width of the images as given
    mean: np.ndarray  # [height, width] after shrinking
    spread: float

    @classmethod
    def fit(cls, inputs: Inputs, settings: Settings, device: torch.device) -> tuple[Self, Matrix]:
        original = np.shape(next(iter(inputs)))
        small = _shrunk(inputs, original, tuple(min(side, settings.size) for side in original))
        mean = small.mean(0, dtype=np.float64).astype(np.float32)
        small -= mean
        spread = float(small.std()) or 1.0
        small /= spread
        return cls(list(original), mean, spread), small.reshape(len(small), -1)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mean.shape

    def transform(self, inputs: Inputs, device: torch.device | None = None) -> Matrix:
        small = _shrunk(inputs, tuple(self.original), self.shape)
        return ((small - self.mean) / self.spread).reshape(-1, self.mean.size)


def _shrunk(inputs: Inputs, original: tuple[int, ...], shape: tuple[int, ...]) -> np.ndarray:
    # PyTorch shares the array's memory, which must then be writable and in order.
    images = np.require(numbers(inputs, original), requirements=["C", "W"])
    pool = torch.nn.AdaptiveAvgPool2d((shape[0], shape[1]))
    return (
        images.copy()
        if shape == original
        else pool(torch.from_numpy(images)[:, None])[:, 0].numpy()
    )


@dataclass(frozen=True)
class Points:
    """Vectors, each coordinate standardised."""

    mean: np.ndarray  # [dimensions]
    spread: np.ndarray

    @classmethod
    def fit(cls, inputs: Inputs, settings: Settings, device: torch.device) -> tuple[Self, Matrix]:
        points = numbers(inputs)
        spread = points.std(0, dtype=np.float64).astype(np.float32)
        mean = points.mean(0, dtype=np.float64).astype(np.float32)
        features = cls(mean, np.where(spread > 0, spread, 1))
        return features, features.transform(points)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mean.shape

    def transform(self, inputs: Inputs, device: torch.device | None = None) -> Matrix:
        return (numbers(inputs, self.shape) - self.mean) / self.spread


def features_for(method: Any, kind: Kind, settings: Settings) -> type[Features]:
    """The method's own choice, or else the usual features of that kind of input."""
    own = method.features(kind, settings) if hasattr(method, "features") else None
    usual: dict[Kind, type[Features]] = {"notes": Tfidf, "images": Pixels, "points": Points}
    return own or usual[kind]
