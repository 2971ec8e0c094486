"""The two ODE classifiers: their solvers, their start and what the flow adds."""

import copy

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits, make_moons

from contime.node.contract import Examples
from contime.node.ode.flow import SOLVERS_BY_COST, refine
from contime.node.ode.solver import Solver
from contime.node.training.tuning import fit


def thirds(inputs, labels):
    return [Examples(inputs[i::3], labels[i::3]) for i in range(3)]


MOONS = thirds(*make_moons(900, noise=0.1, random_state=0))
DIGITS = thirds(load_digits().images[:900], load_digits().target[:900])


def trained(method, data, **settings):
    classes = data[0].labels.max() + 1
    return fit(method, *data[:2], n_classes=classes, settings=settings, grid={}, device="cpu")


def paths(model, inputs, solver=None):
    x, times = model.features.transform(inputs), np.linspace(0, 1, 21)
    return model.network.paths(x, times, solver or model.network.solver)


def accuracy(model, examples):
    return np.mean(model.predict_proba(examples.inputs).argmax(1) == examples.labels)


@pytest.fixture(scope="module")
def paper_model():
    return trained("neural-ode", DIGITS, epochs=10, batch=32, lr=0.01).model


@pytest.fixture(scope="module")
def moons_model():
    return trained("latent-ode", MOONS, dimensions=2, epochs=40).model


def test_trained_probabilities_agree_with_default_dopri5(paper_model):
    inputs = DIGITS[2].inputs
    _, exact = paths(paper_model, inputs, Solver())
    assert np.abs(paper_model.predict_proba(inputs) - exact[-1]).max() < 0.01
    assert paper_model.network.solver in SOLVERS_BY_COST[:6]  # at most eight evaluations


def test_refining_stops_at_the_first_solver_that_agrees(paper_model):
    network, x = (
        copy.deepcopy(paper_model.network),
        paper_model.features.transform(DIGITS[2].inputs),
    )
    network.solver = Solver()
    exact, network.solver = network.probability(x), SOLVERS_BY_COST[0]
    assert refine(network, x, 0.01) <= 0.01
    rung = SOLVERS_BY_COST.index(network.solver)
    assert rung > 0
    network.solver = SOLVERS_BY_COST[rung - 1]
    assert np.abs(network.probability(x) - exact).max() > 0.01
    refine(network, x, 1e-12)
    assert network.solver.method == "dopri5"


def test_rows_are_independent_even_after_training_with_a_loose_adjoint_solver():
    settings = {"solver": "dopri5", "rtol": 1e-2, "atol": 1e-2, "adjoint": True}
    model = trained("neural-ode", DIGITS, epochs=5, lr=0.02, **settings).model
    inputs = DIGITS[2].inputs
    assert accuracy(model, DIGITS[2]) > 0.8
    alone = np.vstack([model.predict_proba(inputs[i : i + 1]) for i in range(5)])
    assert np.abs(alone - model.predict_proba(inputs)[:5]).max() < 1e-4


def test_a_path_runs_from_the_input_to_the_prediction(paper_model):
    inputs = DIGITS[2].inputs[:5]
    states, probability = paths(paper_model, inputs)
    assert states[0] == pytest.approx(paper_model.features.transform(inputs))
    assert probability[-1] == pytest.approx(paper_model.predict_proba(inputs), abs=1e-5)


@pytest.mark.parametrize("data", [MOONS, DIGITS], ids=["2 classes", "10 classes"])
def test_latent_ode_without_flow_is_logistic_regression(data):
    settings = {"c": 1.0, "iterations": 100}
    ablated = trained("latent-ode", data, flow=False, **settings).model
    linear = trained("logistic-regression", data, **settings).model
    inputs = data[2].inputs
    assert ablated.predict_proba(inputs) == pytest.approx(linear.predict_proba(inputs), abs=1e-5)


def test_training_that_does_harm_leaves_the_linear_start():
    fitted = trained("latent-ode", DIGITS, lr=3.0, epochs=1, solver="euler")
    (point,), (linear,) = fitted.grid_points, trained("latent-ode", DIGITS, flow=False).grid_points
    assert point.facts["share"] == 0 and point.score == pytest.approx(linear.score)


def test_two_dimensions_solve_two_moons_and_the_flow_is_why(moons_model):
    assert accuracy(moons_model, MOONS[2]) >= 0.98
    assert accuracy(trained("latent-ode", MOONS, dimensions=2, flow=False).model, MOONS[2]) < 0.92


def test_in_two_dimensions_the_drawn_field_is_the_model(moons_model):
    inputs, steps = MOONS[2].inputs[:20], 1000
    state = paths(moons_model, inputs)[0][0]
    for _ in range(steps):
        state = state + moons_model.network.field(0, torch.tensor(state)).detach().numpy() / steps
    by_hand = moons_model.network.head(torch.tensor(state)).softmax(1).detach().numpy()
    assert by_hand == pytest.approx(moons_model.predict_proba(inputs), abs=0.01)


def test_the_flow_learns_an_interaction_of_words():
    random = np.random.default_rng(0)
    left, right = random.integers(2, size=(2, 6000))
    filler = [" ".join(random.choice(list("abcdefghijklmnop"), 5)) for _ in left]
    parts = np.array(["hot", "cold"])[left], filler, np.array(["wet", "dry"])[right]
    data = thirds(list(map(" ".join, zip(*parts, strict=True))), left ^ right)
    assert accuracy(trained("latent-ode", data).model, data[2]) > 0.95
    assert accuracy(trained("latent-ode", data, flow=False).model, data[2]) < 0.65


def test_balanced_training_gives_the_odds_of_equally_common_classes():
    labels = np.tile([0] * 9 + [1], 120)
    data = thirds(np.random.default_rng(0).normal(size=(len(labels), 2)), labels)
    settings = {"epochs": 20, "metric": "log_loss"}
    plain, balanced = (trained("neural-ode", data, balanced=b, **settings) for b in (False, True))
    assert plain.model.predict_proba(data[2].inputs)[:, 1].mean() == pytest.approx(0.1, abs=0.05)
    assert balanced.model.predict_proba(data[2].inputs)[:, 1].mean() == pytest.approx(0.5, abs=0.05)
