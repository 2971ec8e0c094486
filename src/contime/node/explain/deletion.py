"""Test whether saliency is faithful: delete a note's top words, or others, and predict again."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from contime.node.contract import Matrix
from contime.node.explain.saliency import saliency
from contime.node.explain.word_saliency import word_weights
from contime.node.features import Tfidf
from contime.node.model import Model
from contime.node.settings import Settings
from contime.node.text import vocabulary

DELETED = 5


def deletions(model: Model, notes: Sequence[str], seed: int) -> pd.DataFrame:
    """Per note, the predicted class's probability before and after each kind of deletion.

    `row` is the note's position. `top` deletes the five most salient terms, `matched` five others
    of like frequency, and `random` any five. A note with under ten terms is left out.
    """
    rng, probability = np.random.default_rng(seed), model.predict_proba(notes)
    target = probability.argmax(1)
    scores = saliency(model, notes, target)
    terms = model.features
    if not isinstance(terms, Tfidf):
        terms, scores = _by_word(model, notes, scores)
    x = terms.transform(notes)
    usable = np.flatnonzero(x.getnnz(axis=1) >= 2 * DELETED)
    if not len(usable):
        return pd.DataFrame()
    edited: dict[str, list[str]] = {"top": [], "matched": [], "random": []}
    for row in usable.tolist():
        columns = rng.permutation(x[row].indices)  # so that ties fall at random
        ranked = columns[np.argsort(-scores[row].toarray()[0, columns], kind="stable")]
        top, others = ranked[:DELETED], rng.permutation(ranked[DELETED:])
        matched = like_frequency(top, others, terms.idf)
        for name, gone in ("top", top), ("matched", matched), ("random", columns[:DELETED]):
            edited[name].append(delete(terms, notes[row], gone))
    probability, target, index = probability[usable], target[usable], np.arange(len(usable))
    return pd.DataFrame(
        {
            "row": usable,
            "before": probability[index, target],
            **{name: model.predict_proba(texts)[index, target] for name, texts in edited.items()},
        }
    )


def _by_word(model: Model, notes: Sequence[str], scores: Matrix) -> tuple[Tfidf, Matrix]:
    """Sum the saliency of other columns, such as word pieces, for each whole word."""
    terms = Tfidf.fit(notes, Settings(words=10**9, ngrams=1), "cpu")[0]
    columns, tokens = vocabulary.positions(terms.words), [terms.read(note) for note in notes]
    weights = np.concatenate(list(word_weights(model, notes, tokens, [scores])))[:, 0]
    where = [(row, columns[word.text]) for row, note in enumerate(tokens) for word in note]
    return terms, sparse.csr_matrix((weights, np.transpose(where)), (len(notes), len(columns)))


def like_frequency(top: np.ndarray, others: np.ndarray, idf: np.ndarray) -> list[int]:
    """For each of `top` in turn, pick the unused one of `others` that is nearest in frequency."""
    left, chosen = list(others), []
    for column in top:
        chosen.append(left.pop(int(np.argmin(np.abs(idf[left] - idf[column])))))
    return chosen


def delete(terms: Tfidf, text: str, columns: Collection[int]) -> str:
    letters = list(text)
    for start, end, (column,) in terms.spans(text, terms.read(text)):
        if column in columns:
            letters[start:end] = " " * (end - start)
    return "".join(letters)
