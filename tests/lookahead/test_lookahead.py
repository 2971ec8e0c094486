"""The fitted method, as its users see it."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from contime.data.series import SeriesSet
from contime.early import contract, methods
from contime.early.contract import Goal, Task
from contime.early.lookahead.classifier import blending
from contime.early.lookahead.frontier import LEVELS, Stops
from contime.early.lookahead.paths import Paths
from contime.early.lookahead.rule import preset, priced
from contime.early.methods import lookahead
from contime.errors import InputError
from contime.evaluation.scores import auroc

PROPERTY = settings(max_examples=40, deadline=None, derandomize=True)


def make(shape, count, seed, classes=2, horizon=1.0):
    """Series of two noisy variables, their labels, and the time from which the label shows."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(count) % classes
    steps = np.arange(150 if shape == "waveform" else 30)
    time = np.sort(rng.random((count, len(steps))))
    variable = np.tile(steps % 2, (count, 1))
    value = rng.normal(0, 0.1, time.shape)
    rows, at = np.arange(count), 2 * rng.integers(2, 10, count)
    after, sign = steps >= at[:, None], 2 * labels[:, None] - 1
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
        soon = after & (steps < at[:, None] + 8) & (labels[:, None] == 1)
        time = np.where(soon, time[rows, at][:, None] + 0.002 * rng.random(time.shape), time)
    elif shape == "graded":  # weak evidence in every value
        value += 0.015 * sign
    elif shape == "waveform":  # two waves in variable a, whose relative phase alone tells
        phase = 2 * np.pi * (4 * time + rng.random((count, 1)))
        wave = np.sin(phase) + np.sin(3 * phase + 2 * np.pi * labels[:, None] / classes)
        value += np.where(variable == 0, wave * rng.uniform(0.5, 2, (count, 1)), 0)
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


@cache
def operating(shape, earliness):
    model = fitted(shape)
    return model.under(*model.settings([Goal(earliness)]))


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
    model = operating(shape, wanted)
    decisions = model.decide(series)
    at_preset = model.prefix_probability(series, np.array([wanted]))[:, 0]
    assert decisions.halt_time.mean() == pytest.approx(wanted, abs=0.05)
    assert accuracy(decisions, labels) >= (at_preset.argmax(axis=1) == labels).mean() - 0.01


def test_shapes_are_used_where_they_help_and_only_there():
    series, labels, _ = make("waveform", 300, 1)
    model = operating("waveform", 1.0)
    assert accuracy(model.decide(series), labels) >= 0.97
    assert model.classifier.shapes is not None
    assert fitted("graded").classifier.shapes is None


def test_shapes_that_pass_their_trial_learn_from_more_series(monkeypatch):
    monkeypatch.setattr(blending, "PILOT", 100)
    monkeypatch.setattr(blending, "MOST_SHAPED", 200)
    series, labels, _ = make("waveform", 250, 0)
    model = lookahead.fit(task_of(series, labels), 1.0)
    assert model.classifier.shapes is not None
    for positions, blind in model.folds():
        assert accuracy(blind.decide(series.take(positions)), labels[positions]) >= 0.95


def test_a_live_series_takes_the_same_memory_however_long_it_is():
    monitor = operating("waveform", 1.0).monitor("long")
    size = len(monitor.state())
    for time in np.linspace(0, 0.9, 3000):
        assert monitor.advance(time) is None
        monitor.observe(time, 0, np.sin(time))
    assert len(monitor.state()) == size


def test_it_answers_before_series_are_likely_to_end():
    series, labels, _ = make("graded", 400, 0)
    series = replace(series, end=np.random.default_rng(0).uniform(0.4, 0.9, 400))
    model = lookahead.fit(task_of(series, labels), 0.6)
    goals = [Goal(0.6), Goal(delay_price=0.01), Goal(delay_price=1e-5)]
    for decisions in model.sweep(series, model.settings(goals)):
        assert decisions.stopped.mean() > 0.85


def test_earliness_0_and_1_are_the_first_observation_and_the_horizon():
    series = make("spike", 20, 1)[0]
    assert np.array_equal(operating("spike", 0.0).decide(series).halt_time, series.first)
    assert (operating("spike", 1.0).decide(series).halt_time == 1).all()


def test_a_model_says_whether_it_fell_back_to_a_preset_time():
    assert operating("spike", 0.9).preset_time is None
    assert operating("spike", 1.0).preset_time == 1


