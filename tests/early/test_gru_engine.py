"""The compiled engine against the equations, and members against each other."""

import inspect
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from contime.data.series import SeriesSet
from contime.early.encoders import gru_d
from contime.early.policy import agreement, embedding, equations, network
from contime.early.policy.agreement import SERIES, random_task, random_weights, varied_members
from contime.early.policy.autograd import AutogradLearner
from contime.early.policy.compiled import memory
from contime.early.policy.compiled.engine import CompiledLearner, CompiledNetwork
from contime.early.policy.compiled.rows import Binned
from contime.early.policy.grid import Grid
from contime.early.policy.model import Network
from contime.early.policy.population import Training, exploration, train
from contime.early.policy.rules import MAX_DECISIONS, Member, Rule

# Variables, hidden units, classes and steps, on both sides of 8 and 16 lanes.
SIZES = [
    (1, 10, 2, 10),
    (11, 20, 3, 12),
    (3, 50, 9, 7),
    (8, 8, 2, 1),
    (17, 15, 17, 5),
    (2, 3, 2, 5),
]
EQUATIONS = [name for name, _ in inspect.getmembers(equations, inspect.isfunction)]


def schedule(m):
    """The order, seed and ε of member m's epoch."""
    return np.random.default_rng(m).permutation(SERIES), 5 + m, 0.3


@pytest.mark.parametrize("rule", Rule)
@pytest.mark.parametrize("sizes", SIZES)
def test_the_engines_agree_in_objective_and_gradients(rule, sizes):
    problem = random_task(*sizes)
    for seed, member in enumerate(varied_members(rule)):
        assert agreement.differences(problem, member, random_weights(problem.shape, seed)) == []


def test_the_check_passes_until_the_embedding_is_zeroed(monkeypatch):
    agreement.check_engines()
    monkeypatch.setattr(equations, "prefix_embedding", lambda x, m, h, *_: torch.zeros_like(h))
    with pytest.raises(RuntimeError, match="disagree on the objective"):
        agreement.check_engines()


@pytest.mark.parametrize("name", EQUATIONS)
def test_the_check_notices_one_percent_in_any_equation(name, monkeypatch):
    original = getattr(equations, name)

    def changed(*arguments):
        result = original(*arguments)
        return (result[0], 0.99 * result[1]) if isinstance(result, tuple) else 0.99 * result

    monkeypatch.setattr(equations, name, changed)
    with pytest.raises(RuntimeError, match="disagree"):
        agreement.check_engines()


