"""The paper's model: the input is the state, dx/dt = ReLU(W x + b), and a linear head."""

from dataclasses import dataclass

import numpy as np
import torch

from contime.node.contract import Problem, Shape, Trained
from contime.node.fields import ReluField
from contime.node.flow import FlowNetwork, FlowSettings, train_flow

INPUTS = {"notes", "images", "points"}
GRID = {"lr": [1e-3, 3e-3]}
DEFAULTS = {"points": {"lr": 0.03}}


@dataclass(frozen=True)
class Settings(FlowSettings):
    words: int = 1000  # W grows with the square of this
    max_epochs: int = 50


def build(shape: Shape) -> FlowNetwork:
    return FlowNetwork(ReluField(shape.width), shape.width, shape.classes)


def train(problem: Problem, settings: Settings) -> Trained:
    return train_flow(build(problem.shape), problem, settings)


def restore(
    shape: Shape, settings: Settings, arrays: dict[str, np.ndarray], device: torch.device
) -> FlowNetwork:
    return build(shape).restored(arrays, device)