def test_a_price_of_delay_gives_the_cheapest_of_the_operating_points():
    series, labels, _ = make("graded", 2000, 1)
    model, prices = fitted("graded"), [0.05, 0.3, 3]
    goals = [Goal(delay_price=price) for price in prices]
    goals += [Goal(earliness) for earliness in np.linspace(0, 1, 11)]
    made = model.sweep(series, model.settings(goals))
    error, halt = np.transpose([(1 - accuracy(d, labels), d.halt_time.mean()) for d in made])
    for own, price in enumerate(prices):
        assert error[own] + price * halt[own] <= (error + price * halt).min() + 0.02
    task = replace(task_of(*make("graded", 400, 0)[:2]), delay_price=0.3)
    assert lookahead.fit(task, 0.9).setting == model.settings(goals)[1]


def test_probabilities_at_the_stop_are_calibrated():
    series, labels, _ = make("graded", 4000, 1)
    decisions = operating("graded", 0.5).decide(series)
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
POINTS = st.sampled_from(
    [("spike", 0.2), ("spike", 0.9), ("graded", 0.33), ("graded", 1.0), ("waveform", 0.4)]
)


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
    batch = model.decide(collect({"another": other, f"{name}!": changed}, 1.2))
    assert (batch.halt_time[1], batch.stopped[1]) == (halt, any(row[0] <= 1 for row in own))
    assert np.array_equal(batch.probability[1], alone.probability[0])


@PROPERTY
@given(POINTS, st.text(max_size=3), OBSERVATIONS, TIMES, st.booleans())
def test_the_monitor_agrees_with_decide_and_outlives_it(point, name, rows, end, restarts):
    model = operating(*point)
    end = max([end, *(row[0] for row in rows)])
    monitor, decisions = model.monitor(name), []
    for time, variable, value in sorted(rows, key=lambda row: row[0]):
        decisions += filter(None, [monitor.advance(time)])
        monitor.observe(time, variable, value)
        monitor.probability(time)
        if restarts:
            state, monitor = monitor.state(), model.monitor(name)
            monitor.restore(state)
    (decision,) = decisions or [monitor.finish(end)]
    series = collect({name: rows}, end)
    batch = model.decide(series)
    assert np.array_equal(monitor.probability(end), model.prefix_probability(series, [end])[0, 0])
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


@pytest.mark.parametrize("setting", [preset(0.25) | {"price": LEVELS[600]}, priced(LEVELS[550])])
def test_recorded_paths_give_the_decisions_that_the_model_gives(setting):
    series = make("spike", 200, 1)[0]
    series = replace(series, end=series.time[series.offsets[1:] - 1] * 0.6)
    model = fitted("spike").under(setting)
    recorded = Stops(Paths.join(model.trace(series)), model.tables.under(setting)).decisions(
        setting
    )
    decisions = model.decide(series)
    np.testing.assert_allclose(recorded.halt_time, decisions.halt_time)
    assert accuracy(recorded, decisions.probability.argmax(axis=1)) > 0.9


@PROPERTY
@given(POINTS, OBSERVATIONS, OBSERVATIONS, TIMES, TIMES)
def test_a_sweep_gives_each_settings_own_decisions(point, one, other, end, deadline):
    model, series = operating(*point), collect({"a": one, "b": other}, end)
    chosen = [{"price": p, "deadline": d} for p in (0, 0.1, 200) for d in (min(deadline, 1), 1)]
    chosen.append(priced(0.3))
    for setting, swept in zip(chosen, model.sweep(series, chosen), strict=True):
        assert same(swept, model.under(setting).decide(series))


def test_no_series_stops_before_its_first_measurement():
    series, labels, _ = make("spike", 60, 0)
    model = lookahead.fit(task_of(replace(series, static=(1,)), labels), 0.2).under(preset(0.2))
    rows = {"late": [(0, 1, 5), (0.7, 0, 2)], "attribute": [(0, 1, 5)], "after": [(1.1, 0, 2)]}
    decisions = model.decide(collect(rows, 1.2))
    assert decisions.halt_time.tolist() == [0.7, 1, 1]
    assert decisions.stopped.tolist() == [True, False, False]
    monitor = model.monitor("late")
    monitor.observe(0, 1, 5)
    assert monitor.advance(0.7) is None
    monitor.observe(0.7, 0, 2)
    assert monitor.advance(0.8).halt_time == 0.7


def test_the_end_of_a_series_tells_the_classifier_nothing():
    """Noise, in which every event ends at 0.5."""
    series, labels, _ = make("noise", 600, 0)
    model = lookahead.fit(task_of(replace(series, end=1 - labels / 2), labels), 1.0)
    risk = model.prefix_probability(make("noise", 300, 1)[0], [0.4, 0.5])[..., 1].mean(axis=0)
    assert risk[1] <= risk[0] + 0.02


def test_the_folds_score_noise_no_better_than_chance():
    found = []
    for seed in range(10):
        series, labels, _ = make("noise", 120, seed)
        model = lookahead.fit(task_of(series, labels), 0.3)
        probability = np.full((len(series), 2), np.nan)
        for positions, blind in model.folds():
            probability[positions] = blind.decide(series.take(positions)).probability
        found.append(auroc(labels, probability))
    assert np.mean(found) < 0.5 + 2 * np.std(found) / np.sqrt(len(found))


