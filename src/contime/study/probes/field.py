"""Draw the vector field of a two-dimensional model (Figure 1), and test it for attractors."""

import copy
import itertools

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from contime.node.contract import DivergedError
from contime.node.ode.solver import Solver, solve
from contime.node.ode.trajectories import trajectories
from contime.study.analysis.tables import stack
from contime.study.probes.saved_models import ModelSample, SavedModels

MODELS = [("neural-ode", "main"), ("latent-ode", "main"), ("latent-ode", "plane")]
STATES, PATHS, GRID = 200, 20, 21
SETTLE = 20.0  # times the horizon of training: long enough for a state to come to rest
NUDGE = 0.05  # of the spread of the starting states
SOLVER = Solver("rk4", steps=20)


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    tables: dict[str, list[pd.DataFrame]] = {"rest": [], "field": []}
    planar = MODELS if "text" not in saved.dataset.units else MODELS[-1:]
    for sample in saved.load(planar, STATES):
        if sample.model.network.head.in_features != 2:
            continue
        field = copy.deepcopy(sample.model.network.field).double().requires_grad_(False)
        start = trajectories(sample.model, sample.inputs, (0.0, 1.0)).states[0]
        rest = come_to_rest(field, torch.tensor(start).double(), saved.seed)
        tables["rest"].append(rest.assign(label=sample.labels, **sample.key))
        if sample.fit.split == 0:
            tables["field"].append(_drawing(sample, saved).assign(**sample.key))
    return {name: stack(parts) for name, parts in tables.items()}


def come_to_rest(field: nn.Module, start: Tensor, seed: int) -> pd.DataFrame:
    """Where each state [n, 2] is after a long time, and what is left of a nudge given there.

    Lengths are in units of the starting states' spread. A state that overflows is infinitely far.
    """
    spread = float(start.var(0).sum().sqrt())
    angle = torch.tensor(np.random.default_rng(seed).uniform(0, 2 * np.pi, len(start)))
    nudge = NUDGE * spread * torch.stack([angle.cos(), angle.sin()], 1)
    end = _flow(field, start)
    speed = field(end.new_zeros(()), end).norm(dim=1) / spread
    left = (_flow(field, end + nudge) - _flow(field, end)).norm(dim=1) / (NUDGE * spread)
    columns = {"x": end[:, 0] / spread, "y": end[:, 1] / spread, "speed": speed, "nudge_left": left}
    return pd.DataFrame({name: values.numpy() for name, values in columns.items()}).fillna(np.inf)


def _flow(field: nn.Module, states: Tensor) -> Tensor:
    try:
        return solve(field, states, SOLVER, (0.0, SETTLE)).states[-1]
    except DivergedError:
        if len(states) == 1 or not states.isfinite().any():
            return torch.full_like(states, torch.inf)
        return torch.cat([_flow(field, half) for half in states.chunk(2)])


def _drawing(sample: ModelSample, saved: SavedModels) -> pd.DataFrame:
    """Tabulate the paths and arrows to draw, told apart by `part`."""
    model, chosen = sample.model, sample.first_of_each_class(PATHS)
    paths = trajectories(model, sample.inputs[chosen], np.linspace(0, 1, 11), SOLVER)
    low, high = paths.states.min((0, 1)), paths.states.max((0, 1))
    low, high = low - 0.1 * (high - low), high + 0.1 * (high - low)
    grid = np.array(list(itertools.product(*np.linspace(low, high, GRID).T)))
    with torch.no_grad():
        states = torch.tensor(grid).float()
        probability = model.network.head(states).softmax(1)[:, -1].numpy()
        velocity = model.network.field(states.new_zeros(()), states).numpy()
    arrows = pd.DataFrame(np.hstack([grid, velocity]), columns=["x", "y", "u", "v"])
    lines = stack(
        pd.DataFrame(paths.states[:, i], columns=["x", "y"]).assign(
            time=paths.times, path=i, name=saved.dataset.classes[sample.labels[row]]
        )
        for i, row in enumerate(chosen)
    )
    return stack(
        [
            arrows.assign(part="arrow", probability=probability, name=saved.dataset.classes[-1]),
            lines.assign(part="path"),
        ]
    )
