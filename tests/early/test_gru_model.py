"""Decisions of the GRU-D methods: causal, independent of the batch, and the same live."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from contime.data.series import SeriesSet
from contime.early import methods
from contime.early.contract import Goal, LastingMonitor
from contime.early.policy import embedding, equations
from contime.early.policy.grid import Grid
from contime.early.policy.halting import ThresholdModel
from contime.early.policy.model import Network, Prefixes
from contime.early.policy.network import Widths
from contime.early.policy.rules import Member, Rule
from contime.early.policy.stopping import ReadinessPaths, hazard, setting
from contime.errors import InputError

HORIZON, STATIC = 0.7, 2
GRID = Grid(7, HORIZON, np.zeros(3), np.ones(3))
quick = settings(max_examples=150, deadline=None, derandomize=True)
# Times on a step's edge, repeated and past the horizon are the hard ones.
times = st.floats(0, 0.8) | st.integers(0, 8).map(lambda k: k * HORIZON / 7)
measured = st.tuples(times, st.integers(0, 1), st.floats(-3, 3))
observations = st.lists(measured | st.just((0.0, STATIC, 1.0)), max_size=15)


def random_network(rule, seed=0):
    rng = np.random.default_rng(seed)
    weights = {name: rng.normal(0, 0.6, size) for name, size in Widths(3, 6, 3).sizes().items()}
    weights["policy.bias"][:2] = -1.5, 0.5
    weights = {name: value.astype(np.float32) for name, value in weights.items()}
    return Network(GRID, Member(rule, seed=seed), weights)


@st.composite
def models(draw):
    name = draw(st.sampled_from(["stop-and-hop", "earliest", "e-gru", "preset"]))
    rule, seed = methods.get(name).RULE, draw(st.integers(0, 99))
    network = random_network(rule if isinstance(rule, Rule) else Rule.PREFIXES, seed)
    readiness = partial(hazard, network) if isinstance(rule, Rule) else rule.readiness
    chosen = setting(draw(st.floats(0.3, 1.2)), draw(st.sampled_from([0, 2 / 7, 0.45, 1])))
    return name, ThresholdModel(network, readiness, chosen, (STATIC,))


def collect(by_id, end):
    rows = [(i, *row) for i, rows in enumerate(by_id.values()) for row in rows]
    owner, time, variable, value = np.array(rows).reshape(-1, 4).T
    owner, variable = owner.astype(int), variable.astype(int)
    ids, names = np.array(list(by_id)), ("x", "y", "age")
    return SeriesSet.build(ids, owner, time, variable, value, names, end, (STATIC,))


def decision(model, by_id, end=0.8):
    found, i = model.decide(collect(by_id, end)), list(by_id).index("a")
    return found.halt_time[i], found.probability[i].tolist(), found.stopped[i]


sampling = st.builds(random_network, st.sampled_from(list(Rule)), st.integers(0, 99))


@quick
@given(models().map(lambda pair: pair[1]) | sampling, observations, observations, observations)
def test_nothing_after_the_halt_or_beside_the_series_changes_it(model, rows, other, neighbour):
    before = decision(model, {"a": rows})
    past = [row for row in rows if row[0] <= before[0]]
    future = [row for row in other if row[0] > before[0]]
    assert decision(model, {"a": past}) == before
    assert decision(model, {"b": neighbour, "a": past + future, "c": rows}) == before


@quick
@given(models(), observations)
def test_a_stop_has_seen_a_measurement(named, rows):
    halt_time, _, stopped = decision(named[1], {"a": rows})
    seen = [GRID.step(time) for time, variable, _ in rows if variable != STATIC and time <= HORIZON]
    assert stopped == bool(seen)
    assert halt_time >= (GRID.edges[min(seen) - 1] if seen else HORIZON)


@quick
@given(models(), observations, st.lists(times, min_size=1, max_size=3))
def test_the_monitor_decides_as_the_batch_does_across_restarts(named, rows, ticks):
    model, events = named[1], rows + [(time, None, None) for time in ticks]
    events.sort(key=lambda event: event[0])
    monitor, end, made = model.monitor("a"), events[-1][0], []
    assert isinstance(monitor, LastingMonitor)
    halt_time, probability, stopped = decision(model, {"a": rows}, end)
    for n, (time, variable, value) in enumerate(events):
        made += filter(None, [monitor.advance(time)])
        assert len(made) == (stopped and halt_time < time)
        if variable is not None:
            monitor.observe(time, variable, value)
        state = monitor.state()
        so_far = collect({"a": [row for row in events[: n + 1] if row[1] is not None]}, 1.0)
        if abs(time * 10 - round(time * 10)) > 1e-8 or time in GRID.edges:  # which would round
            expected = model.prefix_probability(so_far, np.array([time]))[0, 0]
            np.testing.assert_allclose(monitor.probability(time), expected, atol=1e-6)
        assert np.array_equal(monitor.state(), state)
        if n % 3 == 0:
            monitor = model.monitor("another id")
            monitor.restore(state)
    live = made[0] if made else monitor.finish(end)
    assert (live.halt_time, live.stopped) == (halt_time, stopped)
    np.testing.assert_allclose(live.probability, probability, atol=1e-6)
    assert halt_time <= min(end, HORIZON)


@quick
@given(models(), observations)
def test_an_exported_model_decides_the_same(named, rows):
    arrays, saved = named[1].export()
    loaded = methods.get(named[0]).load(arrays, json.loads(json.dumps(saved)))
    assert decision(loaded, {"a": rows}) == decision(named[1], {"a": rows})


@pytest.mark.parametrize("name", ["centre", "values.weight"])
def test_a_model_with_an_array_of_the_wrong_size_is_refused(name):
    network = random_network(Rule.HOPS)
    arrays, saved = ThresholdModel(network, partial(hazard, network), setting()).export()
    with pytest.raises(InputError, match=name):
        ThresholdModel.load(arrays | {name: arrays[name][:1]}, saved)


def some_series(count=30):
    rng = np.random.default_rng(0)
    rows = [[(rng.uniform(0, 0.7), v % 2, rng.normal()) for v in range(6)] for _ in range(count)]
    return collect(dict(enumerate(rows)), 0.7)


def test_prefixes_are_those_of_the_equations_at_each_series_own_times():
    network, series = random_network(Rule.HOPS), some_series()
    p = {name: torch.tensor(value) for name, value in network.weights.items()}
    values, prefixes = (
        embedding.dense(GRID.rows(series), 3, np.arange(30)),
        network.prefixes(series),
    )
    with torch.no_grad():
        h = network.torch_encoder(*embedding.inputs(values, 7))
        y_hat = equations.prefix_classifier(h, p).exp()
        p_stop = equations.stopping_policy(equations.state(h, y_hat, torch.zeros(30, 7)), p)
    np.testing.assert_allclose(prefixes.policy[..., 0], p_stop.logit(), atol=1e-5)
    step = np.random.default_rng(1).integers(7, size=(30, 4))
    found = network.prefix_probability(series, GRID.edges[step] + 0.01)
    np.testing.assert_allclose(found, y_hat.numpy()[np.arange(30)[:, None], step], atol=1e-5)


def test_many_series_are_decided_in_chunks_to_the_same_effect(monkeypatch):
    network, series = random_network(Rule.PREFIXES), some_series()
    whole = network.prefixes(series)
    monkeypatch.setattr("contime.early.policy.model.CHUNK", 7)
    np.testing.assert_equal(vars(network.prefixes(series)), vars(whole))


@pytest.mark.parametrize(
    ("rule", "hop", "decisions"),
    [
        (Rule.HOPS, 2.5, [1, 0, 1, 0, 0, 1, 0]),  # at 1, 3.5 and 6
        (Rule.HOPS, -9.0, [4, 4, 3, 4, 3, 4, 4]),  # every σ √(2/π) = 0.279 steps
        (Rule.OBSERVATIONS, 2.5, [0, 1, 1, 0, 0, 0, 1]),
    ],
)
def test_the_hazard_adds_up_the_chances_to_stop_along_the_mean_hops(rule, hop, decisions):
    network = random_network(rule)
    network = replace(network, member=replace(network.member, sees_time=False))
    outputs = np.tile([1 / 3, 1 / 3, 1 / 3, 0.0, hop], (1, 8, 1))  # each decision is a coin's toss
    found = hazard(network, Prefixes(outputs, np.array([[0, 1, 1, 0, 0, 0, 1]], bool)))
    np.testing.assert_allclose(found[0], np.log(2) * np.cumsum(decisions))


def stepping_paths():
    """Series i becomes sure and right at step i + 1, and is wrong before."""
    sure = np.arange(8) > np.arange(7)[:, None]
    outputs = np.where(sure[..., None], [0.9, 0.1, 0, 0], [0.4, 0.6, 0, 0])
    prefixes = Prefixes(outputs, np.ones((7, 7), bool))
    return ReadinessPaths(
        GRID, prefixes, prefixes.probability.max(-1), np.ones(7), np.full(7, HORIZON)
    )


@pytest.mark.parametrize("earliness", np.linspace(0.15, 1, 18))
def test_a_threshold_and_a_deadline_reach_any_mean_halt(earliness):
    paths = stepping_paths()
    halt_time = paths.decide(paths.meeting(earliness)).halt_time
    assert abs(halt_time.mean() / HORIZON - earliness) <= 0.01


@pytest.mark.parametrize(("price", "steps"), [(0.1, range(1, 8)), (10.0, [1] * 7)])
def test_a_delay_price_waits_only_where_that_pays(price, steps):
    paths = stepping_paths()
    (chosen,) = paths.settings([Goal(delay_price=price)], np.zeros(7, int))
    np.testing.assert_allclose(paths.decide(chosen).halt_time, np.array(steps) / 10)


def test_only_the_published_preset_time_stops_on_nothing():
    network, late = random_network(Rule.PREFIXES), {"a": [(0.55, 0, 1.0)]}
    readiness = methods.get("preset").RULE.readiness
    published = ThresholdModel(network, readiness, setting(deadline=0.5), waits=False)
    assert decision(published, late)[0] == pytest.approx(0.35)
    assert decision(replace(published, waits=True), late)[0] == pytest.approx(0.6)


@pytest.mark.parametrize("usual", [[0.0] * 90 + [1.0] * 10, np.linspace(60, 120, 100)])
def test_wild_values_leave_the_scaling_alone(usual):
    rows = [[(0.1, 0, value)] for value in [*usual, 999999, 999999, -999999]]
    grid = Grid.fit(collect(dict(enumerate(rows)), 1.0), 7, HORIZON)
    expected, rounding = (np.mean(usual), np.std(usual)), np.std(usual) / 10
    assert (grid.centre[0], grid.scale[0]) == pytest.approx(expected, abs=rounding)
