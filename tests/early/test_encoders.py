"""Every encoder is causal and independent of its batch, and every method runs on it."""

import json
import pickle
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import torch
from typer.testing import CliRunner

from contime import EarlyClassifier
from contime.cli import app
from contime.data.series import SeriesSet
from contime.early import encoders, methods, observations
from contime.early.contract import Goal, Task
from contime.early.lookahead.frontier import Stops
from contime.early.policy import embedding, fitting, network
from contime.early.policy.agreement import SERIES, random_task, varied_members
from contime.early.policy.autograd import AutogradLearner
from contime.early.policy.compiled.engine import CompiledLearner
from contime.early.policy.halting import deterministic
from contime.early.policy.lookahead import EncoderLookahead, frontier
from contime.early.policy.population import GriddedTask, Training, train
from contime.early.policy.rules import Member, Rule
from contime.errors import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
METHODS = ["stop-and-hop", "earliest", "e-gru", "preset", "lookahead"]
OWN = """
import torch

class Encoder(torch.nn.Module):
    def __init__(self, variables, hidden):
        super().__init__()
        self.dense, self.dropout = torch.nn.Linear(variables, hidden), torch.nn.Dropout(0.2)

    def forward(self, values, mask, time):
        h = self.dropout(self.dense(values))
        return {}
"""


def spikes(count, seed):
    """One ±1 among zeros, in the first 0.6 of the timeline. Every fifth series ends early."""
    rng = np.random.default_rng(seed)
    labels, time, value = rng.integers(2, size=count), rng.random((count, 6)), np.zeros((count, 6))
    time[:, 0], value[:, 0] = 0.6 * time[:, 0], 2 * labels - 1
    end = np.where(np.arange(count) % 5, 1.0, 0.73)
    flat = np.minimum(time, end[:, None]).ravel(), np.zeros(6 * count), value.ravel()
    ids = np.array([f"{seed}-{i}" for i in range(count)])
    return SeriesSet.build(ids, np.arange(count).repeat(6), *flat, ("x",), end), labels


def task_for(encoder):
    return Task(*spikes(384, 0), *spikes(200, 1), 2, 1.0, encoder=encoder)


@cache
def classifier(encoder):
    with patch.multiple(fitting, UPDATES=400, ENCODER_UPDATES=150):
        return fitting.fit_classifier(task_for(encoder), None)


@cache
def fitted(method, encoder="ode-rnn"):
    with patch.multiple(fitting, UPDATES=400, ENCODER_UPDATES=150):
        return methods.get(method).fit(task_for(encoder), 0.5)


def table(made):
    return np.column_stack([made.halt_time, made.stopped, made.probability])


@pytest.fixture
def write_encoder(tmp_path, monkeypatch):
    (tmp_path / "Snakefile").touch()
    (tmp_path / "encoders").mkdir()
    monkeypatch.chdir(tmp_path)
    return lambda file, result: (tmp_path / "encoders" / file).write_text(OWN.format(result))


@pytest.mark.parametrize("name", encoders.names())
def test_no_embedding_depends_on_a_later_step_or_another_series(name):
    torch.manual_seed(0)
    values = torch.randn(3, 6, 2, requires_grad=True)
    mask = (torch.rand(3, 6, 2) < 0.6).float()
    mask[..., 0] = 1
    embeddings = encoders.get(name).Encoder(2, 5)(values * mask, mask, torch.arange(1, 7) / 6)
    for step in range(6):
        (gradient,) = torch.autograd.grad(embeddings[1, step].sum(), values, retain_graph=True)
        reached = gradient.any(-1).nonzero().tolist()
        assert reached == [[1, earlier] for earlier in range(step + 1)]


def test_the_ode_rnn_follows_its_field_between_observations():
    encoder = encoders.get("ode-rnn").Encoder(1, 3)
    with torch.no_grad():
        encoder.outer.weight.zero_()  # which leaves dh/dt = b
        values = np.array([[[1.0], [np.nan], [np.nan], [2.0]]])
        (h,) = encoder(*embedding.inputs(values, 4))
        torch.testing.assert_close(h[2], h[0] + 0.5 * encoder.outer.bias)
        arrived = h[0] + 0.75 * encoder.outer.bias
        torch.testing.assert_close(h[3], encoder.cell(torch.tensor([2.0, 1.0]), arrived))