def test_the_folds_keep_each_group_whole_and_cover_every_series():
    task = task_of(*make("spike", 61, 0)[:2])
    groups = np.arange(55) % 11, np.arange(6) // 2
    model = lookahead.fit(replace(task, train_groups=groups[0], validation_groups=groups[1]), 0.5)
    group = np.append(groups[0], 11 + groups[1])
    held = [positions for positions, _ in model.folds()]
    assert sorted(np.concatenate(held)) == list(range(61))
    assert sum(len(set(group[positions])) for positions in held) == 14
    offers = contract.Tunable, contract.CrossFitted, contract.Additive, contract.Saveable
    assert all(isinstance(model, protocol) for protocol in offers)


@pytest.mark.parametrize(("shape", "classes"), [("spike", 2), ("spike", 4), ("waveform", 3)])
def test_contributions_add_up_and_find_the_planted_variable(shape, classes):
    model, series = fitted(shape, classes=classes), make(shape, 50, 1, classes)[0]
    times = np.linspace(0, 1.1, 50)
    start, parts = model.contributions(series, times)
    expected = model.prefix_probability(series, times[:, None])[:, 0]
    np.testing.assert_allclose(special.softmax(start + parts.sum(axis=1), 1), expected, atol=1e-5)
    planted, idle = np.ptp(parts, axis=2).mean(axis=0)
    assert planted > (5 if shape == "spike" else 3) * idle


def test_the_number_of_threads_does_not_change_the_model(monkeypatch, capfd):
    task, exported = task_of(*make("waveform", 80, 0)[:2]), []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        exported.append(lookahead.fit(task, 0.5).export())
    np.testing.assert_equal(*exported)
    assert capfd.readouterr() == ("", "")


def test_a_model_and_its_series_can_be_mapped_read_only(tmp_path):
    model, series = operating("spike", 0.2), make("spike", 20, 1)[0]
    joblib.dump((model, series), tmp_path / "both")
    mapped, mapped_series = joblib.load(tmp_path / "both", mmap_mode="r")
    assert same(mapped.decide(mapped_series), model.decide(series))


@pytest.mark.parametrize(
    ("name", "damage"),
    [("variable", lambda a: a + 1), ("value", lambda a: a[:-1]), ("time", lambda a: a - 5)],
)
def test_series_that_do_not_fit_the_model_never_reach_compiled_code(name, damage):
    series = make("spike", 3, 1)[0]
    with pytest.raises(ValueError, match="the series"):
        fitted("spike").decide(replace(series, **{name: damage(getattr(series, name))}))


def test_a_state_of_another_size_is_refused():
    monitor = fitted("spike").monitor("a")
    with pytest.raises(InputError, match="does not fit"):
        monitor.restore(monitor.state()[:-1])


def test_prefix_probability_is_the_prediction_at_each_time_in_any_order():
    model, series = operating("graded", 1.0), make("graded", 10, 1)[0]
    probability = model.prefix_probability(series, np.array([1.0, 0.2, 0.5]))
    for column, end in enumerate([1.0, 0.2, 0.5]):
        cut = model.decide(replace(series, end=np.full(10, end)))
        np.testing.assert_allclose(probability[:, column], cut.probability, atol=1e-6)


@pytest.mark.parametrize("point", [("spike", 0.2), ("spike", 1.0), ("waveform", 0.4)])
def test_a_model_decides_the_same_after_export_and_load(point):
    model, series = operating(*point), make(point[0], 100, 1)[0]
    arrays, saved = model.export()
    loaded = lookahead.load(arrays, json.loads(json.dumps(saved, allow_nan=False)))
    assert same(loaded.decide(series), model.decide(series))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("split", lambda a: a + 10**6),
        ("leaf", lambda a: a[:-1]),
        ("worth", lambda a: a * np.nan),
        ("dilation", lambda a: a * 9),
        ("tracked", lambda a: a + 1),
        ("readout", lambda a: a[1:]),
        ("change", lambda a: a[..., 1:]),
        ("edges", lambda a: a[:, 1:]),
        ("by_bin", lambda a: a[:, :, 1:]),
        ("error_worth", lambda a: a[1:]),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(name, damage):
    arrays, saved = fitted("waveform").export()
    with pytest.raises(InputError, match="damaged"):
        lookahead.load(arrays | {name: damage(arrays[name])}, saved)


def test_deciding_imports_no_training_library():
    code = "import sys, contime.early.methods.lookahead; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "numba" in loaded.split()
    assert not {"lightgbm", "sklearn", "torch"} & set(loaded.split())
