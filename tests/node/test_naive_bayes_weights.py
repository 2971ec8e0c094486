"""The weights that notes give to logistic regression, and reading them once for all folds."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from contime import TextClassifier
from contime.node.contract import Examples
from contime.node.settings import Settings
from contime.node.text import clinical_features
from contime.node.text.corpus import Corpus
from contime.node.text.naive_bayes_weights import NaiveBayesWeights


def bags(rows, width, density):
    return sparse.csr_matrix(np.random.default_rng(0).random((rows, width)) < density, dtype="f")


@pytest.mark.parametrize("classes", [2, 5])
def test_undoing_the_weights_keeps_the_logits(classes):
    x, random = bags(60, 12, 0.3), np.random.default_rng(1)
    column_scale = random.uniform(0.5, 1, 12).astype("f")
    weights, fitted_on = NaiveBayesWeights.fit(
        Examples(x, np.arange(60) % classes), column_scale, seed=0
    )
    mapped = np.hstack([x.toarray() * weights.scale, x @ weights.log_ratio - weights.centre])
    assert fitted_on.toarray()[:, :12] == pytest.approx(mapped[:, :12], rel=1e-5)
    weight, bias = random.normal(size=(12 + classes, 3)), random.normal(size=3)
    slopes, intercepts = weights.undo(weight, bias)
    assert x @ slopes + intercepts == pytest.approx(mapped @ weight + bias, abs=1e-5)


def test_a_column_votes_for_the_class_that_holds_it():
    labels = np.arange(40) % 2
    x = sparse.csr_matrix(np.column_stack([labels, np.ones(40)]), dtype="f")
    weights, _ = NaiveBayesWeights.fit(Examples(x, labels), np.ones(2, "f"), seed=0)
    assert (weights.log_ratio > 0).tolist() == [[False, True], [False, False]]
    # 20 of 20 notes, with 40 more at even odds, is 1/6 above a half, or a third of its spread.
    assert weights.scale[0] / weights.scale[1] == pytest.approx((0.15 + 1 / 3) / 0.15)


def test_no_patient_votes_on_their_own_notes():
    """The labels are noise, which a patient's other notes would give away."""
    patients = np.arange(900) // 3
    x, labels = bags(300, 600, 0.01)[patients], np.random.default_rng(2).integers(2, size=300)

    def agreement(groups):
        train = Examples(x, labels[patients], groups=groups)
        votes = NaiveBayesWeights.fit(train, np.ones(600, "f"), seed=0)[1][:, -1].toarray().ravel()
        return np.corrcoef(votes, train.labels)[0, 1]

    assert abs(agreement(patients)) < 0.2 < 0.5 < agreement(None)


NOTES = [f"Seen {i % 7}x, {'no ' * (i % 2)}pain{i % 5}. HR {60 + i}" for i in range(90)]


def test_a_part_of_a_corpus_learns_nothing_from_the_rest():
    others = ["seen pain1 zebra", "zebra seen", "zebra HR 900"]
    whole, settings = Corpus.of(others + NOTES), Settings(words=20, min_patients=3)
    shared, x = clinical_features.ClinicalFeatures.fit(Examples(whole[3:], None), settings, "cpu")
    alone, expected = clinical_features.ClinicalFeatures.fit(Examples(NOTES, None), settings, "cpu")
    assert (shared.words, shared.fragments) == (alone.words, alone.fragments)
    assert np.array_equal(shared.cuts, alone.cuts)
    assert np.array_equal(x.toarray(), expected.toarray())
    assert np.array_equal(shared.transform(whole[3:]).toarray(), expected.toarray())
    assert np.array_equal(shared.transform(whole[:3]).toarray(), alone.transform(others).toarray())


def test_cross_validation_counts_the_notes_once(monkeypatch):
    counted, count = [], clinical_features.ParsedNotes.of

    def counting(notes, ngrams):
        counted.append(len(notes))
        return count(notes, ngrams)

    monkeypatch.setattr(clinical_features.ParsedNotes, "of", counting)
    assert TextClassifier().fit(NOTES, np.arange(90) % 2).assessment_
    assert counted == [90]


def test_notes_too_few_to_tune_on_leave_the_model_unsure():
    labels = np.random.default_rng(0).permutation(30) % 2
    fitted = TextClassifier(holdout=0).fit(NOTES[:30], labels)
    assert not fitted.validation_
    assert fitted.predict_proba(NOTES[30:]).max() < 0.9


def test_a_known_sign_at_the_start_does_not_make_a_note_understood(monkeypatch):
    told = []
    monkeypatch.setattr("contime.node.text_predictor.notify", told.append)
    fitted = TextClassifier(holdout=0).fit([f"+ {note}" for note in NOTES], np.arange(90) % 2)
    notes = ["+ Schwindelgefühle und Übelkeit", "zebra " * 20 + "seen", "+", "seen by zebra"]
    fitted.predictor.warn(pd.DataFrame({"id": list("abcd"), "text": notes}))
    assert len(told) == 1
    assert "no word of 'a'," in told[0]
