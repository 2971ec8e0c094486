"""Sample a two-dimensional model's vector field (the paper's Figure 1), and test for attractors."""

import copy
import itertools

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torchdiffeq import odeint

from contime.node.ode.solver import Solver
from contime.study.analysis.tables import stack
from contime.study.probes.measure import ModelSample, SavedModels

MODELS = [("neural-ode", "main"), ("latent-ode", "main"), ("latent-ode", "plane")]
STATES, PATHS, GRID = 200, 20, 21
SETTLE = 20.0  # times the horizon of training: long enough for a state to come to rest
NUDGE = 0.05  # of the spread of the starting states
STEPS = 20  # of rk4, in a unit of time
TIMES = np.linspace(0, 1, 11)


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    tables: dict[str, list[pd.DataFrame]] = {"rest": [], "field": []}
    for sample in saved.load(MODELS, STATES):
        if sample.model.network.head.in_features != 2:
            continue
        field = copy.deepcopy(sample.model.network.field).double().requires_grad_(False)
        paths, _ = sample.model.network.paths(sample.x, TIMES, Solver("rk4", STEPS))
        rest = come_to_rest(field, torch.tensor(paths[0]).double(), saved.seed)
        tables["rest"].append(rest.assign(label=sample.labels, **sample.key))
        if sample.fit.split == 0:
            tables["field"].append(_drawing(sample, paths, saved).assign(**sample.key))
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
    """Flow for a long time. Our own `solve` would refuse all the states if one overflowed."""
    times = torch.linspace(0, SETTLE, int(SETTLE * STEPS) + 1).double()
    return odeint(field, states, times, method="rk4")[-1]


def _drawing(sample: ModelSample, paths: np.ndarray, saved: SavedModels) -> pd.DataFrame:
    """Tabulate the paths and arrows to draw, told apart by `part`."""
    model, chosen = sample.model, sample.first_of_each_class(PATHS)
    low, high = paths[:, chosen].min((0, 1)), paths[:, chosen].max((0, 1))
    low, high = low - 0.1 * (high - low), high + 0.1 * (high - low)
    grid = np.array(list(itertools.product(*np.linspace(low, high, GRID).T)))
    with torch.no_grad():
        states = torch.tensor(grid).float()
        probability = model.network.head(states).softmax(1)[:, -1].numpy()
        velocity = model.network.field(states.new_zeros(()), states).numpy()
    arrows = pd.DataFrame(np.hstack([grid, velocity]), columns=["x", "y", "u", "v"])
    tables = [arrows.assign(part="arrow", probability=probability, name=saved.dataset.classes[-1])]
    for i, row in enumerate(chosen):
        path = pd.DataFrame(paths[:, row], columns=["x", "y"]).assign(part="path", time=TIMES)
        tables.append(path.assign(path=i, name=saved.dataset.classes[sample.labels[row]]))
    return stack(tables)
