"""Measure how the input's gradient grows as a trained model's horizon or weights are stretched.

This illustrates appendix A.3 and decides no claim, since it turns on the field's learning rate.
"""

import copy
from collections.abc import Callable
from dataclasses import asdict

import pandas as pd
import torch
from torch import Tensor, nn

from contime.node.contract import DivergedError
from contime.node.ode.solver import Solver, solve
from contime.study.probes.saved_models import SavedModels

ROWS = 8
FACTORS = (1, 2, 5, 10)
STEPS = 10  # of the RNN, per unit of time
SOLVER = Solver("dopri5", rtol=1e-4, atol=1e-6)


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    records = []
    variants = {fit.variant for fit, _, _ in saved.files} - {"whole-visit"}
    for sample in saved.load([("neural-ode", variant) for variant in variants], ROWS):
        # In double precision, so that what overflows is the model and not the arithmetic.
        network = copy.deepcopy(sample.model.network).double().requires_grad_(False)
        x = torch.tensor(sample.model.features.transform(sample.inputs).toarray()).double()
        direction = network.head.weight[-1] - network.head.weight[:-1].mean(0)
        norm = float(torch.linalg.matrix_norm(network.field.linear.weight.float(), 2))
        cases = [("horizon", f, f, 1) for f in FACTORS] + [("scale", f, 1, f) for f in FACTORS]
        for grown, factor, horizon, scale in cases:
            field = copy.deepcopy(network.field)
            field.linear.weight.mul_(scale)
            for name, run in ("neural-ode", ode), ("rnn", rnn):
                norms = gradient_norms(run, field, horizon, x, direction)
                case = {"model": name, "grown": grown, "factor": factor, "weight_norm": norm}
                case["field_rate"] = asdict(sample.model.settings)["field_rate"]
                records += [
                    case | {"split": sample.fit.split, "row": row, "norm": value}
                    for row, value in enumerate(norms.tolist())
                ]
    return {"gradients": pd.DataFrame(records)}


def ode(field: nn.Module, x: Tensor, horizon: int) -> Tensor:
    return solve(field, x, SOLVER, (0.0, float(horizon))).states[-1]


def rnn(field: nn.Module, x: Tensor, horizon: int) -> Tensor:
    """Iterate h ← tanh(W h + b) with the field's weights, so that only the architecture differs."""
    for _ in range(STEPS * horizon):
        x = field.get_submodule("linear")(x).tanh()
    return x


def gradient_norms(
    run: Callable[[nn.Module, Tensor, int], Tensor],
    field: nn.Module,
    horizon: int,
    x: Tensor,
    direction: Tensor,
) -> Tensor:
    """‖∂(direction · x(horizon)) / ∂x(0)‖ for each row of x [n, d]; infinite on overflow."""
    x = x.clone().requires_grad_()
    try:
        (gradient,) = torch.autograd.grad((run(field, x, horizon) @ direction).sum(), x)
    except DivergedError:
        return torch.full((len(x),), torch.inf)
    return gradient.norm(dim=1).nan_to_num(nan=torch.inf, posinf=torch.inf)
