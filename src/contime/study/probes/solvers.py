"""Solve trained models with other solvers, for accuracy against evaluations of the field (A.6)."""

import numpy as np
import pandas as pd

from contime.node.contract import DivergedError
from contime.node.ode.solver import FIXED, Solver
from contime.node.ode.trajectories import trajectories
from contime.study.probes.saved_models import SavedModels

PAPER = Solver()
SOLVERS = [
    *(Solver(name, steps=steps) for name in ("euler", "midpoint", "rk4") for steps in (1, 2, 4, 8)),
    *(
        Solver(name, rtol=tolerance, atol=tolerance / 100)
        for name in ("bosh3", "dopri5")
        for tolerance in (1e-2, 1e-3, 1e-5)
    ),
]


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    records = []
    models = [("neural-ode", "main"), ("latent-ode", "main")]
    for sample in saved.load(models, 64):
        model = sample.model
        roles = [("paper", PAPER), ("used", model.network.solver)]
        roles += [("other", solver) for solver in SOLVERS if sample.fit.method == "neural-ode"]
        reference = None
        for role, solver in roles:
            try:
                paths = trajectories(model, sample.inputs, (0.0, 1.0), solver)
            except DivergedError:
                if role == "paper":
                    break
                continue
            probability = paths.probability[-1]
            reference = probability if reference is None else reference
            setting = f"{solver.steps} steps" if solver.method in FIXED else f"rtol {solver.rtol:g}"
            records.append(
                sample.key
                | {
                    "role": role,
                    "solver": solver.method,
                    "setting": setting,
                    "evaluations": paths.evaluations,
                    "gap": float(np.abs(probability - reference).max()),
                    "accuracy": sample.accuracy(probability),
                    "weight": sample.weights.sum(),
                    "rows": len(sample.labels),
                }
            )
    return {"solvers": pd.DataFrame(records)}
