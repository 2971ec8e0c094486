"""The fitted method, as its users see it."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime.data.series import SeriesSet
from contime.early import methods
from contime.early.contract import Task
from contime.early.lookahead.paths import Paths
from contime.early.methods import lookahead
from contime.errors import InputError
from contime.study.context import Context
from contime.study.early import lookahead_job

PROPERTY = settings(max_examples=40, deadline=None, derandomize=True)


def make(shape, count, seed, classes=2, horizon=1.0):
    """Series of two noisy variables, their labels, and the time from which the label shows."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(count) % classes
    time = np.sort(rng.random((count, 30)))
    variable = np.tile(np.arange(30) % 2, (count, 1))
    value = rng.normal(0, 0.1, time.shape)
    rows, at = np.arange(count), 2 * rng.integers(2, 10, count)
    after, sign = np.arange(30) >= at[:, None], 2 * labels[:, None] - 1
    keep = np.ones(time.shape, bool)
    if shape == "spike":
        value[rows, at] = labels + 1
    elif shape == "shift":  # from a level of each series' own
        value += rng.normal(0, 3, (count, 1)) + after * sign
    elif shape == "variance":
        value *= 1 + 5 * after * labels[:, None]
    elif shape == "order":
        value[rows, at], value[rows, at + 4] = sign[:, 0], -sign[:, 0]
    elif shape == "rate":
        keep = ~after | (labels[:, None] == 1) | (rng.random(time.shape) < 0.2)
    elif shape == "burst":  # the values say nothing
        soon = after & (np.arange(30) < at[:, None] + 8) & (labels[:, None] == 1)
        time = np.where(soon, time[rows, at][:, None] + 0.002 * rng.random(time.shape), time)
    elif shape == "graded":  # weak evidence in every value
        value += 0.015 * sign
    ids = np.array([f"{seed}-{i}" for i in rows], object)
    columns = (np.nonzero(keep)[0], time[keep] * horizon, variable[keep], value[keep])
    series = SeriesSet.build(ids, *columns, ("a", "b"), horizon)
    return series, labels, time[rows, at] * horizon


def task_of(series, labels, classes=2, horizon=1.0):
    train, validation = np.split(np.arange(len(series)), [int(0.9 * len(series)) + 1])
    parts = series.take(train), labels[train], series.take(validation), labels[validation]
    return Task(*parts, classes, horizon)


@cache
def fitted(shape, count=400, classes=2, horizon=1.0):
    series, labels, _ = make(shape, count, 0, classes, horizon)
    return lookahead.fit(task_of(series, labels, classes, horizon), 0.9)


def accuracy(decisions, labels):
    return (decisions.probability.argmax(axis=1) == labels).mean()


def same(a, b):
    return all(
        np.array_equal(getattr(a, name), getattr(b, name))
        for name in ("halt_time", "probability", "stopped")
    )


def test_the_registry_finds_it_and_names_the_choices():
    assert methods.get("lookahead") is lookahead
    with pytest.raises(InputError, match=r"choose one of .*lookahead"):
        methods.get("look_ahead")


@pytest.mark.parametrize("classes", [2, 4])
def test_it_stops_at_the_signal_when_given_more_time_than_it_needs(classes):
    series, labels, signal = make("spike", 500, 1, classes)
    decisions = fitted("spike", classes=classes).decide(series)
    assert accuracy(decisions, labels) >= 0.99
    assert 0 <= (decisions.halt_time - signal).mean() <= 0.02
    assert decisions.stopped.all()


@pytest.mark.parametrize("shape", ["shift", "variance", "order", "rate", "burst"])
def test_other_signal_shapes_need_no_tuning(shape):
    series, labels, _ = make(shape, 500, 1)
    decisions = fitted(shape).decide(series)
    assert accuracy(decisions, labels) >= 0.97
    assert decisions.halt_time.mean() < 0.8


@pytest.mark.parametrize(
    ("shape", "wanted"), [("spike", 0.2), ("graded", 0.1), ("graded", 0.5), ("graded", 0.9)]
)
def test_a_wanted_earliness_is_hit_and_is_no_worse_than_a_preset_time(shape, wanted):
    series, labels, _ = make(shape, 2000, 1)
    model = fitted(shape).at(wanted)
    decisions = model.decide(series)
    at_preset = model.prefix_probability(series, np.array([wanted]))[:, 0]
    assert decisions.halt_time.mean() == pytest.approx(wanted, abs=0.05)
    assert accuracy(decisions, labels) >= (at_preset.argmax(axis=1) == labels).mean() - 0.01


