"""What every module in `early/methods/` promises, and the examples of docs/extending.md."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime import EarlyClassifier, TextClassifier
from contime.data.series import SeriesSet
from contime.early import methods
from contime.early.contract import Decisions, Goal, Task, Tunable
from contime.evaluation.scores import auroc
from contime.study.train.early.fitted import grid_points

HERE = Path(__file__).parent
PAGE, RELEASED_PAGE = HERE.parents[1] / "docs" / "extending.md", HERE / "extending-0.1.md"
GRU = ["stop-and-hop", "earliest", "e-gru", "preset"]
ALL = sorted({*methods.names(), "centroid", "margin"})


def example(page, name):
    """The module that the page tells its reader to save under that name."""
    pattern = rf"```python\n# \S+/{name}.py\n(.*?)```"
    found = ModuleType(name)
    sys.modules[name] = found  # where dataclasses look for it
    exec(re.search(pattern, page.read_text(encoding="utf-8"), re.DOTALL)[1], vars(found))
    return found


@cache
def module(name):
    return methods.get(name) if name in methods.names() else example(PAGE, name)


def spikes(count, seed, wild=0):
    """One ±1 among zeros in the first half of the timeline, and an attribute that says nothing."""
    rng = np.random.default_rng(seed)
    labels, time, value = (
        rng.integers(2, size=count),
        rng.random((count, 11)),
        np.zeros((count, 11)),
    )
    time[:, 0], value[:, 0] = 0, rng.normal(size=count)
    time[:, 1], value[:, 1] = time[:, 1] / 2, 2 * labels - 1
    value[:wild, 2] = 999999
    owner, variable = np.arange(count).repeat(11), np.tile(np.arange(11) > 0, count)
    ids = np.array([f"{seed}-{i}" for i in range(count)])
    flat = time.ravel(), variable, value.ravel()
    return SeriesSet.build(ids, owner, *flat, ("age", "x"), 1.0, static=(0,)), labels


@cache
def fitted(name, wild=0, delay_price=None):
    task = Task(*spikes(400, 0, wild), *spikes(200, 1), 2, 1.0, delay_price=delay_price)
    with patch("contime.early.policy.fitting.UPDATES", 600):
        return module(name).fit(task, 0.55)


def table(decisions):
    return np.column_stack([decisions.halt_time, decisions.stopped, decisions.probability])


@pytest.mark.parametrize("name", [*GRU, "margin"])
def test_fit_finds_the_signal_and_the_wanted_earliness(name):
    series, labels = spikes(300, 2)
    found = fitted(name).decide(series)
    assert (found.probability.argmax(1) == labels).mean() > 0.95
    assert abs(found.halt_time.mean() - 0.55) < 0.1
    assert abs(fitted(name).decide(spikes(200, 1)[0]).halt_time.mean() - 0.55) <= 0.01


@pytest.mark.parametrize("name", ALL)
@settings(max_examples=20, deadline=None, derandomize=True)
@given(chosen=st.lists(st.integers(0, 39), min_size=1, max_size=12), prefix=st.text(max_size=3))
def test_a_decision_depends_on_no_id_position_or_neighbour(name, chosen, prefix):
    model, (series, _) = fitted(name), spikes(40, 3)
    ids = np.array([f"{prefix}{n}" for n in range(len(chosen))], object)
    apart = model.decide(replace(series.take(np.array(chosen)), ids=ids))
    np.testing.assert_allclose(table(apart), table(model.decide(series))[chosen], rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", ALL)
@settings(max_examples=20, deadline=None, derandomize=True)
@given(start=st.floats(0, 1))
def test_nobody_is_stopped_before_their_first_measurement(name, start):
    series, _ = spikes(20, 4)
    kept = (series.time >= start) | (series.variable == 0)
    parts = (part[kept] for part in (series.owner, series.time, series.variable, series.value))
    late = SeriesSet.build(series.ids, *parts, series.variables, 1.0, series.static)
    found = fitted(name).decide(late)
    assert (found.halt_time >= late.first)[found.stopped].all()


@pytest.mark.parametrize("name", ["stop-and-hop", "e-gru"])
def test_a_few_wild_values_do_not_wreck_a_model(name):
    series, labels = spikes(300, 2, wild=3)
    assert auroc(labels, fitted(name, wild=5).decide(series).probability) > 0.95


@pytest.mark.parametrize("name", GRU)
def test_a_high_delay_price_halts_at_the_first_chance(name):
    series, _ = spikes(100, 2)
    halt_time = fitted(name, delay_price=100.0).decide(series).halt_time
    assert (halt_time - series.first).mean() < 0.05  # one step of the grid


@pytest.mark.parametrize("name", ["e-gru", "preset", "margin"])
def test_one_fit_of_a_prefix_rule_serves_every_goal(name):
    model, (series, _), wanted = fitted(name), spikes(200, 1), [0.15, 0.3, 0.8, 1.0]
    assert isinstance(model, Tunable)
    found = model.settings([Goal(earliness) for earliness in wanted])
    swept, (arrays, saved) = model.sweep(series, found), model.export()
    assert [made.halt_time.mean() for made in swept] == pytest.approx(wanted, abs=0.01)
    for setting, made in zip(found, swept, strict=True):
        for tuned in model.under(setting), module(name).load(arrays, saved | {"setting": setting}):
            assert np.array_equal(table(tuned.decide(series)), table(made))


@pytest.mark.parametrize("name", GRU)
def test_a_used_model_runs_from_a_read_only_map_and_in_threads(name, tmp_path):
    model, (series, _) = fitted(name), spikes(200, 2)
    expected = table(model.decide(series))
    joblib.dump((model, series), tmp_path / "model")
    mapped, series = joblib.load(tmp_path / "model", mmap_mode="r")
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(mapped.decide, [series] * 8):
            assert np.array_equal(table(found), expected)


def candidates(method, optimiser):
    return grid_points(method, {"optimiser": optimiser, "grid": None, "settings": {}})


def test_the_example_with_fit_and_decide_alone_is_tuned_on_the_grid():
    task, method = Task(*spikes(200, 0), *spikes(100, 1), 2, 1.0), module("centroid")

    def cost(point):
        made = method.fit(task, 0.5, **point).decide(task.validation)
        return made.cost(task.validation_labels, task.horizon, 0.0)

    points = candidates(method, {"learning_rate": [0.1, 0.01]})
    assert points == [{"sharpness": value} for value in method.GRID["sharpness"]]
    assert min(points, key=cost) != points[0]


def test_a_method_gets_the_offered_settings_that_it_names():
    offered = {"learning_rate": [0.1, 0.01], "weight_decay": [0.0, 1.0]}
    plain = SimpleNamespace(fit=lambda task, earliness, progress: None)
    tuned = SimpleNamespace(fit=lambda task, earliness, progress, learning_rate=1: None)
    assert candidates(plain, offered) == [{}]
    assert candidates(tuned, offered) == [{"learning_rate": 0.1}, {"learning_rate": 0.01}]


def test_the_cost_is_cross_entropy_plus_priced_time():
    made = Decisions(np.array([1.0, 3]), np.array([[0.5, 0.5], [0.875, 0.125]]), np.ones(2, bool))
    assert made.cost(np.array([0, 1]), 4.0, 0.2) == pytest.approx(np.log(4) + 0.1)


@pytest.mark.parametrize("page", [PAGE, RELEASED_PAGE])
def test_the_examples_run_through_the_library(page, monkeypatch, tmp_path):
    monkeypatch.setattr(methods, "get", {"centroid": example(page, "centroid")}.get)
    (drift,) = example(page, "drift").build(tmp_path)
    series, labels = drift.series, drift.labels
    rows = pd.DataFrame({"id": series.owner, "time": series.time, "level": series.value})
    model = EarlyClassifier("centroid", earliness=0.8).fit(rows, dict(enumerate(labels)))
    assert model.score(rows, dict(enumerate(labels))) > 0.8
    if page == RELEASED_PAGE:  # which saves and streams too
        model.save(tmp_path / "model")
        stream = EarlyClassifier.load(tmp_path / "model").stream()
        live = [stream.push(0, time, "level", value) for _, time, value in rows[:12].to_numpy()]
        (record,) = [*filter(None, live), *stream.close()]
        assert record["p_1"] == pytest.approx(model.predict_proba(rows[:12])[0, 1])


@pytest.mark.parametrize("page", [PAGE, RELEASED_PAGE])
def test_the_example_of_a_classifier_of_notes_runs(page, monkeypatch):
    added = {"naive-bayes": example(page, "naive_bayes")}
    monkeypatch.setattr("contime.node.methods.get", added.get)
    notes = pd.read_csv(HERE.parents[1] / "examples" / "notes.csv")
    assert (
        TextClassifier("naive-bayes").fit(notes, notes["label"]).score(notes, notes["label"]) > 0.7
    )
