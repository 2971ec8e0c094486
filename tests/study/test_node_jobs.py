"""What the Neural ODE study trains on, decides with and measures."""

import json
import math
import shutil
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from torch import nn

from contime import TextClassifier
from contime.data.dataset import Dataset, unit_table
from contime.node import methods
from contime.node.methods.neural_ode import ReluField
from contime.node.networks import encoder
from contime.node.text import pretrained
from contime.study.analysis.results import Results
from contime.study.analysis.verdicts import FAILS, HOLDS
from contime.study.papers.neural_ode.claims import CLAIMS
from contime.study.probes import field, gradients
from contime.study.train import node
from contime.study.train.context import Context
from contime.study.train.export_classifier import export
from contime.study.train.fit import Fit
from contime.study.train.rows import rows
from contime.study.workflow.grid.node import planned

ROOT = Path(__file__).parents[2]
CONFIG = {"data": {"mimic": None, "own": {}}}
FIT = Fit("notes", "notes", "neural-ode", "main", split=0, seed=0)


@pytest.fixture(scope="module")
def notes():
    index = np.arange(2000)
    labels = (index % 20 == 0).astype(int)
    text = np.where(labels, "patient has sepsis", "patient has rash")
    return Dataset("notes", ("home", "admitted"), unit_table(index, labels, index, text=text))


def test_a_subsample_keeps_the_rare_class_and_weighs_back_to_its_prevalence(notes):
    part = rows(notes, replace(FIT, subsample=450))
    kept = np.concatenate([part.train, part.validation, part.test])
    assert len(set(kept)) == len(kept) == 450
    assert notes.labels[kept].sum() == notes.labels.sum()
    weights = part.weight[notes.labels[kept]]
    assert np.average(notes.labels[kept], weights=weights) == pytest.approx(0.05)
    assert set(part.test) <= set(rows(notes, FIT).test)


def test_thresholds_have_their_known_answers():
    labels, score = np.array([0, 0, 1, 0, 0, 1]), np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.9])
    cuts = node.thresholds(labels, score, np.where(labels, 1.5, 1.0))
    assert cuts == pytest.approx({"accuracy": 0.7, "f1": 0.25})
    never = node.thresholds(labels, -score, np.where(labels, 1.0, 100.0))["accuracy"]
    assert never > (-score).max()


def test_a_diverging_fit_names_its_cause_and_spares_the_others(notes, tmp_path, monkeypatch):
    monkeypatch.setattr(node, "load", lambda name, root: notes)
    wild = replace(FIT, settings={"lr": 1e30, "epochs": 1, "solver": "rk4"}, grid={})
    fits = [asdict(wild), asdict(replace(FIT, method="logistic-regression"))]
    failed, sound = node.train(Context({"fits": fits}, tmp_path, device="cpu"))
    assert "lower the learning rate" in failed.run.failure == failed.record["failure"]
    assert not failed.rows and sound.run.failure is None
    tested = sound.rows["predictions"]
    assert list(tested["predicted"]) == list(tested["label"])


@pytest.mark.parametrize(
    ("given", "corrected"),
    [
        ({"grid": {}}, True),
        ({"grid": {}, "settings": {"balanced": True}}, False),
        ({"grid": {"balanced": [True]}}, False),
        ({"grid": {"balanced": [False]}, "settings": {"balanced": True}}, True),
    ],
)
def test_prevalence_is_restored_unless_the_chosen_model_is_balanced(
    notes, tmp_path, monkeypatch, given, corrected
):
    monkeypatch.setattr(node, "load", lambda name, root: notes)
    fit = replace(FIT, method="logistic-regression", subsample=450, **given)
    (product,) = node.train(Context({"fits": [asdict(fit)]}, tmp_path, device="cpu"))
    common, rare = product.record["prior"]
    assert common / rare > 3 if corrected else common == rare


