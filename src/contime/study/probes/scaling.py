"""Measure one gradient's time and memory against rows, solver steps and state size (5.3, A.5)."""

from collections.abc import Callable

import pandas as pd
import torch

from contime.node.methods.neural_ode import ReluField
from contime.node.ode.solver import Solver, solve
from contime.study.probes.cost import cpu_seconds, peak_megabytes
from contime.study.probes.measure import SavedModels

BASE = {"rows": 128, "steps": 1, "state": 512}
GROWN = {"rows": (128, 256, 512, 1024, 2048), "steps": (1, 2, 4, 8, 16)}


def gradient(rows: int, steps: int, state: int, adjoint: bool = False) -> Callable[[], object]:
    """One forward and backward pass of the paper's field. Its cost does not depend on weights."""
    field, x = ReluField(state), torch.rand(rows, state, requires_grad=True)
    solver = Solver("rk4", steps=steps, adjoint=adjoint)
    wanted = [x, *field.parameters()]
    return lambda: torch.autograd.grad(solve(field, x, solver)[-1].sum(), wanted)


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    torch.manual_seed(saved.seed)
    records = []
    for grown, sizes in (GROWN | {"state": saved.sizes["states"]}).items():
        for size in sizes:
            work = gradient(**(BASE | {grown: size}))  # type: ignore[arg-type]
            warm = cpu_seconds(work, 1 + saved.sizes["repeats"])[1:]
            records += [("seconds", grown, size, seconds) for seconds in warm]
    for steps in GROWN["steps"]:
        for series in "direct", "adjoint":
            work = gradient(BASE["rows"], steps, BASE["state"], adjoint=series == "adjoint")
            records.append(("megabytes", series, steps, peak_megabytes(work)))
    return {"scaling": pd.DataFrame(records, columns=["quantity", "series", "size", "value"])}