def test_earliness_0_and_1_are_the_two_ends_of_the_timeline():
    series = make("spike", 20, 1)[0]
    for end in (0.0, 1.0):
        assert (fitted("spike").at(end).decide(series).halt_time == end).all()


def test_probabilities_at_the_stop_are_calibrated():
    series, labels, _ = make("graded", 4000, 1)
    decisions = fitted("graded").at(0.5).decide(series)
    confidence = decisions.probability.max(axis=1).mean()
    assert confidence == pytest.approx(accuracy(decisions, labels), abs=0.04)


def test_the_unit_of_time_does_not_matter():
    unit = 2.0**40
    plain = fitted("spike").decide(make("spike", 50, 1)[0])
    scaled = fitted("spike", horizon=unit).decide(make("spike", 50, 1, horizon=unit)[0])
    assert same(plain, replace(scaled, halt_time=scaled.halt_time / unit))


def test_thirty_series_are_enough_for_a_clear_signal():
    series, labels, _ = make("spike", 300, 1)
    assert accuracy(fitted("spike", 30).decide(series), labels) >= 0.95


@pytest.mark.parametrize(
    ("labels", "classes"), [([0, 1], 2), ([0] * 20 + [1], 2), ([0, 1] * 8 + [2], 4)]
)
def test_classes_with_one_member_or_none_give_probabilities(labels, classes):
    series = make("graded", len(labels), 0)[0]
    model = lookahead.fit(task_of(series, np.array(labels), classes), 0.25)
    probability = model.decide(series).probability
    assert probability.shape == (len(labels), classes)
    assert (probability > 0).all()
    np.testing.assert_allclose(probability.sum(axis=1), 1)


def test_series_of_one_observation_at_time_0_are_classified():
    labels, rows = np.arange(60) % 2, np.arange(60)
    series = SeriesSet.build(rows.astype(str), rows, 0 * rows, 0 * rows, labels * 1e15, ("a", "b"))
    assert accuracy(lookahead.fit(task_of(series, labels), 0.25).decide(series), labels) == 1


# Ties, bursts, times on the even steps and past the horizon.
TIMES = st.one_of(st.floats(0, 1.2), st.integers(0, 48).map(lambda step: step / 40))
VALUES = st.one_of(st.integers(-16, 16).map(lambda n: n / 8), st.just(1e15))
OBSERVATIONS = st.lists(st.tuples(TIMES, st.integers(0, 1), VALUES), max_size=30)
POINTS = st.sampled_from([("spike", 0.2), ("spike", 0.9), ("graded", 0.33), ("graded", 1.0)])


@cache
def operating(shape, earliness):
    return fitted(shape).at(earliness)


def collect(named, end):
    rows = [(i, *row) for i, rows in enumerate(named.values()) for row in rows]
    owner, *columns = np.array(rows, float).reshape(-1, 4).T
    return SeriesSet.build(np.array(list(named)), owner.astype(int), *columns, ("a", "b"), end)


@PROPERTY
@given(POINTS, st.text(max_size=3), OBSERVATIONS, OBSERVATIONS, OBSERVATIONS)
def test_neither_the_future_nor_the_batch_changes_a_decision(point, name, own, future, other):
    model = operating(*point)
    alone = model.decide(collect({name: own}, 1.2))
    halt = alone.halt_time[0]
    changed = [row for row in own if row[0] <= halt] + [row for row in future if row[0] > halt]
    batch = model.decide(collect({"another": other, name: changed}, 1.2))
    assert (batch.halt_time[1], batch.stopped[1]) == (halt, True)
    assert np.array_equal(batch.probability[1], alone.probability[0])


@PROPERTY
@given(POINTS, st.text(max_size=3), OBSERVATIONS, TIMES)
def test_the_monitor_agrees_with_decide(point, name, rows, end):
    model = operating(*point)
    end = max([end, *(row[0] for row in rows)])
    monitor, decision = model.monitor(name), None
    for time, variable, value in sorted(rows, key=lambda row: row[0]):
        if decision := monitor.advance(time):
            break
        monitor.observe(time, variable, value)
    decision = decision or monitor.finish(end)
    batch = model.decide(collect({name: rows}, end))
    assert (decision.halt_time, decision.stopped) == (batch.halt_time[0], batch.stopped[0])
    assert decision.halt_time <= min(end, 1)
    assert np.array_equal(decision.probability, batch.probability[0])


