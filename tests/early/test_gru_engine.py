"""The compiled engine against the plain loop, and members against each other."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from contime.data.series import SeriesSet
from contime.early.contract import Task
from contime.early.gru import autograd, network, rules
from contime.early.gru.autograd import AutogradEngine
from contime.early.gru.grid import Grid
from contime.early.gru.population import CompiledEngine, Problem, Training, exploration, train
from contime.early.gru.rules import Member

RULES = [rules.HOPS, rules.STEPS, rules.OBSERVATIONS, rules.PREFIXES]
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
    return Problem.of(task, Training(steps, hidden, epochs=1))


def random_weights(shape, count):
    rng = np.random.default_rng(1)
    places = network.positions(shape)
    vectors = []
    for _ in range(count):
        named = {name: rng.normal(0, 0.25, place.shape) for name, place in places.items()}
        named["policy.weight"] *= 0.3
        named["policy.bias"][:2] = -2, 0.5
        vectors.append(network.pack(named, shape))
    return np.stack(vectors)


def three_members(rule):
    return [
        Member(rule, 0.01, 1e-2, 1e-3),
        Member(rule, 0.3, 1e-3, 1e-4, sigma=0.01, sees_time=False),
        Member(rule, 0.0, 1e-2, 1e-5, sees_prediction=False, explores=False),
    ]


def schedule():
    rng = np.random.default_rng(2)
    return np.arange(3), np.stack([rng.permutation(COUNT) for _ in range(3)]), np.array([5, 6, 7])


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("sizes", [(1, 10, 2, 10), (11, 20, 3, 12), (3, 50, 9, 7), (8, 8, 2, 1)])
def test_member_matches_the_one_model_loop_in_loss_and_gradients(rule, sizes):
    problem, members = make_problem(*sizes), three_members(rule)
    weights, (active, orders, streams) = random_weights(problem.shape, 3), schedule()
    engine = CompiledEngine(problem, members, weights, batch_size=0)
    engine.epoch(active, orders, streams, 0.3)
    for m, member in enumerate(members):
        loop = AutogradEngine(problem, [member], weights[[m]], COUNT)
        loss, objective = loop.losses(np.array([0]), orders[[m]], streams[[m]], 0.3)
        loss.mean().backward()
        expected = [loss.mean().item(), objective.mean().item()]
        np.testing.assert_allclose(engine.sums[m] / COUNT, expected, rtol=1e-5, atol=1e-5)
        for name, ours in network.unpack(engine.gradients[m] / COUNT, problem.shape).items():
            theirs = loop.parameters[0][name].grad
            theirs = 0 if theirs is None else theirs.numpy().reshape(ours.shape)
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_an_epoch_of_adam_matches_the_stacked_loop(rule, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    problem, members = make_problem(), three_members(rule)
    weights = random_weights(problem.shape, 3)
    ours = CompiledEngine(problem, members, weights, 16)  # 40 series: the last batch is partial
    theirs = AutogradEngine(problem, members, weights, 16, device)
    np.testing.assert_allclose(ours.epoch(*schedule(), 0.3), theirs.epoch(*schedule(), 0.3), 1e-3)
    trained = slice(
        network.layout(*problem.shape).policy.weights if rule == rules.PREFIXES else None
    )
    np.testing.assert_allclose(ours.weights[:, trained], theirs.weights[:, trained], atol=1e-4)
    assert np.abs(ours.weights - weights).max() > 0.01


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
    assert rows.features[..., :2].tolist() == [
        [[2, 0], [2, 0], [0.25, 0.25], [1, 0]],
        [[2, 5], [2, 5], [0.5, 0.75], [0, 1]],
        [[6, 5], [4, 5], [0.75, 0.25], [1, 0]],
    ]


def test_no_member_influences_another_and_a_seed_repeats():
    problem, training = make_problem(), Training(12, 10, epochs=5)
    member = Member(rules.HOPS, 0.01, seed=3)
    diverging = replace(member, learning_rate=1e38)
    (alone,) = train(problem, [member], training)
    failed, together, reseeded = train(
        problem, [diverging, member, replace(member, seed=4)], training
    )
    assert "finite" in failed.failure
    assert alone.curves == together.curves
    assert np.array_equal(alone.model.weights, together.model.weights)
    assert not np.array_equal(alone.model.weights, reseeded.model.weights)


def test_exploration_falls_from_one_to_exp_minus_seven():
    np.testing.assert_allclose(exploration(8), np.exp(-np.arange(8)))
