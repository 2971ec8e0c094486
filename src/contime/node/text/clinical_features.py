"""The features of `terms: rich`: words with negation, character n-grams, and quantities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Self

import numpy as np
from scipy import sparse

from contime.node.contract import Device, Examples, Inputs, Matrix, Span
from contime.node.settings import Settings
from contime.node.text import vocabulary
from contime.node.text.corpus import Corpus
from contime.node.text.negation import mark_denied
from contime.node.text.quantities import RAMPS, Measurement, learn_cuts, measurements, ramps
from contime.node.text.vocabulary import Privacy
from contime.node.text.words import (
    Word,
    ngrams_of,
    ngrams_with_offsets,
    words_and_gaps,
    words_with_offsets,
)

FRAGMENT_LENGTHS = (3, 4, 5)
LONGEST_WORD = 40  # a longer one is no word, and its fragments would be many
# Against terms of unit length, and fragments likewise. Chosen on NEISS narratives of 2017.
RAMP_SCALE = 0.2
TERM_SCALE = 0.6  # fragments generalise better to new notes, so terms pay a higher penalty
Measured = Sequence[Sequence[Measurement]]  # of each note


def parse(text: str) -> tuple[list[str], list[int], list[Measurement]]:
    """Find a note's words, where each denial starts, and its measurements."""
    words, gaps = words_and_gaps(text, "rich")
    found = list(measurements(words, gaps))
    return words, mark_denied(words, gaps), found


def fragments_of(word: str) -> list[str]:
    """The character n-grams by which "fractured" resembles "fracture". A denied word has none."""
    if not word[0].isalpha() or not 1 < len(word) <= LONGEST_WORD:
        return []
    marked = f"[{word}]"
    return [marked[i : i + n] for n in FRAGMENT_LENGTHS for i in range(len(marked) - n + 1)]


@dataclass(frozen=True)
class ParsedNotes:
    """Every term, character n-gram and measurement in some notes, before a model selects any."""

    terms: list[str]
    term_counts: Matrix  # [notes, terms]
    fragments: list[str]
    fragment_counts: Matrix  # [notes, fragments]
    measured: Measured

    @classmethod
    def of(cls, notes: Sequence[str], ngrams: int) -> Self:
        measured = []

        def terms_of(note: str) -> list[str]:
            words, _, found = parse(note)
            measured.append(found)
            return ngrams_of(words, ngrams)

        terms, counts = vocabulary.tally(map(terms_of, notes))
        single = [column for column, term in enumerate(terms) if " " not in term]
        fragments, spelling = vocabulary.tally(fragments_of(terms[column]) for column in single)
        return cls(terms, counts, fragments, counts[:, single] @ spelling, measured)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            term_counts=self.term_counts[rows],
            fragment_counts=self.fragment_counts[rows],
            measured=[self.measured[row] for row in rows.tolist()],
        )


