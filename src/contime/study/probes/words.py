"""Rank words by their saliency, as the Neural ODE paper's Table 2, and score deleting them."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from contime.node.contract import Examples, Matrix
from contime.node.explain.saliency import saliency, saliency_by_class
from contime.node.explain.word_saliency import word_weights
from contime.node.features import Tfidf
from contime.node.model import Model
from contime.node.settings import Settings
from contime.node.text import vocabulary
from contime.study.analysis.tables import stack
from contime.study.probes.measure import ModelSample, SavedModels

DELETED = 5
MODELS = [
    ("neural-ode", "main"),
    ("neural-ode", "whole-visit"),
    ("latent-ode", "main"),
    ("logistic-regression", "same-words"),
]
IN_ORDER = [("lstm", "main"), ("minilm", "main")]  # these have no column per word


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    means, deleted = [], []
    for sample in saved.load(MODELS + IN_ORDER, saved.sizes["notes"]):
        if len(rows := deletions(sample.model, list(sample.inputs), saved.seed)):
            deleted.append(rows.assign(group=sample.groups[rows.pop("row")], **sample.key))
        if (sample.fit.method, sample.fit.variant) in MODELS:
            means.append(_means(sample, saved).assign(**sample.key))
    return {"words": stack(means), "deletion": stack(deleted)}


def _means(sample: ModelSample, saved: SavedModels) -> pd.DataFrame:
    """Each word's mean attribution to each class, for the words that occur."""
    towards = saliency_by_class(sample.model, sample.inputs)
    words = np.array(sample.model.features.words)
    seen = sample.x.getnnz(axis=0) > 0
    means = np.vstack([np.asarray(attribution.mean(0)) for attribution in towards])
    table = pd.DataFrame(means[:, seen].T, columns=list(saved.dataset.classes), index=words[seen])
    return table.rename_axis(index="word", columns="class").stack().reset_index(name="attribution")


def deletions(model: Model, notes: Sequence[str], seed: int) -> pd.DataFrame:
    """Per note, the predicted class's probability before and after each kind of deletion.

    `row` is the note's position. `top` deletes the five most salient terms, `matched` five others
    of like frequency, and `random` any five. A note with under ten terms is left out.
    """
    rng, probability = np.random.default_rng(seed), model.predict_proba(notes)
    target = probability.argmax(1)
    if isinstance(model.features, Tfidf):
        terms, scores = model.features, saliency(model, notes, target)
    else:
        terms, scores = _by_word(model, notes, target)
    x = terms.transform(notes)
    usable = np.flatnonzero(x.getnnz(axis=1) >= 2 * DELETED)
    edited: dict[str, list[str]] = {"top": [], "matched": [], "random": []}
    for row in usable.tolist():
        columns = rng.permutation(x[row].indices)  # so that ties fall at random
        ranked = columns[np.argsort(-scores[row].toarray()[0, columns], kind="stable")]
        top, others = ranked[:DELETED], rng.permutation(ranked[DELETED:])
        matched = like_frequency(top, others, terms.idf)
        for name, gone in ("top", top), ("matched", matched), ("random", columns[:DELETED]):
            edited[name].append(delete(terms, notes[row], gone))
    after = {name: model.predict_proba(texts) for name, texts in edited.items()}
    own = np.arange(len(usable)), target[usable]
    found = {name: p[own] for name, p in ({"before": probability[usable]} | after).items()}
    return pd.DataFrame({"row": usable} | found)


def _by_word(model: Model, notes: Sequence[str], target: np.ndarray) -> tuple[Tfidf, Matrix]:
    """Sum the saliency of other columns, such as word pieces, for each whole word."""
    terms, _ = Tfidf.fit(Examples(notes, np.empty(0)), Settings(words=10**9, ngrams=1), "cpu")
    columns, tokens = vocabulary.positions(terms.words), [terms.read(note) for note in notes]
    by_class = word_weights(model, notes, tokens)
    weights = np.concatenate([note[:, own] for note, own in zip(by_class, target, strict=True)])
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