def test_a_very_long_series_gets_a_bounded_number_of_checks():
    time = np.linspace(0, 1, 200_000)
    zeros = np.zeros(len(time), int)
    series = SeriesSet.build(np.array(["long"]), zeros, time, zeros, np.sin(time), ("a", "b"))
    ((fraction, _),) = fitted("spike").trace(series)
    assert len(fraction) <= 300
    assert np.diff(fraction).max() <= 1 / 256 + 1e-9


def test_recorded_paths_give_the_decisions_that_the_model_gives():
    series = make("spike", 200, 1)[0]
    series = replace(series, end=series.time[series.offsets[1:] - 1] * 0.6)
    model = operating("spike", 0.2)
    assert 0 < model.policy.hasty_share < 1
    recorded = model.policy.decide(Paths.join(model.trace(series)), series.ids)
    decisions = model.decide(series)
    assert np.array_equal(recorded.halt_time, decisions.halt_time)
    assert np.array_equal(recorded.probability, decisions.probability)


def test_prefix_probability_is_the_prediction_at_each_time_in_any_order():
    model, series = operating("graded", 1.0), make("graded", 10, 1)[0]
    probability = model.prefix_probability(series, np.array([1.0, 0.2, 0.5]))
    for column, end in enumerate([1.0, 0.2, 0.5]):
        cut = model.decide(replace(series, end=np.full(10, end)))
        np.testing.assert_allclose(probability[:, column], cut.probability, atol=1e-6)


@pytest.mark.parametrize("earliness", [0.2, 0.9, 1.0])
def test_a_model_decides_the_same_after_export_and_load(earliness):
    model, series = operating("spike", earliness), make("spike", 100, 1)[0]
    arrays, saved = model.export()
    loaded = lookahead.load(arrays, json.loads(json.dumps(saved, allow_nan=False)))
    assert same(loaded.decide(series), model.decide(series))


@pytest.mark.parametrize(
    ("name", "damage"),
    [("split", lambda a: a + 10**6), ("leaf", lambda a: a[:-1]), ("worth", lambda a: a * np.nan)],
)
def test_arrays_that_do_not_fit_together_are_refused(name, damage):
    arrays, saved = fitted("spike").export()
    with pytest.raises(InputError, match="damaged"):
        lookahead.load(arrays | {name: damage(arrays[name])}, saved)


def test_deciding_imports_no_training_library():
    code = "import sys, contime.early.methods.lookahead; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "numba" in loaded.split()
    assert not {"lightgbm", "sklearn", "torch"} & set(loaded.split())


def test_the_study_job_scores_each_point_of_its_three_variants(tmp_path, monkeypatch):
    task = task_of(*make("spike", 400, 2, horizon=48.0)[:2], horizon=48.0)
    test, labels, _ = make("spike", 200, 1, horizon=48.0)
    monkeypatch.setattr(lookahead_job, "load_task", lambda _: (task, test, labels))
    # Any model with `prefix_probability` can stand in for the GRU-D.
    monkeypatch.setattr(
        lookahead_job, "tuned_prefix_model", lambda _: fitted("spike", horizon=48.0)
    )
    params = {"dataset": "spike", "split": 0, "earliness": [0.0, 0.9], "preset_times": [0.25]}
    runs = lookahead_job.run(Context(params, tmp_path, {}, tmp_path, tmp_path, ""))

    metrics = {(run.variant, run.params["knob"]): run.metrics for run in runs}
    assert metrics["lookahead-classifier", 0.25]["test_halt_time"] == 0.25
    for variant in ("main", "gru-d"):
        assert metrics[variant, 0.0]["test_halt_time"] == 0
        assert metrics[variant, 0.9]["test_accuracy"] >= 0.97
        assert 0.3 < metrics[variant, 0.9]["test_halt_time"] < 0.6
    rows = pd.read_parquet(tmp_path / "predictions.parquet")
    assert rows.groupby(["variant", "knob"]).size().to_dict() == dict.fromkeys(metrics, len(test))
