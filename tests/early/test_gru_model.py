"""Decisions of the GRU-D methods: causal, independent of the batch, and the same live."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime.data.series import SeriesSet
from contime.early import methods
from contime.early.contract import Task
from contime.early.gru import network, rules
from contime.early.gru.grid import Grid
from contime.early.gru.model import GruModel, load
from contime.early.gru.rules import Member

HORIZON = 0.7
KNOBS = {
    rules.HOPS: 0,
    rules.STEPS: 0,
    rules.OBSERVATIONS: 0,
    rules.THRESHOLD: 0.6,
    rules.PRESET: 0.45,
}
quick = settings(max_examples=150, deadline=None, derandomize=True)
# Times on a step's edge, repeated and past the horizon are the hard ones.
times = st.floats(0, 0.8) | st.integers(0, 8).map(lambda k: k * HORIZON / 7)
observations = st.lists(st.tuples(times, st.integers(0, 1), st.floats(-3, 3)), max_size=15)


@st.composite
def models(draw):
    rule, seed = draw(st.sampled_from(sorted(KNOBS))), draw(st.integers(0, 99))
    shape, rng = network.Shape(2, 6, 3), np.random.default_rng(seed)
    named = {name: rng.normal(0, 0.6, at.shape) for name, at in network.positions(shape).items()}
    named["policy.bias"][:2] = -1.5, 0.5
    grid = Grid(7, HORIZON, np.zeros(2), np.ones(2))
    return GruModel(grid, shape, Member(rule, KNOBS[rule], seed=seed), network.pack(named, shape))


def collect(by_id, end):
    rows = [(i, *row) for i, rows in enumerate(by_id.values()) for row in rows]
    owner, time, variable, value = np.array(rows).reshape(-1, 4).T
    ids = np.array(list(by_id))
    return SeriesSet.build(ids, owner.astype(int), time, variable, value, ("x", "y"), end)


def decision(model, by_id, end=0.8):
    found, i = model.decide(collect(by_id, end)), list(by_id).index("a")
    return found.halt_time[i], found.probability[i].tolist(), found.stopped[i]


@quick
@given(models(), observations, observations, observations)
def test_nothing_after_the_halt_or_beside_the_series_changes_it(model, rows, other, neighbour):
    before = decision(model, {"a": rows})
    past = [row for row in rows if row[0] <= before[0]]
    future = [row for row in other if row[0] > before[0]]
    assert decision(model, {"a": past}) == before
    assert decision(model, {"b": neighbour, "a": past + future, "c": rows}) == before


@quick
@given(models(), observations, st.lists(times, min_size=1, max_size=3))
def test_the_monitor_decides_as_the_batch_does(model, rows, ticks):
    events = sorted(rows + [(time, None, None) for time in ticks], key=lambda event: event[0])
    monitor, end = model.monitor("a"), events[-1][0]
    for time, variable, value in events:
        if live := monitor.advance(time):
            break
        if variable is not None:
            monitor.observe(time, variable, value)
    live = live or monitor.finish(end)
    halt_time, probability, stopped = decision(model, {"a": rows}, end)
    assert (live.halt_time, live.stopped) == (halt_time, stopped)
    np.testing.assert_allclose(live.probability, probability, atol=1e-6)
    assert halt_time <= min(end, HORIZON)


@quick
@given(models(), observations)
def test_an_exported_model_decides_the_same(model, rows):
    assert decision(load(*model.export()), {"a": rows}) == decision(model, {"a": rows})


def spikes(count, seed):
    """One ±1 among zeros, in the first half of the timeline."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=count)
    by_id = {
        f"{seed}-{i}": [(rng.uniform(0, 0.5), 0, 2 * y - 1), *((t, 0, 0) for t in rng.random(9))]
        for i, y in enumerate(labels)
    }
    return collect(by_id, 1.0), labels


@pytest.mark.parametrize("method", ["stop-and-hop", "earliest", "e-gru", "preset"])
def test_fit_finds_the_signal_and_the_wanted_earliness(method):
    model = methods.get(method).fit(Task(*spikes(600, 0), *spikes(200, 1), 2, 1.0), 0.55)
    series, labels = spikes(300, 2)
    found = model.decide(series)
    assert (found.probability.argmax(1) == labels).mean() > 0.95
    assert abs(found.halt_time.mean() - 0.55) < 0.1