@pytest.mark.parametrize("rule", Rule)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_an_epoch_of_adam_is_the_same_in_both_engines(rule, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    problem = random_task()
    for m, member in enumerate(varied_members(rule)):
        weights, data = random_weights(problem.shape, m), (problem.train, problem.train_labels)
        ours = CompiledLearner(member, weights, 16)  # 40 series: the last batch is partial
        theirs = AutogradLearner(Network(problem.grid, member, weights), 16, device)
        totals = (each.epoch(*data, *schedule(m)) for each in (ours, theirs))
        np.testing.assert_allclose(*totals, 1e-3)
        for name, value in ours.weights().items():
            if member.frozen and not network.is_policy(name):
                assert np.array_equal(value, weights[name])
            if rule.learns_policy or not network.is_policy(name):
                np.testing.assert_allclose(value, theirs.weights()[name], atol=1e-4, err_msg=name)
        assert m or np.abs(ours.weights()["dense.weight"] - weights["dense.weight"]).max() > 0.01


def test_the_plain_encoder_is_a_gru_when_nothing_decays_or_is_missing():
    torch.manual_seed(0)
    gru, x, encoder = (
        torch.nn.GRU(4, 5, batch_first=True),
        torch.randn(3, 6, 2),
        gru_d.Encoder(2, 5),
    )
    p = {
        "input_decay.weight": torch.zeros(2),
        "input_decay.bias": torch.zeros(2),
        "hidden_decay.weight": torch.zeros(2, 5),
        "hidden_decay.bias": torch.zeros(5),
        "values.weight": gru.weight_ih_l0.T[:2],
        "values.bias": gru.bias_ih_l0,
        "masks.weight": gru.weight_ih_l0.T[2:],
        "recurrent.weight": gru.weight_hh_l0.T,
        "recurrent.bias": gru.bias_hh_l0,
    }
    encoder.load_state_dict(p)
    states = encoder(*embedding.inputs(x.numpy(), 6))
    torch.testing.assert_close(states, gru(torch.cat([x, torch.ones_like(x)], -1))[0])


def test_rows_hold_last_value_mean_elapsed_and_mask():
    time, variable = np.array([0, 1, 2.5, 4, 9]), np.array([0, 0, 1, 0, 0])
    value = np.array([1.0, 3, 5, 6, 7])
    series = SeriesSet.build(np.array(["a"]), np.zeros(5, int), time, variable, value, ("x", "y"))
    rows = Grid(4, 4.0, np.zeros(2), np.ones(2)).rows(series)
    assert rows.step.tolist() == [1, 3, 4]
    np.testing.assert_equal(rows.features[:, :2], [[2, np.nan], [np.nan, 5], [6, np.nan]])
    inputs = embedding.inputs(embedding.dense(rows, 2, np.array([0])), 4)
    assert torch.stack([*gru_d.history(*inputs), inputs[1]], 2)[0, [0, 2, 3]].tolist() == [
        [[2, 0], [2, 0], [0.25, 0.25], [1, 0]],
        [[2, 5], [2, 5], [0.5, 0.75], [0, 1]],
        [[6, 5], [4, 5], [0.75, 0.25], [1, 0]],
    ]


def fixed_policy(hop, **settings):
    """A network that never stops, and hops almost exactly `hop` of its 12 steps."""
    problem = random_task()
    weights = random_weights(problem.shape)
    weights["policy.weight"][:], weights["policy.bias"][:2] = 0, (-25, hop)
    return problem, Network(problem.grid, Member(Rule.HOPS, sigma=1e-9, **settings), weights)


def test_the_price_on_time_is_charged_for_each_step_until_the_halt():
    problem, free = fixed_policy(2.5, knob=0.01)
    priced = fixed_policy(2.5, knob=0.01, time_price=25.0)[1]
    without, made = (each.sample(problem.train, problem.train_labels) for each in (free, priced))
    np.testing.assert_allclose(made.objective - without.objective, 0.25 * made.halt_time * 12 / 5)


def test_decisions_are_counted_and_a_halt_can_lie_between_steps():
    problem, waiting = fixed_policy(2.5)
    whole = problem.train.end == 5
    assert set(waiting.decide_rows(problem.train).decisions[whole]) == {5}  # at 1, 3.5, … 11
    made = waiting.sample(problem.train)
    np.testing.assert_allclose(made.hop_means, 2.5 * made.decisions)
    _, stopping = fixed_policy(3.5)
    stopping.weights["policy.weight"][-1, network.STOP] = 1000
    stopping.weights["policy.bias"][network.STOP] = -200
    made = stopping.decide_rows(problem.train)
    np.testing.assert_allclose(made.halt_time[whole], 4.5 * 5 / 12, rtol=1e-6)
    assert set(made.decisions[whole]) == {2}


def test_no_member_influences_another_and_a_seed_repeats():
    problem, training = random_task(), Training(12, 10, epochs=5)
    member = Member(Rule.HOPS, 0.01, seed=3)
    diverging = replace(member, learning_rate=1e38)
    (alone,) = train(problem, [member], training)
    members = [diverging, member, replace(member, seed=4)]
    with ThreadPoolExecutor(2) as threads:
        failed, together, reseeded = train(problem, members, training, each=threads.map)
    assert "finite" in failed.failure
    assert alone.curves == together.curves
    np.testing.assert_equal(alone.model.weights, together.model.weights)
    assert alone.curves != reseeded.curves


@pytest.mark.parametrize("rule", Rule)
def test_no_series_influences_another_in_its_group(rule):
    problem = random_task(hidden=18, classes=3, steps=MAX_DECISIONS)
    weights = random_weights(problem.shape)
    weights["policy.bias"][:2] = -5, -9  # some never stop, and take all the decisions there can be
    packed, rows = CompiledNetwork(Member(rule, sigma=1e-3), weights), problem.train
    together, unrolled = packed.sample(rows), packed.unroll(rows)
    assert rule is not Rule.HOPS or together.decisions.max() == MAX_DECISIONS
    for i in range(SERIES):
        own, one = slice(*rows.offsets[i : i + 2]), slice(i, i + 1)
        offsets = np.array([0, own.stop - own.start])
        alone = Binned(
            rows.features[own], rows.step[own], offsets, rows.end[one], rows.keys[one], *rows[-2:]
        )
        np.testing.assert_equal(tuple(packed.sample(alone)), tuple(each[one] for each in together))
        np.testing.assert_equal(packed.unroll(alone)[1:], unrolled[1:][own])


@pytest.mark.parametrize("rule", Rule)
def test_no_memory_is_read_before_it_is_written(rule, monkeypatch):
    def trained(filling):
        monkeypatch.setattr(memory, "aligned_empty", lambda n: np.full(n, filling, np.float32))
        (result,) = train(random_task(hidden=18), [Member(rule, 0.01)], Training(12, 18, epochs=2))
        assert not result.failure
        return result.model.weights

    np.testing.assert_equal(trained(np.nan), trained(0.0))


def test_exploration_falls_from_one_to_exp_minus_seven():
    np.testing.assert_allclose(exploration(Training(1, 1, epochs=8)), np.exp(-np.arange(8)))


def test_longer_training_passes_through_every_checkpoint_of_the_usual_one():
    problem, member = random_task(), Member(Rule.HOPS, 0.01)
    (usual,) = train(problem, [member], Training(12, 10, epochs=6))
    (longer,) = train(problem, [member], Training(12, 10, epochs=18, patience=24, exploring=6))
    assert longer.curves["validation_loss"][:6] == usual.curves["validation_loss"]
    assert longer.objective < usual.objective  # these series are also the validation series


@pytest.mark.parametrize("first_hop", [0.0, 0.5])
def test_the_hop_mean_learns_unless_it_starts_at_zero(first_hop):
    member = Member(Rule.HOPS, 0.01, first_hop=first_hop)
    (trained,) = train(random_task(), [member], Training(12, 10, epochs=5))
    assert trained.model.weights["policy.weight"][:, network.HOP].any() == (first_hop > 0)
    curve = trained.curves["hop_mean"]
    assert len(curve) == 5
    assert curve[0] == pytest.approx(first_hop / 12, abs=0.01)
    assert len(set(curve)) == (5 if first_hop else 1)


def test_a_frozen_member_keeps_the_pretrained_classifier():
    problem, training = random_task(), Training(12, 10, epochs=3)
    (pretrained,) = train(problem, [Member(Rule.PREFIXES)], training)
    member = Member(Rule.HOPS, 0.1, seed=1, frozen=True)
    (trained,) = train(problem, [member], training, pretrained=pretrained.model)
    for name, value in trained.model.weights.items():
        assert np.array_equal(value, pretrained.model.weights[name]) != network.is_policy(name)


@pytest.mark.parametrize(
    "damage",
    [
        lambda rows: {"features": rows.features[:-1]},
        lambda rows: {"features": rows.features[..., :2]},
        lambda rows: {"offsets": rows.offsets + 1},
        lambda rows: {"offsets": rows.offsets[::-1]},
        lambda rows: {"offsets": np.append(0 * rows.offsets[1:], rows.offsets[-1])},
        lambda rows: {"keys": rows.keys[1:]},
        lambda rows: {"steps": 1000},
    ],
)
def test_the_engine_refuses_rows_that_would_be_read_out_of_bounds(damage):
    problem = random_task()
    packed = CompiledNetwork(Member(Rule.HOPS), random_weights(problem.shape))
    with pytest.raises(ValueError, match=r"shape|must"):
        packed.sample(problem.train._replace(**damage(problem.train)))


def test_the_engine_refuses_wrong_labels_orders_weights_and_variables():
    problem, members = random_task(), varied_members(Rule.HOPS)
    weights = random_weights(problem.shape)
    with pytest.raises(ValueError, match="labels must"):
        CompiledNetwork(members[0], weights).sample(problem.train, problem.train_labels - 1)
    with pytest.raises(ValueError, match=r"dense\.bias"):
        CompiledNetwork(members[0], weights | {"dense.bias": np.zeros(1)})
    learner = CompiledLearner(members[0], weights, 8)
    with pytest.raises(ValueError, match="order must"):
        learner.epoch(problem.train, problem.train_labels, np.arange(SERIES) + 1, 0, 0.0)
    one = np.zeros(1, int)
    with pytest.raises(IndexError, match="out of bounds"):
        problem.grid.rows(SeriesSet.build(np.array(["a"]), one, one, one + 3, one, tuple("abcd")))
