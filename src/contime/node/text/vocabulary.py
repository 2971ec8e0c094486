"""Count terms, choose a vocabulary that names no patient, and compute TF-IDF.

A model file lists its terms, so a term is kept only if the notes of several patients hold it.
The weights are scikit-learn's sublinear TF-IDF, to which the tests hold them. They are written
out because importing scikit-learn takes longer than classifying thousands of notes.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
from scipy import sparse

from contime.data.duplicates import text_groups
from contime.errors import InputError
from contime.node.contract import Inputs
from contime.node.text.corpus import Corpus

RECORD_NUMBER = re.compile(r"\d{5,}")
MAX_SHARE = 0.25  # a number in more of the notes is the hospital's, and no patient's


@dataclass(frozen=True)
class Privacy:
    """The rule for what a model may keep: only what the notes of several patients hold."""

    patients: np.ndarray  # [notes] a number for each note's patient
    minimum: int  # of patients, for anything that is kept; 1 keeps everything

    @classmethod
    def of(cls, notes: Inputs, patients: np.ndarray | None, minimum: int) -> Self:
        """Number the notes' patients. Copies of a note count as one patient's.

        Where the patients are not named, so do notes that share a record number.
        """
        if patients is not None:
            patients = np.unique(patients, return_inverse=True)[1]
        if minimum == 1:
            return cls(np.arange(len(notes)) if patients is None else patients, minimum)
        notes = Corpus.of(notes)
        if patients is None:
            patients = np.unique(notes.read(_by_record_number), return_inverse=True)[1]
        _, first, which = np.unique(notes.read(text_groups), return_index=True, return_inverse=True)
        return cls(patients[first[which]], minimum)

    def kept(self, names: Sequence[str], counts: sparse.csr_matrix) -> np.ndarray:
        """The columns of counts [notes, terms] that may be kept, in the order of their names."""
        notes = np.arange(len(self.patients))
        member = sparse.csr_matrix((np.ones(len(notes), np.float32), (self.patients, notes)))
        allowed = np.flatnonzero((member @ counts).getnnz(axis=0) >= self.minimum).tolist()
        if self.minimum > 1:
            allowed = [column for column in allowed if not RECORD_NUMBER.search(names[column])]
        return np.array(sorted(allowed, key=names.__getitem__), int)

    def require(self, kept: Sequence[str], met: Sequence[str]) -> None:
        """Refuse an empty vocabulary, saying why none of the terms that were met is kept."""
        if not met:
            raise InputError("none of the training notes holds a word")
        if not kept:
            raise InputError(
                f"no word is in the training notes of {self.minimum} patients, counting copies of "
                "a note once, and a model file keeps no rarer word; give more notes, or in Python "
                "lower the setting min_patients"
            )


def _by_record_number(notes: Sequence[str]) -> np.ndarray:
    """Give one number to notes that share a record number: [notes].

    Of a note's long numbers, the patient's is taken to be the one that recurs in most notes.
    """
    found = [set(RECORD_NUMBER.findall(note)) for note in notes]
    uses = Counter(number for numbers in found for number in numbers)
    patients, first = np.arange(len(notes)), dict[str, int]()
    for row, numbers in enumerate(found):
        if own := [(uses[n], n) for n in numbers if uses[n] <= MAX_SHARE * len(notes)]:
            patients[row] = first.setdefault(max(own)[1], row)
    return patients


def positions(names: Iterable[str]) -> dict[str, int]:
    return {name: column for column, name in enumerate(names)}


def tally(rows: Iterable[Iterable[str]]) -> tuple[list[str], sparse.csr_matrix]:
    """List every term in the order met, and count it in each row: [rows, terms]."""
    columns: dict[str, int] = defaultdict(count().__next__)
    found, ends = array("i"), [0]
    for row in rows:  # one at a time, to spare memory
        found.extend(map(columns.__getitem__, row))
        ends.append(len(found))
    entries = np.ones(len(found), np.float32), np.asarray(found), ends
    counts = sparse.csr_matrix(entries, shape=(len(ends) - 1, len(columns)))
    counts.sum_duplicates()
    return list(columns), counts


def among(
    names: Sequence[str], counts: sparse.csr_matrix, columns: Mapping[str, int]
) -> sparse.csr_matrix:
    """Move the counts of a `tally` to a vocabulary's columns, dropping the other terms."""
    held = np.flatnonzero(counts.getnnz(axis=0))
    column = np.array([columns.get(names[i], -1) for i in held.tolist()], int)
    kept = counts[:, held[column >= 0]]
    entries = kept.data, column[column >= 0][kept.indices], kept.indptr
    return sparse.csr_matrix(entries, (counts.shape[0], len(columns)))


def commonest(
    names: Sequence[str], counts: sparse.csr_matrix, limit: int, privacy: Privacy
) -> tuple[list[str], sparse.csr_matrix]:
    """At most `limit` of the terms that may be kept, in alphabetical order, and their counts."""
    allowed = privacy.kept(names, counts)
    totals = np.asarray(counts.sum(axis=0)).ravel()[allowed]
    kept = allowed[np.sort((-totals).argsort()[:limit])]
    return [names[column] for column in kept], counts[:, kept]


def inverse_frequency(counts: sparse.csr_matrix) -> np.ndarray:
    """The IDF of each term: 1 + log((1 + notes) / (1 + the notes that hold the term))."""
    holding = counts.getnnz(axis=0).astype(np.float32)
    return np.log(np.float32(counts.shape[0] + 1) / (holding + 1)) + 1


def weighed(counts: sparse.csr_matrix, idf: np.ndarray) -> sparse.csr_matrix:
    """Sublinear TF-IDF: (1 + log count) × idf, in rows of unit length."""
    x = counts.tocsc().tocsr()  # a copy with sorted columns, in linear time
    values = (np.log(x.data) + 1) * idf[x.indices]
    row = np.repeat(np.arange(x.shape[0]), np.diff(x.indptr))
    x.data = (values / np.sqrt(np.bincount(row, values * values))[row]).astype(np.float32)
    return x
