"""Choosing a model's terms, and weighing them.

A model file lists its terms, so a term is kept only if the notes of several patients hold it.
The weights are scikit-learn's sublinear TF-IDF, to which the tests hold them. They are written
out because importing scikit-learn takes longer than classifying thousands of notes.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import count, repeat
from typing import Self

import numpy as np
from scipy import sparse

from contime.errors import InputError
from contime.node.contract import Inputs
from contime.node.text.corpus import Corpus
from contime.node.text.words import words


@dataclass(frozen=True)
class Privacy:
    owners: np.ndarray  # [notes] a number for each patient; copies of a note have one owner
    minimum: int  # of owners, for anything that is kept

    @classmethod
    def of(cls, notes: Inputs, patients: np.ndarray | None, minimum: int) -> Self:
        """Without `patients`, each different note counts as a patient."""
        owners = np.arange(len(notes))
        if minimum > 1:
            copies = Corpus.of(notes).read(_copies)
            _, first, which = np.unique(copies, return_index=True, return_inverse=True)
            owners = first[which]
        if patients is not None:
            owners = np.unique(patients, return_inverse=True)[1][owners]
        return cls(owners, minimum)

    def allows(self, counts: sparse.csr_matrix) -> np.ndarray:
        """[terms] from counts [notes, terms]."""
        notes = np.arange(len(self.owners))
        owned = sparse.csr_matrix((np.ones(len(notes), np.float32), (self.owners, notes)))
        return (owned @ counts).getnnz(axis=0) >= self.minimum

    def kept(self, names: Sequence[str], counts: sparse.csr_matrix) -> np.ndarray:
        """The columns of a `tally` that are allowed, in alphabetical order."""
        allowed = np.flatnonzero(self.allows(counts)).tolist()
        return np.array(sorted(allowed, key=names.__getitem__), int)

    def require(self, kept: Sequence[str]) -> None:
        if not kept:
            raise InputError(
                f"no word is in the training notes of {self.minimum} patients, counting copies of "
                "a note once, and a model file keeps no rarer word; give more notes, or in Python "
                "lower the setting min_patients"
            )


def _copies(notes: Sequence[str]) -> np.ndarray:
    """[notes] one number for those with the same words."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    return np.array([numbers[" ".join(words(note, "signs"))] for note in notes], int)


def positions(names: Iterable[str]) -> dict[str, int]:
    return {name: column for column, name in enumerate(names)}


def counted(rows: Iterable[Iterable[str]], columns: Mapping[str, int]) -> sparse.csr_matrix:
    """[rows, columns]: how often each row holds each term. Other terms are passed over."""
    return _counts((map(columns.get, row, repeat(-1)) for row in rows), columns)


def tally(rows: Iterable[Iterable[str]]) -> tuple[list[str], sparse.csr_matrix]:
    """Every term, in the order met, and its count in each row."""
    columns: dict[str, int] = defaultdict(count().__next__)
    counts = _counts((map(columns.__getitem__, row) for row in rows), columns)
    return list(columns), counts


def among(
    names: Sequence[str], counts: sparse.csr_matrix, columns: Mapping[str, int]
) -> sparse.csr_matrix:
    """What `counted` gives, from a `tally`."""
    held = np.flatnonzero(counts.getnnz(axis=0))
    column = np.array([columns.get(names[i], -1) for i in held.tolist()], int)
    kept = counts[:, held[column >= 0]]
    placed = kept.data, column[column >= 0][kept.indices], kept.indptr
    return sparse.csr_matrix(placed, (counts.shape[0], len(columns)))


def _counts(rows: Iterable[Iterable[int]], columns: Sized) -> sparse.csr_matrix:
    """Rows are taken one at a time, so that their terms are never all in memory as text."""
    found, ends = array("i"), [0]
    for row in rows:
        found.extend(row)
        ends.append(len(found))
    column, owner = np.asarray(found), np.repeat(np.arange(len(ends) - 1), np.diff(ends))
    known = column >= 0
    entries = np.ones(known.sum(), np.float32), (owner[known], column[known])
    return sparse.csr_matrix(entries, shape=(len(ends) - 1, len(columns)))


def commonest(
    names: Sequence[str], counts: sparse.csr_matrix, limit: int, privacy: Privacy
) -> tuple[list[str], sparse.csr_matrix]:
    """At most `limit` of the terms that may be kept, in alphabetical order, and their counts."""
    allowed = privacy.kept(names, counts)
    totals = np.asarray(counts.sum(axis=0)).ravel()[allowed]
    kept = allowed[np.sort((-totals).argsort()[:limit])]
    return [names[column] for column in kept], counts[:, kept]


def inverse_frequency(counts: sparse.csr_matrix) -> np.ndarray:
    """[terms]: 1 + log((1 + notes) / (1 + the notes that hold the term))."""
    holding = counts.getnnz(axis=0).astype(np.float32)
    return np.log(np.float32(counts.shape[0] + 1) / (holding + 1)) + 1


def weighed(counts: sparse.csr_matrix, idf: np.ndarray) -> sparse.csr_matrix:
    """(1 + log count) × idf, in rows of unit length."""
    x = counts.tocsc().tocsr()  # a copy with sorted columns, in linear time
    values = (np.log(x.data) + 1) * idf[x.indices]
    row = np.repeat(np.arange(x.shape[0]), np.diff(x.indptr))
    x.data = (values / np.sqrt(np.bincount(row, values * values))[row]).astype(np.float32)
    return x