def test_a_model_is_told_which_training_rows_belong_together(notes, tmp_path, monkeypatch):
    pairs = replace(notes, units=notes.units.assign(group=(np.arange(2000) // 2).astype(str)))
    monkeypatch.setattr(node, "load", lambda name, root: pairs)
    monkeypatch.setattr(node.tuning, "fit", spy := Mock(wraps=node.tuning.fit))
    fit = replace(FIT, method="logistic-regression", settings={"terms": "rich"}, grid={})
    (product,) = node.train(Context({"fits": [asdict(fit)]}, tmp_path, device="cpu"))
    same_pair = np.diff(rows(pairs, fit).train // 2) == 0
    assert product.run.failure is None
    assert list(np.diff(spy.call_args.args[1].groups) == 0) == list(same_pair)


@pytest.mark.parametrize("overrides", ["config.yaml", "workflow/quick.yaml"])
def test_the_same_words_regression_reads_what_the_neural_ode_reads(overrides):
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    config["node"] |= yaml.safe_load((ROOT / overrides).read_text())["node"]
    read = {}
    for fit, _ in planned(config):
        if fit.variant == "same-words" or (fit.method, fit.variant) == ("neural-ode", "main"):
            settings = methods.get(fit.method).Settings(**fit.settings)
            inputs = settings.words, settings.ngrams, fit.subsample, fit.rows
            assert read.setdefault(fit.dataset, inputs) == inputs


def test_bert_is_compared_with_models_on_exactly_its_rows(notes):
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    config["node"]["overrides"] = [{"methods": ["bert"], "rows": 300}]
    fits = [fit for fit, _ in planned(config) if fit.dataset == "nhamcs-admission"]
    (bert,) = (fit for fit in fits if fit.method == "bert")
    paired = [fit for fit in fits if fit.variant == "bert-rows"]
    assert [fit.method for fit in paired] == ["neural-ode", "logistic-regression"]
    for fit in paired:
        assert list(rows(notes, fit).train) == list(rows(notes, bert).train)
    config["node"]["overrides"] = [{"methods": ["bert"], "rows": None}]
    assert not any(fit.variant == "bert-rows" for fit, _ in planned(config))


def exported(product, folder):
    (folder / "fits.json").write_text(json.dumps([product.record], default=np.ndarray.tolist))
    product.rows["validation"].to_parquet(folder / "validation.parquet")
    export(folder, "notes", product.run.method, "main", 0, folder)
    return folder / "classifier.model"


@pytest.mark.parametrize("method", ["logistic-regression", "neural-ode"])
def test_an_exported_model_gives_the_predictions_that_were_scored(
    notes, tmp_path, monkeypatch, method
):
    noise = np.random.default_rng(0).choice(["", " sepsis", " rash", " sepsis sepsis"], 2000)
    noisy = replace(notes, units=notes.units.assign(text=notes.units["text"] + noise))
    monkeypatch.setattr(node, "load", lambda name, root: noisy)
    fit = replace(FIT, method=method, subsample=450, grid={})
    fit = replace(fit, settings={"epochs": 3}) if method == "neural-ode" else fit
    (product,) = node.train(Context({"fits": [asdict(fit)]}, tmp_path, device="cpu"))
    scored = product.rows["predictions"].query("variant == 'main'")
    texts = noisy.units["text"][scored.index].tolist()
    decided = TextClassifier.load(exported(product, tmp_path)).decide(texts)
    assert decided["p_admitted"].to_numpy() == pytest.approx(scored["p_1"].to_numpy())
    assert list(decided["label"] == "admitted") == list(scored["predicted"] == 1)


@pytest.mark.parametrize("fine_tune", [False, True])
def test_an_exported_encoder_names_its_commit_and_no_folder(
    notes, tiny_bert, tmp_path, monkeypatch, fine_tune
):
    cached = shutil.copytree(tiny_bert, tmp_path / "hub/models--some--one/snapshots/c0ffee")
    monkeypatch.setattr(node, "load", lambda name, root: notes)
    settings = {"max_tokens": 16, "fine_tune": fine_tune, "epochs": 1}
    fit = replace(FIT, method="bert", subsample=200, settings=settings)
    context = Context(
        {"fits": [asdict(fit)]}, tmp_path, encoders={"bert": str(cached)}, device="cpu"
    )
    (product,) = node.train(context)
    path = exported(product, tmp_path)
    assert str(tmp_path).encode() not in path.read_bytes()
    monkeypatch.setattr(pretrained, "_downloaded", {"some/one@c0ffee": Path(tiny_bert)}.get)
    scored = product.rows["predictions"]
    again = TextClassifier.load(path).predict_proba(notes.units["text"][scored.index])
    assert again[:, 1] == pytest.approx(scored["p_1"].to_numpy(), abs=1e-5)


def test_a_job_embeds_each_note_once(notes, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setattr(node, "load", lambda name, root: notes)
    monkeypatch.setattr(encoder, "embed", spy := Mock(wraps=encoder.embed))
    fit = replace(FIT, method="bert", settings={"max_tokens": 17})
    fits = [asdict(replace(fit, split=split)) for split in range(2)]
    context = Context({"fits": fits}, tmp_path, encoders={"bert": tiny_bert}, device="cpu")
    assert len(list(node.train(context))) == 2
    assert [sorted(call.args[0]) for call in spy.call_args_list] == [sorted({*notes.units["text"]})]


def test_gradients_explode_in_a_run_that_diverges_and_not_in_a_sound_one(
    notes, tmp_path, monkeypatch
):
    monkeypatch.setattr(node, "load", lambda name, root: notes)
    (claim,) = (claim for claim in CLAIMS if claim.id == "N12")
    for rate, verdict in [(0.03, HOLDS), (1e30, FAILS)]:
        settings = {"lr": rate, "epochs": 2, "solver": "rk4"}
        fit = replace(FIT, dataset="planted-notes", settings=settings, grid={})
        (product,) = node.train(Context({"fits": [asdict(fit)]}, tmp_path, device="cpu"))
        assert claim.decide(Results(CONFIG, fits=[product.record])).verdict == verdict


class DoubleWell(nn.Module):
    """Attractors at (±1, 0), with a saddle between them."""

    def forward(self, t, z):
        return torch.stack([z[:, 0] - z[:, 0] ** 3, -z[:, 1]], 1)


def test_the_field_probe_finds_attractors_where_there_are_some():
    start = torch.tensor([[-0.5, 1.0], [0.3, -1.0], [1.5, 0.2]]).double()
    rest = field.come_to_rest(DoubleWell(), start, seed=0)
    assert rest["speed"].max() < 1e-6 and rest["nudge_left"].max() < 1e-6
    assert list(np.sign(rest["x"])) == [-1, 1, 1]


@pytest.mark.parametrize(("make", "verdict"), [(DoubleWell, HOLDS), (partial(ReluField, 2), FAILS)])
def test_the_attractor_claim_holds_for_a_field_that_has_them(make, verdict):
    torch.manual_seed(0)
    start = torch.randn(20, 2).double()
    states = field.come_to_rest(make().double().requires_grad_(False), start, seed=0)
    states = states.assign(
        label=(start[:, 0] > 0).int().numpy(), dataset="moons", method="neural-ode"
    )
    rest = pd.concat([states.assign(split=split) for split in range(2)], ignore_index=True)
    (claim,) = (claim for claim in CLAIMS if claim.id == "N8")
    assert claim.decide(Results(CONFIG, probes={"rest": rest})).verdict == verdict


@pytest.mark.parametrize("horizon", [1, 5])
def test_the_gradient_probe_matches_the_exponential(horizon):
    growth = ReluField(2).double().requires_grad_(False)
    growth.linear.weight.copy_(torch.eye(2))
    growth.linear.bias.zero_()
    x, direction = torch.ones(1, 2).double(), torch.tensor([1.0, 0.0]).double()
    norm = gradients.gradient_norms(growth, horizon, x, direction)
    assert float(norm) == pytest.approx(math.exp(horizon), rel=1e-2)