@dataclass(frozen=True)
class ClinicalFeatures:
    """TF-IDF of terms, then TF-IDF of character n-grams, then each quantity's ramps."""

    words: list[str]  # the terms
    term_idf: np.ndarray
    ngrams: int
    fragments: list[str]
    fragment_idf: np.ndarray
    quantities: list[str]
    cuts: np.ndarray  # [quantities, RAMPS + 1]

    @classmethod
    def fit(cls, train: Examples, settings: Settings, device: Device) -> tuple[Self, Matrix]:
        notes = Corpus.of(train.inputs)
        privacy = Privacy.of(notes, train.patients, settings.min_patients)
        held: ParsedNotes = notes.read(ParsedNotes.of, settings.ngrams)
        terms, term_counts = vocabulary.commonest(
            held.terms, held.term_counts, settings.words, privacy
        )
        privacy.require(terms, held.terms)
        fragments, fragment_counts = vocabulary.commonest(
            held.fragments, held.fragment_counts, 2 * settings.words, privacy
        )
        features = cls(
            terms,
            vocabulary.inverse_frequency(term_counts),
            settings.ngrams,
            fragments,
            vocabulary.inverse_frequency(fragment_counts),
            *learn_cuts(held.measured, privacy),
        )
        return features, features._matrix(held.measured, term_counts, fragment_counts)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.words) + len(self.fragments) + RAMPS * len(self.quantities),)

    @property
    def column_scale(self) -> np.ndarray:
        """A factor for each column: its penalty in logistic regression falls with the square."""
        is_term = np.arange(self.shape[0]) < len(self.words)
        return np.where(is_term, TERM_SCALE, 1).astype(np.float32)

    @cached_property
    def _terms(self) -> dict[str, int]:
        return vocabulary.positions(self.words)

    @cached_property
    def _fragments(self) -> dict[str, int]:
        return vocabulary.positions(self.fragments)

    @cached_property
    def _quantities(self) -> dict[str, int]:
        return vocabulary.positions(self.quantities)

    def transform(self, inputs: Inputs, device: Device | None = None) -> Matrix:
        held: ParsedNotes = Corpus.of(inputs).read(ParsedNotes.of, self.ngrams)
        terms = vocabulary.among(held.terms, held.term_counts, self._terms)
        fragments = vocabulary.among(held.fragments, held.fragment_counts, self._fragments)
        return self._matrix(held.measured, terms, fragments)

    def _matrix(self, measured: Measured, terms: Matrix, fragments: Matrix) -> Matrix:
        spelt = vocabulary.weighed(fragments, self.fragment_idf)
        # Alone, a foreign note's few chance fragments would be scaled up into evidence.
        spelt.data *= np.repeat(terms.getnnz(axis=1) > 0, spelt.getnnz(axis=1))
        spelt.eliminate_zeros()
        parts = [vocabulary.weighed(terms, self.term_idf), spelt, self._ramps(measured)]
        return sparse.hstack(parts, format="csr")

    def _ramps(self, measured: Measured) -> Matrix:
        """Raise each note's ramps. Of a quantity that it repeats, the highest and lowest count."""
        found = [
            (row, self._quantities[m.name], m.value)
            for row, note in enumerate(measured)
            for m in note
            if m.name in self._quantities
        ]
        table = np.array(found, float).reshape(-1, 3)
        note, quantity = table[:, :2].astype(int).T
        heights = ramps(table[:, 2], self.cuts[quantity])
        entry, ramp = heights.nonzero()
        height, column = heights[entry, ramp], quantity[entry] * RAMPS + ramp
        order, width = np.argsort(-height, kind="stable"), RAMPS * len(self.quantities)
        cells, highest = np.unique((note[entry] * width + column)[order], return_index=True)
        entries = RAMP_SCALE * height[order[highest]], np.divmod(cells, width)
        return sparse.csr_matrix(entries, (len(measured), width), np.float32)

    def read(self, text: str) -> list[Word]:
        """Split a note into words, with each quantity tied to its name and called high or low."""
        tokens, (words, denials, found) = words_with_offsets(text, "rich"), parse(text)
        for word, marked in zip(tokens, words, strict=True):
            word.text = marked
        for start in denials:
            tokens[start].tied = True
        found = [m for m in found if m.name in self._quantities]
        for m in found:
            if not (number := tokens[m.number]).level:
                median = self.cuts[self._quantities[m.name], RAMPS // 2]
                number.level = "higher" if m.value > median else "lower"
                number.quantity, number.value = m.name, m.value
                first, last = sorted((m.word, m.number))
                for word in tokens[first + 1 : last + 1]:
                    word.tied = True
        # A quantity's lowest value raises its ramps below the median, and its highest the others.
        first_ramp = len(self.words) + len(self.fragments)
        for _, group in groupby(sorted(found), attrgetter("name")):
            lowest, *_ = same = list(group)
            column = first_ramp + RAMPS * self._quantities[lowest.name]
            tokens[lowest.number].ramps += (*range(column, column + RAMPS // 2),)
            tokens[same[-1].number].ramps += (*range(column + RAMPS // 2, column + RAMPS),)
        return tokens

    def knows(self, word: Word) -> bool:
        return word.text in self._terms or bool(word.level)

    def spans(self, text: str, tokens: list[Word]) -> list[Span]:
        terms, known = ngrams_with_offsets(tokens, self.ngrams), self._terms
        found: list[Span] = [(a, b, (known[term],)) for a, b, term in terms if term in known]
        for word in tokens:
            fragments = self._fragments_of_words.get(word.text) or self._fragments_of(word.text)
            found.append((word.start, word.end, fragments + word.ramps))
        return found

    def _fragments_of(self, word: str) -> tuple[int, ...]:
        """The columns of a word's character n-grams."""
        known = self._fragments
        return tuple(len(self.words) + known[part] for part in fragments_of(word) if part in known)

    @cached_property
    def _fragments_of_words(self) -> dict[str, tuple[int, ...]]:
        return {term: self._fragments_of(term) for term in self.words if " " not in term}
