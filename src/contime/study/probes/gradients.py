"""Measure how the input's gradient grows as a trained model's horizon or weights are stretched.

This illustrates appendix A.3 and decides no claim, since it turns on the field's learning rate.
"""

import copy

import pandas as pd
import torch
from torch import Tensor, nn

from contime.node.contract import DivergedError
from contime.node.ode.solver import Solver, solve
from contime.study.probes.measure import SavedModels

ROWS = 8
FACTORS = (1, 2, 5, 10)
SOLVER = Solver("dopri5", rtol=1e-4, atol=1e-6)


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    records = []
    variants = {fit.variant for fit, _ in saved.files} - {"whole-visit"}
    for sample in saved.load([("neural-ode", variant) for variant in variants], ROWS):
        # In double precision, so that what overflows is the model and not the arithmetic.
        network = copy.deepcopy(sample.model.network).double().requires_grad_(False)
        x = torch.tensor(sample.x.toarray()).double()
        direction = network.head.weight[-1] - network.head.weight[:-1].mean(0)
        model = {"split": sample.fit.split, "field_rate": network.settings.field_rate}
        for factor in FACTORS:
            for grown, horizon, scale in ("horizon", factor, 1), ("scale", 1, factor):
                field = copy.deepcopy(network.field)
                field.linear.weight.mul_(scale)
                norms = gradient_norms(field, horizon, x, direction).tolist()
                case = model | {"grown": grown, "factor": factor}
                records += [case | {"row": row, "norm": norm} for row, norm in enumerate(norms)]
    return {"gradients": pd.DataFrame(records)}


def gradient_norms(field: nn.Module, horizon: float, x: Tensor, direction: Tensor) -> Tensor:
    """‖∂(direction · x(horizon)) / ∂x(0)‖ for each row of x [n, d]; infinite on overflow."""
    x = x.clone().requires_grad_()
    try:
        end = solve(field, x, SOLVER, (0.0, horizon))[-1]
        (gradient,) = torch.autograd.grad((end @ direction).sum(), x)
    except DivergedError:
        return torch.full((len(x),), torch.inf)
    return gradient.norm(dim=1).nan_to_num(nan=torch.inf, posinf=torch.inf)
