"""Saliency recovers planted words, and integrated gradients add up."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits

from contime.errors import InputError
from contime.node.contract import Examples
from contime.node.explain.phrases import phrases, top_phrases
from contime.node.explain.saliency import saliency
from contime.node.text.vocabulary import Privacy
from contime.node.training.tuning import fit
from contime.study.probes.words import deletions

PLANTED = [{"sprain", "rash"}, {"sepsis", "stroke"}, {"asthma", "wheeze"}]


def planted_notes(rows, seed):
    random, labels = np.random.default_rng(seed), np.arange(rows) % 3
    filler = [f"w{i}" for i in range(60)]
    bags = [[*random.choice(filler, 10), random.choice(sorted(PLANTED[c]))] for c in labels]
    return Examples([" ".join(random.permutation(bag)) for bag in bags], labels)


NOTES = planted_notes(60, seed=2).inputs


@pytest.fixture(scope="module", params=["neural-ode", "latent-ode", "logistic-regression"])
def model(request):
    settings = {"epochs": 20, "batch": 64, "lr": 0.03} if "ode" in request.param else {}
    data = planted_notes(300, seed=0), planted_notes(60, seed=1)
    settings |= {"metric": "log_loss", "ngrams": 1}
    return fit(request.param, *data, n_classes=3, settings=settings, device="cpu").model


def evidence(model, inputs, target):
    logits = np.log(model.predict_proba(inputs))
    return logits[:, target] - np.delete(logits, target, axis=1).mean(1)


def test_planted_words_are_recovered(model):
    ranked = top_phrases(
        list(phrases(model, NOTES, [])), model.classes, Privacy.of(NOTES, None, 1), count=2
    )
    assert [{word for word, _ in words} for words in ranked] == PLANTED
    strongest = np.asarray(saliency(model, NOTES, np.arange(60) % 3).argmax(1)).ravel()
    assert all(model.features.words[w] in PLANTED[i % 3] for i, w in enumerate(strongest))


def test_integrated_gradients_sum_to_the_change_from_an_empty_note(model):
    notes = [*NOTES, "", "nothing known"]
    scores = saliency(model, notes, target=1)
    change = evidence(model, notes, 1) - evidence(model, [""], 1)
    assert sparse.issparse(scores)
    assert np.asarray(scores.sum(1)).ravel() == pytest.approx(change, rel=0.011, abs=0.011)


@pytest.mark.parametrize("method", ["neural-ode", "cnn"])
def test_pixels_sum_to_the_change_from_the_mean_image(method):
    digits = load_digits(n_class=3)
    train, validation = (Examples(digits.images[i::2], digits.target[i::2]) for i in (0, 1))
    model = fit(method, train, validation, n_classes=3, settings={"epochs": 3}, grid={}).model
    images = validation.inputs[:6]
    scores = saliency(model, images, target=2)
    change = evidence(model, images, 2) - evidence(model, train.inputs.mean(0)[None], 2)
    assert scores.shape == images.shape
    assert scores.sum((1, 2)) == pytest.approx(change, rel=0.011, abs=0.011)


@pytest.mark.parametrize("method", ["logistic-regression", "lstm", "minilm"])
def test_deleting_the_top_words_moves_any_kind_of_model_most(method, tiny_bert):
    settings = {
        "logistic-regression": {"terms": "rich"},
        "lstm": {"epochs": 8, "batch": 25, "embedding": 16, "hidden": 16},
        "minilm": {"checkpoint": tiny_bert, "lr": 0.005, "epochs": 8},
    }[method] | {"metric": "log_loss"}
    data = planted_notes(300, seed=0), planted_notes(60, seed=1)
    model = fit(method, *data, n_classes=3, settings=settings, grid={}, device="cpu").model
    by_note = zip(phrases(model, NOTES, []), model.predict_proba(NOTES).argmax(1), strict=True)
    strongest = [max(note, key=lambda p: p.weights[label]).name for note, label in by_note]
    # Chance is 1 in 11. A network may know one class by the absence of the others' words.
    assert np.mean([word in PLANTED[i % 3] for i, word in enumerate(strongest)]) > 2 / 3
    found = deletions(model, NOTES, seed=0).mean()
    assert found["top"] + 0.3 < found["matched"] and found["top"] < found["random"]


@pytest.mark.parametrize("terms", ["plain", "rich"])
def test_a_notes_phrases_share_its_whole_saliency(terms):
    data = planted_notes(90, seed=0), planted_notes(30, seed=1)
    model = fit("logistic-regression", *data, n_classes=3, settings={"terms": terms}).model
    notes = [f"  {data[0].inputs[0].upper()}, İß\n{data[0].inputs[0]}!", ""]
    for found, row in zip(phrases(model, notes, []), saliency(model, notes, 1), strict=True):
        assert sum(phrase.weights[1] for phrase in found) == pytest.approx(row.sum(), abs=1e-5)


def test_a_model_without_gradients_says_so():
    model = fit("lightgbm", planted_notes(60, 0), planted_notes(30, 1), n_classes=3, grid={}).model
    with pytest.raises(InputError, match="lightgbm gives no saliency"):
        saliency(model, NOTES)