@pytest.mark.parametrize("name", encoders.names())
def test_a_prefix_gets_the_same_bits_whatever_follows_it_or_lies_beside_it(name):
    model, (series, _) = classifier(name), spikes(300, 2)
    whole = model.prefixes(series).outputs
    chosen = np.array([299, 7, 130])
    assert np.array_equal(model.prefixes(series.take(chosen)).outputs, whole[chosen])
    cut = model.prefixes(observations.until(series, np.full(300, model.grid.edges[7]))).outputs
    assert np.array_equal(cut[:, :9], whole[:, :9])


@pytest.mark.parametrize("rule", [Rule.HOPS, Rule.STEPS, Rule.OBSERVATIONS])
def test_a_policy_learns_the_same_from_stored_embeddings_as_through_the_encoder(rule):
    problem = replace(random_task(), encoder="ode-rnn")
    (pretrained,) = train(problem, [Member(Rule.PREFIXES)], Training(12, 10, epochs=1))
    rows, weights = pretrained.model.embed(problem.train), pretrained.model.weights
    for m, member in enumerate(replace(each, frozen=True) for each in varied_members(rule)):
        ours = CompiledLearner(member, weights, 16)
        theirs = AutogradLearner(replace(pretrained.model, member=member), 16)
        rest = problem.train_labels, np.arange(SERIES), m, 0.3
        totals = ours.epoch(rows, *rest), theirs.epoch(problem.train, *rest)
        np.testing.assert_allclose(*totals, 1e-4)
        for name, value in ours.weights().items():
            np.testing.assert_allclose(value, theirs.weights()[name], atol=1e-4, err_msg=name)
            assert np.array_equal(value, weights[name]) != network.is_policy(name)


@pytest.mark.parametrize("rule", [Rule.HOPS, Rule.OBSERVATIONS])
def test_a_policy_and_an_encoder_train_jointly(rule):
    training = Training(5, 10, epochs=8)
    problem = GriddedTask.of(task_for("ode-rnn"), training)
    (trained,) = train(problem, [Member(rule, 1e-4, 3e-2)], training)
    made = trained.model.decide_rows(problem.validation)
    assert (made.probability.argmax(1) == problem.validation_labels).mean() > 0.95
    assert trained.model.weights["policy.weight"].any()


CASES = [*((method, "ode-rnn") for method in METHODS), ("lookahead", "gru-d")]


@pytest.mark.parametrize("case", CASES)
def test_each_method_finds_the_signal_and_survives_saving(case):
    model, (series, labels) = fitted(*case), spikes(300, 2)
    made, (arrays, settings) = model.decide(series), model.export()
    assert model.encoder == case[1]
    assert (made.probability.argmax(1) == labels).mean() > 0.88
    assert made.halt_time.mean() < 0.55
    loaded = methods.get(case[0]).load(arrays, json.loads(json.dumps(settings)))
    for copy in loaded, pickle.loads(pickle.dumps(model)):
        assert np.array_equal(table(copy.decide(series)), table(made))


@pytest.mark.parametrize("case", CASES)
def test_each_method_streams_as_it_decides_across_restarts(case):
    model, (series, _) = fitted(*case), spikes(10, 3)
    for i, expected in enumerate(table(model.decide(series))):
        one, monitor, made = series.take(np.array([i])), model.monitor("a"), None
        for time, value in zip(one.time, one.value, strict=True):
            made = made or monitor.advance(time)
            monitor.observe(time, 0, value)
            state, monitor = monitor.state(), model.monitor("a")
            monitor.restore(state)
        made = made or monitor.finish(one.end[0])
        found = [made.halt_time, made.stopped, *made.probability]
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_lookahead_on_an_encoder_decides_as_its_rule_was_chosen_and_beats_a_preset_time():
    task = task_for("gru-d")
    model = EncoderLookahead.on(classifier("gru-d"), task)
    settings = model.settings([Goal(0.2), Goal(0.4), Goal(delay_price=0.2)])
    learnt = frontier(classifier("gru-d"), task)
    for setting, made in zip(settings, model.sweep(task.validation, settings), strict=True):
        replayed = Stops(learnt.paths, learnt.tables.under(setting)).decisions(setting)
        np.testing.assert_allclose(made.halt_time, replayed.halt_time, atol=1e-9)
        assert np.array_equal(made.probability, replayed.probability)
    assert made.halt_time.mean() < 0.4  # where a preset time has seen two thirds of the signals
    assert (made.probability.argmax(1) == task.validation_labels).mean() > 0.95


