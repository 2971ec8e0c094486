"""Trace the paths of inputs through a trained vector field."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from contime.node.contract import Inputs
from contime.node.matrices import chunks
from contime.node.model import Model
from contime.node.networks.batches import to_batch
from contime.node.ode.solver import Solver, solve


@dataclass(frozen=True)
class Trajectories:
    times: np.ndarray  # [T]
    states: np.ndarray  # [T, n, d]
    probability: np.ndarray  # [T, n, classes]: what the head would say at each time


@torch.no_grad()
def trajectories(
    model: Model,
    inputs: Inputs,
    times: Sequence[float] | np.ndarray | None = None,
    solver: Solver | None = None,
) -> Trajectories:
    """Solve each input's path, by default at 21 times and with the model's own solver."""
    network = model.network.eval()
    times = np.linspace(0, 1, 21) if times is None else np.asarray(times, dtype=float)
    states, probability = [], []
    for rows in chunks(model.features.transform(inputs), network.chunk):
        start = network.start(to_batch(rows, network.device))
        solution = solve(network.field, start, solver or network.solver, times)
        states.append(solution.states.cpu().numpy())
        probability.append(network.head(solution.states).double().softmax(-1).cpu().numpy())
    return Trajectories(times, np.hstack(states), np.hstack(probability))
