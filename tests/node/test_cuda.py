"""A GPU gives the CPU's answers, and models move between the two. Skipped without a GPU."""

from dataclasses import fields

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits

from contime.device import resolve
from contime.node import methods
from contime.node.contract import Examples
from contime.node.explain.saliency import has_saliency, saliency
from contime.node.methods.logistic_regression import Linear
from contime.node.model import Model
from contime.node.networks.encoder import embed
from contime.node.page import explain_page
from contime.node.text_estimator import TextClassifier
from contime.node.training.tuning import fit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU = "cuda"
WORDS = ["fever", "rash", "cough", *(f"w{i}" for i in range(20))]


def examples(kind):
    random = np.random.default_rng(0)
    if kind == "notes":
        labels = np.arange(300) % 3
        bags = [[WORDS[c], *random.choice(WORDS[3:], random.integers(1, 9))] for c in labels]
        inputs = np.array([" ".join(bag) for bag in bags], dtype=object)
    else:
        digits = load_digits(n_class=3)
        inputs, labels = digits.images if kind == "images" else digits.data, digits.target
    return [Examples(inputs[i::2], labels[i::2]) for i in (0, 1)]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder, words = tmp_path_factory.mktemp("bert"), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS]
    vocabulary = {word: i for i, word in enumerate([*words, "[MASK]"])}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=32, hidden_size=48, intermediate_size=48, num_hidden_layers=1
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def trained(name, kind, device, **settings):
    if "epochs" in {field.name for field in fields(methods.get(name).Settings)}:
        settings = {"epochs": 8, "batch": 25, "lr": 0.01, "metric": "log_loss"} | settings
    return fit(name, *examples(kind), n_classes=3, settings=settings, grid={}, device=device).model


CASES = [(n, kind, {}) for n in methods.names() for kind in sorted(methods.get(n).INPUTS)]


@pytest.mark.parametrize(("first", "second"), [(GPU, "cpu"), ("cpu", GPU)])
@pytest.mark.parametrize(
    ("name", "kind", "settings"), [*CASES, ("bert", "notes", {"fine_tune": True})]
)
def test_a_model_trained_on_one_device_predicts_the_same_on_the_other(
    name, kind, settings, first, second, request, tmp_path
):
    if name in ("bert", "minilm") and kind == "notes":
        settings = settings | {"checkpoint": request.getfixturevalue("checkpoint")}
    if (name, kind) == ("neural-ode", "notes"):
        settings = {"epochs": 20, "lr": 0.1}  # its own grid's rate: TF-IDF values are small
    model, held_out = trained(name, kind, first, **settings), examples(kind)[1]
    probability = model.predict_proba(held_out.inputs)
    assert np.mean(probability.argmax(1) == held_out.labels) >= 0.9
    model.save(tmp_path / "model")
    moved = Model.load(tmp_path / "model", second)
    assert np.abs(moved.predict_proba(held_out.inputs) - probability).max() < 1e-4
    if has_saliency(model):
        if not isinstance(model.predictor, Linear):
            assert (model.network.device.type, moved.network.device.type) == (first, second)
        here, there = (saliency(m, held_out.inputs[:4], 0) for m in (model, moved))
        assert abs(here - there).max() < 1e-3


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("neural-ode", {}),
        ("neural-ode", {"solver": "dopri5", "rtol": 1e-3, "atol": 1e-4, "adjoint": True}),
        ("latent-ode", {"dropout": 0.0}),  # each device draws its own dropout masks
    ],
)
def test_training_agrees_between_devices(name, settings):
    inputs = examples("notes")[1].inputs
    models = [trained(name, "notes", device, epochs=3, **settings) for device in ("cpu", GPU)]
    assert np.abs(models[0].predict_proba(inputs) - models[1].predict_proba(inputs)).max() < 0.01


def test_embeddings_agree(checkpoint):
    notes = examples("notes")[0].inputs
    on_cpu, on_gpu = (embed(notes, checkpoint, 128, False, d) for d in ("cpu", GPU))
    assert np.abs(on_cpu - on_gpu).max() < 1e-4


def test_auto_takes_the_gpu_and_the_page_is_drawn_from_it():
    train = examples("notes")[0]
    classifier = TextClassifier(settings={"epochs": 6}).fit(train.inputs, train.labels)
    assert classifier.model_.network.device == resolve(GPU)
    assert "fever" in explain_page(classifier, [1, 2], train.inputs[:2])
