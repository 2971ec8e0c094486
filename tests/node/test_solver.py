"""The ODE block against closed forms, and its failures."""

import numpy as np
import pytest
import torch
from torch import nn

from contime.node.contract import DivergedError
from contime.node.methods.neural_ode import ReluField
from contime.node.ode import solver as solver_module
from contime.node.ode.solver import Solver, solve


def relu_field(weight, bias):
    field = ReluField(len(bias)).double()
    field.linear.load_state_dict({"weight": weight, "bias": bias})
    return field


def random(*shape, seed=0):
    return torch.rand(*shape, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


class Square(nn.Module):
    """x' = x² reaches infinity at t = 1 / x(0)."""

    def forward(self, t, x):
        return x * x


def test_positive_field_matches_the_matrix_exponential():
    # With nothing negative the ReLU is idle: x(t) = exp(Wt)(x0 + W⁻¹b) − W⁻¹b.
    weight, bias, x0 = random(4, 4) / 2, random(4, seed=1), random(3, 4, seed=2)
    shift, times = torch.linalg.solve(weight, bias), [0.0, 0.3, 1.0]
    exact = torch.stack([(x0 + shift) @ torch.matrix_exp(weight * t).T - shift for t in times])
    for solver, tolerance in [(Solver(), 1e-5), (Solver("rk4", 8), 1e-4)]:
        states = solve(relu_field(weight, bias), x0, solver, times)
        assert (states - exact).abs().max() < tolerance


def test_relu_stops_a_coordinate_whose_slope_is_negative():
    # x' = ReLU(1 − x): below 1 it rises as 1 − (1 − x0) exp(−t); above 1 it stays.
    field = relu_field(-torch.eye(1), torch.ones(1))
    end = solve(field, torch.tensor([[-1.0], [2.0]]).double(), Solver())[-1]
    assert end.flatten().tolist() == pytest.approx([1 - 2 / np.e, 2.0], abs=1e-6)


def evaluations(solver, times=(0.0, 1.0)):
    field, calls = relu_field(torch.eye(1), torch.zeros(1)), []
    field.register_forward_hook(lambda *_: calls.append(1))
    solve(field, random(1, 1), solver, times)
    return len(calls)


@pytest.mark.parametrize(
    ("method", "order"), [("euler", 1), ("midpoint", 2), ("heun2", 2), ("heun3", 3), ("rk4", 4)]
)
def test_fixed_step_methods_have_their_order_and_cost(method, order):
    field, x0 = relu_field(torch.eye(1), torch.zeros(1)), torch.ones(1, 1).double()
    errors = [abs(solve(field, x0, Solver(method, steps))[-1].item() - np.e) for steps in (12, 24)]
    assert np.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.1)
    assert evaluations(Solver(method, 12)) == 12 * order


def test_steps_count_per_unit_of_time():
    assert evaluations(Solver("euler", 3), (0.0, 10.0)) == 30


@pytest.mark.parametrize(("method", "tolerance"), [("dopri5", 1e-4), ("rk4", 2e-2)])
def test_adjoint_and_direct_gradients_agree(method, tolerance):
    def gradients(adjoint):
        field = relu_field(random(5, 5) - 0.5, random(5, seed=1) - 0.5)
        x0 = (random(3, 5, seed=2) - 0.5).requires_grad_()
        solver = Solver(method, 64, rtol=1e-9, atol=1e-11, adjoint=adjoint)
        loss = solve(field, x0, solver)[-1].square().sum()
        return torch.autograd.grad(loss, [x0, *field.parameters()])

    for adjoint, direct in zip(gradients(True), gradients(False), strict=True):
        assert (adjoint - direct).norm() < tolerance * direct.norm()


@pytest.mark.parametrize("solver", [Solver(rtol=1e-3), Solver("rk4", 16)], ids=str)
def test_divergence_names_its_cause(solver):
    sound, x0 = relu_field(torch.eye(1), torch.zeros(1)), torch.ones(1, 1).double()
    with pytest.raises(DivergedError, match="initial state holds NaN"):
        solve(sound, x0 * np.nan, solver)
    with pytest.raises(DivergedError, match="weights hold NaN"):
        solve(relu_field(torch.eye(1) * np.nan, torch.zeros(1)), x0, solver)
    with pytest.raises(DivergedError, match="blew up"):
        solve(Square(), x0 * 5, solver)


def test_a_solve_that_needs_too_many_steps_is_stopped(monkeypatch):
    monkeypatch.setattr(solver_module, "MAX_STEPS", 3)
    with pytest.raises(DivergedError, match="too stiff"):
        solve(relu_field(20 * torch.eye(1), torch.zeros(1)), random(1, 1), Solver())