@pytest.mark.parametrize("case", [("e-gru", "ode-rnn"), ("lookahead", "gru-d")])
def test_a_pickle_holds_nothing_of_the_validation_series(case):
    model = fitted(*case)
    with pytest.raises(InputError, match="no validation series"):
        pickle.loads(pickle.dumps(model)).settings([Goal(0.3)])
    assert model.settings([Goal(0.3)])


def test_a_policy_without_sampling_keeps_its_mean_halt():
    task, sampled = task_for("ode-rnn"), fitted("stop-and-hop").network
    ours, theirs = (m.decide(task.validation) for m in (deterministic(sampled, task), sampled))
    assert ours.halt_time.mean() == pytest.approx(theirs.halt_time.mean(), abs=0.01)


def test_a_model_that_does_not_fit_its_encoder_is_refused():
    arrays, settings = fitted("e-gru").export()
    with pytest.raises(InputError, match="do not fit the encoder 'ode-rnn'"):
        methods.get("e-gru").load(arrays | {"encoder.inner.bias": np.zeros(1)}, settings)
    with pytest.raises(InputError, match="unknown encoder 'mine'"):
        methods.get("e-gru").load(arrays, settings | {"encoder": "mine"})


def test_a_studys_own_encoder_trains_repeatably(write_encoder):
    write_encoder("running_sum.py", "h.cumsum(1)")
    training = Training(5, 4, epochs=4)
    problem = GriddedTask.of(task_for("running-sum"), training)
    member = Member(Rule.PREFIXES, learning_rate=0.05)
    one, other, again = train(problem, [member, replace(member, seed=1), member], training)
    assert one.curves == again.curves != other.curves
    found = one.model.final_probability(problem.validation).argmax(1)
    assert (found == problem.validation_labels).mean() > 0.95


@pytest.mark.parametrize(
    ("file", "result", "message"),
    [
        ("mine.py", "h.flip(1).cumsum(1).flip(1)", "not causal"),
        ("mine.py", "h - h.mean(0)", "not causal"),
        ("mine.py", "h.sum(1)", r"\[batch, steps, hidden\]"),
        ("ode_rnn.py", "h", "built-in"),
    ],
)
def test_an_encoder_that_breaks_the_interface_is_refused(write_encoder, file, result, message):
    write_encoder(file, result)
    with pytest.raises(InputError, match=message):
        fitting.fit_classifier(task_for(file.removesuffix(".py").replace("_", "-")), None)


def test_a_users_files_fit_save_tune_explain_and_stream_on_an_encoder(tmp_path):
    path, new = tmp_path / "model", EXAMPLES / "new-vitals.csv"
    data = [str(EXAMPLES / name) for name in ("vitals.csv", "outcomes.csv")]
    options = "--encoder", "ode-rnn", "--holdout", "0", "--out", str(path)
    with patch.multiple(fitting, ENCODER_UPDATES=100):
        outcome = CliRunner().invoke(app, ["early", "fit", *data, *options])
    assert outcome.exit_code == 0, outcome.output
    model = EarlyClassifier.load(path)
    assert (model.method, model.encoder, model.inspect().encoder) == ("lookahead", *["ode-rnn"] * 2)
    sooner = model.decide(new)
    later = model.tune(earliness=0.7).decide(new)
    assert later["halt_time"].mean() > sooner["halt_time"].mean()
    assert model.evaluate(*data).auroc > 0.9
    assert model.explain(new).table()["id"].nunique() == len(later)

    stream, first = model.stream(), later.iloc[0]
    rows = pd.read_csv(new, dtype={"id": str}).dropna().query("id == @first.id").sort_values("time")
    live = [stream.push(*row) for row in rows[["id", "time", "variable", "value"]].to_numpy()]
    (record,) = [*filter(None, live), *stream.close()]
    assert record["halt_time"] == pytest.approx(first["halt_time"])
    assert record["p_stable"] == pytest.approx(first["p_stable"], abs=1e-5)
