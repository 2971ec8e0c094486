"""The compiled engine against the equations, and members against each other."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from contime.data.series import SeriesSet
from contime.early.contract import Task
from contime.early.policy import autograd, network
from contime.early.policy.autograd import AutogradEngine
from contime.early.policy.compiled import Binned, CompiledEngine, Packed, memory
from contime.early.policy.grid import Grid
from contime.early.policy.population import GriddedTask, Training, exploration, train
from contime.early.policy.rules import MAX_DECISIONS, Member, Rule

COUNT = 40


def make_problem(variables=3, hidden=10, classes=2, steps=12):
    rng = np.random.default_rng(0)
    size = COUNT * 6 * variables
    owner = rng.integers(1, COUNT, size)  # series 0 stays empty
    end = np.where(np.arange(COUNT) % 3, 5.0, rng.uniform(0.1, 5, COUNT))
    series = SeriesSet.build(
        np.arange(COUNT).astype(str),
        owner,
        rng.uniform(0, end[owner]),
        rng.integers(variables, size=size),
        rng.normal(3, 2, size),
        tuple(map(str, range(variables))),
        end,
    )
    labels = rng.integers(classes, size=COUNT)
    task = Task(series, labels, series, labels, classes, horizon=5.0)
    return GriddedTask.of(task, Training(steps, hidden, epochs=1))


def random_weights(shape, count):
    rng = np.random.default_rng(1)
    members = []
    for _ in range(count):
        named = {name: rng.normal(0, 0.25, size) for name, size in shape.sizes().items()}
        named["policy.weight"] *= 0.3
        named["policy.bias"][:2] = -2, 0.5
        members.append({name: value.astype(np.float32) for name, value in named.items()})
    return members


def four_members(rule):
    return [
        Member(rule, 0.01, 1e-2, 1e-3),
        Member(
            rule, 0.3, 1e-3, 1e-4, sigma=0.01, sees_time=False, mean_penalty=True, detached=True
        ),
        Member(rule, 0.0, 1e-2, 1e-5, sees_prediction=False, explores=False),
        Member(rule, 0.1, frozen=rule.learns_policy),
    ]


def schedule():
    rng = np.random.default_rng(2)
    return np.arange(4), np.stack([rng.permutation(COUNT) for _ in range(4)]), np.arange(5, 9)


@pytest.mark.parametrize("rule", Rule)
@pytest.mark.parametrize(
    "sizes",
    [(1, 10, 2, 10), (11, 20, 3, 12), (3, 50, 9, 7), (8, 8, 2, 1), (17, 15, 17, 5), (2, 3, 2, 5)],
)
def test_member_matches_the_one_model_loop_in_objective_and_gradients(rule, sizes):
    problem, members = make_problem(*sizes), four_members(rule)
    weights, (active, orders, streams) = random_weights(problem.shape, 4), schedule()
    engine = CompiledEngine(problem.train, problem.train_labels, members, weights, batch_size=0)
    sums = engine.epoch(active, orders, streams, 0.3)
    for m, member in enumerate(members):
        loop = AutogradEngine(problem.train, problem.train_labels, [member], [weights[m]], COUNT)
        loss, objective = loop.losses(np.array([0]), orders[[m]], streams[[m]], 0.3)
        loss.mean().backward()
        np.testing.assert_allclose(sums[m] / COUNT, objective.mean().item(), rtol=1e-5, atol=1e-5)
        for name, ours in engine.gradients(m).items():
            theirs = loop.parameters[0][name].grad
            theirs = 0 if theirs is None else theirs.numpy().reshape(ours.shape)
            np.testing.assert_allclose(ours / COUNT, theirs, rtol=1e-5, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("rule", Rule)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_an_epoch_of_adam_matches_the_stacked_loop(rule, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    problem, members = make_problem(), four_members(rule)
    weights = random_weights(problem.shape, 4)
    ours = CompiledEngine(
        problem.train, problem.train_labels, members, weights, 16
    )  # 40 series: the last batch is partial
    theirs = AutogradEngine(problem.train, problem.train_labels, members, weights, 16, device)
    np.testing.assert_allclose(ours.epoch(*schedule(), 0.3), theirs.epoch(*schedule(), 0.3), 1e-3)
    for m, member in enumerate(members):
        for name, value in ours.weights(m).items():
            if member.frozen and not network.is_policy(name):
                assert np.array_equal(value, weights[m][name])
            if rule.learns_policy or not network.is_policy(name):
                np.testing.assert_allclose(value, theirs.weights(m)[name], atol=1e-4, err_msg=name)
    assert np.abs(ours.weights(0)["dense.weight"] - weights[0]["dense.weight"]).max() > 0.01


def test_the_plain_encoder_is_a_gru_when_nothing_decays_or_is_missing():
    torch.manual_seed(0)
    gru, x = torch.nn.GRU(4, 5, batch_first=True), torch.randn(3, 6, 2)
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
        "dense.bias": torch.zeros(5),
    }
    ones = torch.ones_like(x)
    states = autograd.encode(torch.stack([x, ones, ones, ones], -2), p)
    torch.testing.assert_close(states, gru(torch.cat([x, ones], -1))[0])


def test_rows_hold_last_value_mean_elapsed_and_mask():
    time, variable = np.array([0, 1, 2.5, 4, 9]), np.array([0, 0, 1, 0, 0])
    value = np.array([1.0, 3, 5, 6, 7])
    series = SeriesSet.build(np.array(["a"]), np.zeros(5, int), time, variable, value, ("x", "y"))
    rows = Grid(4, 4.0, np.zeros(2), np.ones(2)).rows(series)
    assert rows.step.tolist() == [1, 3, 4]
    np.testing.assert_equal(rows.features[:, :2], [[2, np.nan], [np.nan, 5], [6, np.nan]])
    assert autograd.histories(rows, 2)[0, [0, 2, 3]].tolist() == [
        [[2, 0], [2, 0], [0.25, 0.25], [1, 0]],
        [[2, 5], [2, 5], [0.5, 0.75], [0, 1]],
        [[6, 5], [4, 5], [0.75, 0.25], [1, 0]],
    ]


def test_no_member_influences_another_and_a_seed_repeats():
    problem, training = make_problem(), Training(12, 10, epochs=5)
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
    problem = make_problem(hidden=18, classes=3, steps=MAX_DECISIONS)
    (weights,) = random_weights(problem.shape, 1)
    weights["policy.bias"][:2] = -5, -9  # some never stop, and take all the decisions there can be
    packed, rows = Packed(Member(rule, sigma=1e-3), weights), problem.train
    together, unrolled = packed.watch(rows), packed.unroll(rows)
    assert rule is not Rule.HOPS or together.decisions.max() == MAX_DECISIONS
    for i in range(COUNT):
        own, one = slice(*rows.offsets[i : i + 2]), slice(i, i + 1)
        offsets = np.array([0, own.stop - own.start])
        alone = Binned(
            rows.features[own], rows.step[own], offsets, rows.end[one], rows.keys[one], *rows[-2:]
        )
        np.testing.assert_equal(tuple(packed.watch(alone)), tuple(each[one] for each in together))
        np.testing.assert_equal(packed.unroll(alone)[1:], unrolled[1:][own])


@pytest.mark.parametrize("rule", Rule)
def test_no_memory_is_read_before_it_is_written(rule, monkeypatch):
    def trained(filling):
        monkeypatch.setattr(memory, "aligned_empty", lambda n: np.full(n, filling, np.float32))
        (result,) = train(make_problem(hidden=18), [Member(rule, 0.01)], Training(12, 18, epochs=2))
        assert not result.failure
        return result.model.weights

    np.testing.assert_equal(trained(np.nan), trained(0.0))


def test_exploration_falls_from_one_to_exp_minus_seven():
    np.testing.assert_allclose(exploration(Training(1, 1, epochs=8)), np.exp(-np.arange(8)))


def test_longer_training_passes_through_every_checkpoint_of_the_usual_one():
    problem, member = make_problem(), Member(Rule.HOPS, 0.01)
    (usual,) = train(problem, [member], Training(12, 10, epochs=6))
    (longer,) = train(problem, [member], Training(12, 10, epochs=18, patience=24, exploring=6))
    assert longer.curves["validation_loss"][:6] == usual.curves["validation_loss"]
    assert longer.objective < usual.objective  # these series are also the validation series


@pytest.mark.parametrize("first_hop", [0.0, 0.5])
def test_the_hop_mean_learns_unless_it_starts_at_zero(first_hop):
    member = Member(Rule.HOPS, 0.01, first_hop=first_hop)
    (trained,) = train(make_problem(), [member], Training(12, 10, epochs=5))
    assert trained.model.weights["policy.weight"][:, network.HOP].any() == (first_hop > 0)


def test_a_frozen_member_keeps_the_pretrained_classifier():
    problem, training = make_problem(), Training(12, 10, epochs=3)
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
def test_the_door_refuses_rows_that_would_be_read_out_of_bounds(damage):
    problem = make_problem()
    packed = Packed(Member(Rule.HOPS), *random_weights(problem.shape, 1))
    with pytest.raises(ValueError, match=r"shape|must"):
        packed.watch(problem.train._replace(**damage(problem.train)))


def test_the_door_refuses_wrong_labels_orders_weights_and_variables():
    problem, members = make_problem(), four_members(Rule.HOPS)
    weights, (active, orders, streams) = random_weights(problem.shape, 4), schedule()
    with pytest.raises(ValueError, match="labels must"):
        Packed(members[0], weights[0]).watch(problem.train, problem.train_labels - 1)
    with pytest.raises(ValueError, match=r"dense\.bias"):
        Packed(members[0], weights[0] | {"dense.bias": np.zeros(1)})
    engine = CompiledEngine(problem.train, problem.train_labels, members, weights, 8)
    with pytest.raises(ValueError, match="orders must"):
        engine.epoch(active, orders + 1, streams, 0.0)
    one = np.zeros(1, int)
    with pytest.raises(ValueError, match="variable must"):
        problem.grid.rows(SeriesSet.build(np.array(["a"]), one, one, one + 3, one, tuple("abcd")))
