"""The contract of every module in `contime.node.methods`; a new one is picked up by itself."""

import functools
from dataclasses import fields

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits, make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from contime.errors import InputError
from contime.node import methods
from contime.node.contract import DivergedError, Examples
from contime.node.model import Model
from contime.node.networks.encoder import embed
from contime.node.text.pretrained import load_encoder, load_tokenizer
from contime.node.training.tuning import fit

FILLER = ["the", "patient", "came", "today", "with", "some", "mild", "signs"]
MARKERS = ["fever", "rash", "cough"]


@functools.cache
def examples(kind):
    """Three classes: 150 rows to train on and 60 to validate."""
    if kind == "notes":
        random, labels = np.random.default_rng(0), np.arange(210) % 3
        bags = [[*random.choice(FILLER, random.integers(1, 6)), MARKERS[c]] for c in labels]
        inputs = np.array([" ".join(random.permutation(bag)) for bag in bags], dtype=object)
    elif kind == "images":
        digits = load_digits(n_class=3)
        order = np.random.default_rng(0).permutation(len(digits.target))[:210]
        inputs, labels = digits.images[order].astype(np.uint8), digits.target[order]
    else:
        inputs, labels = make_blobs(210, centers=4 * np.eye(3), random_state=0)
    return Examples(inputs[:150], labels[:150]), Examples(inputs[150:], labels[150:])


def small(name, request):
    known = {field.name for field in fields(methods.get(name).Settings)}
    settings = {"epochs": 6, "batch": 25, "lr": 0.02, "patience": 0} if "epochs" in known else {}
    if "checkpoint" in known:
        settings |= {"checkpoint": request.getfixturevalue("tiny_bert"), "lr": 0.005}
    return settings


def check_contract(name, kind, settings, path):
    train, validation = examples(kind)
    options = {"n_classes": 3, "settings": settings, "grid": {}, "device": "cpu"}
    seen, random_state = [], torch.get_rng_state()
    model = fit(name, train, validation, progress=lambda f, _: seen.append(f), **options).model
    assert torch.equal(torch.get_rng_state(), random_state)
    assert seen == sorted(seen) and seen[0] == 0 and seen[-1] == 1

    probability = model.predict_proba(validation.inputs)
    assert probability.sum(1) == pytest.approx(1)
    assert np.mean(probability.argmax(1) == validation.labels) >= 0.9
    assert model.predict_proba(validation.inputs[:0]).shape == (0, 3)
    alone = np.vstack([model.predict_proba(validation.inputs[i : i + 1]) for i in range(3)])
    assert np.abs(alone - probability[:3]).max() < 1e-4

    model.save(path)
    for other in Model.load(path, "cpu"), fit(name, train, validation, **options).model:
        assert np.array_equal(other.predict_proba(validation.inputs), probability)


CASES = [(name, kind) for name in methods.names() for kind in sorted(methods.get(name).INPUTS)]


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_method_learns_repeats_and_reloads(name, kind, request, tmp_path):
    check_contract(name, kind, small(name, request), tmp_path / "model")


def test_bert_fine_tunes(tiny_bert, tmp_path):
    settings = {"checkpoint": tiny_bert, "fine_tune": True, "lr": 0.01, "epochs": 6}
    check_contract("bert", "notes", settings, tmp_path / "model")


def test_a_frozen_encoder_gives_the_mean_state_of_each_note_alone(tiny_bert):
    notes = examples("notes")[1].inputs
    tokenizer, encoder = load_tokenizer(tiny_bert), load_encoder(tiny_bert).eval()
    alone = [encoder(**tokenizer(note, return_tensors="pt"))[0][0].mean(0) for note in notes]
    expected = torch.stack(alone).detach().numpy()
    assert embed(notes, tiny_bert, 128, False, "cpu") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["logistic-regression", "latent-ode", "lightgbm", "svm"])
def test_a_class_with_no_training_row_is_never_predicted(name, request):
    train, validation = examples("points")
    keep = train.labels != 1
    lacking = Examples(train.inputs[keep], train.labels[keep])
    model = fit(name, lacking, validation, n_classes=3, settings=small(name, request)).model
    assert set(model.predict_proba(validation.inputs).argmax(1)) == {0, 2}


@pytest.mark.parametrize("classes", [2, 3])
def test_svm_and_logistic_regression_decide_as_scikit_learn_does(classes):
    train, validation = (Examples(e.inputs, e.labels % classes) for e in examples("points"))
    options = {"n_classes": classes, "settings": {"c": 3.0}, "grid": {}}
    svm = fit("svm", train, validation, **options).model
    x, held_out = svm.features.transform(train.inputs), svm.features.transform(validation.inputs)
    reference = SVC(C=3).fit(x, train.labels).predict(held_out)
    assert np.array_equal(svm.predict_proba(validation.inputs).argmax(1), reference)
    linear = fit("logistic-regression", train, validation, **options).model
    reference = LogisticRegression(C=1).fit(x, train.labels).predict_proba(held_out)  # ‖x‖² ≈ 3
    assert linear.predict_proba(validation.inputs) == pytest.approx(reference, abs=2e-3)


def test_tuning_keeps_the_best_point_and_outlives_a_diverged_one():
    options = {"n_classes": 3, "settings": {"epochs": 6, "batch": 25}}
    fitted = fit("neural-ode", *examples("points"), grid={"lr": [1e30, 0.02, 1e-9]}, **options)
    assert fitted.best == 1 and fitted.model.settings.lr == 0.02
    assert "learning rate" in fitted.grid_points[0].failure
    assert len(fitted.grid_points[1].curves["validation_loss"]) == 6
    with pytest.raises(DivergedError, match=r"neural-ode: .*learning rate"):
        fit("neural-ode", *examples("points"), grid={"lr": [1e30]}, **options)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("forest", {}, "unknown method 'forest'"),
        ("cnn", {}, "takes images, not points"),
        ("svm", {"settings": {"depth": 3}}, "no setting 'depth'"),
        ("svm", {"settings": {"c": -1}}, "c must be a number above 0"),
        ("svm", {"settings": {"metric": "f1"}}, "metric must be one of"),
        ("svm", {"grid": {"c": []}}, "grid: "),
        ("svm", {"device": "tpu"}, "'tpu' is not one of"),
        ("neural-ode", {"settings": {"epochs": 2.5}}, "epochs must be a whole number"),
        ("neural-ode", {"settings": {"solver": "rk5"}}, "one of auto, euler.*not 'rk5'"),
    ],
)
def test_bad_requests_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        fit(name, *examples("points"), n_classes=3, **options)


def test_asking_for_an_absent_gpu_says_so(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="cuda was asked for, but"):
        fit("svm", *examples("points"), n_classes=3, device="cuda")
