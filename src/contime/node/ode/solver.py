"""Solve dx/dt = f(t, x) with torchdiffeq, and name the cause if the solve diverges."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import torch
from torch import Tensor, nn
from torchdiffeq import odeint, odeint_adjoint

from contime.node.contract import DivergedError

FixedStep = Literal["euler", "midpoint", "heun2", "heun3", "rk4"]
Adaptive = Literal["dopri5", "dopri8", "bosh3", "fehlberg2", "adaptive_heun"]
FIXED = get_args(FixedStep)
MAX_STEPS = 10_000  # torchdiffeq's own limit would let a stiff solve run for days


@dataclass(frozen=True)
class Solver:
    """A torchdiffeq method and its options. The defaults are torchdiffeq's, and so the paper's."""

    method: str = "dopri5"
    steps: int | None = None  # per unit of time, for a fixed-step method; None is 1
    rtol: float = 1e-7
    atol: float = 1e-9
    adjoint: bool = False
    per_row: bool = False  # hold each row to the tolerance, and not only the batch on average


def solve(
    field: nn.Module, x0: Tensor, solver: Solver, times: Sequence[float] | np.ndarray = (0.0, 1.0)
) -> Tensor:
    """Solve for x [times, n, d] at each of `times`, from x0 [n, d] at the first of them."""
    t = torch.tensor(times, dtype=x0.dtype, device=x0.device)
    options: dict[str, Any] = {"max_num_steps": MAX_STEPS}
    if solver.method in FIXED:
        # A hair longer, lest rounding add a step. Linear interpolation would draw it straight.
        interpolation = "cubic" if len(times) > 2 else "linear"
        options = {"step_size": (1 + 1e-6) / (solver.steps or 1), "interp": interpolation}
    elif solver.per_row:
        options["norm"] = _worst_row
    common = {"method": solver.method, "rtol": solver.rtol, "atol": solver.atol, "options": options}
    with named_divergence(field, x0):
        states = (odeint_adjoint if solver.adjoint else odeint)(field, x0, t, **common)
    if not _finite(states[-1]):
        raise _diverged(field, x0, "non-finite")
    return states


def _worst_row(error: Tensor) -> Tensor:
    return error.square().mean(-1).max().sqrt()


def _finite(tensor: Tensor) -> bool:
    return bool(tensor.detach().abs().max().isfinite())


@contextmanager
def named_divergence(field: nn.Module, x0: Tensor | None = None) -> Iterator[None]:
    """Turn torchdiffeq's assertions, which report a NaN as "underflow in dt", into causes."""
    try:
        yield
    except AssertionError as error:
        if not str(error).startswith(("underflow in dt", "non-finite", "max_num_steps")):
            raise
        raise _diverged(field, x0, str(error)) from None


def _diverged(field: nn.Module, x0: Tensor | None, symptom: str) -> DivergedError:
    if x0 is not None and not _finite(x0):
        cause = "the initial state holds NaN or infinity"
    elif not all(map(_finite, field.parameters())):
        cause = "the field's weights hold NaN or infinity; lower the learning rate"
    elif symptom.startswith("max_num_steps"):
        cause = f"the field is too stiff for {MAX_STEPS:,} steps; loosen the tolerance"
    else:
        cause = "the state blew up before the end time; lower the learning rate or the horizon"
    return DivergedError(f"the ODE solve diverged: {cause}")
