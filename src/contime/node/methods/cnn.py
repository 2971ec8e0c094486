"""A plain convolutional network of three layers."""

from dataclasses import dataclass

import numpy as np
import torch

from contime.node.contract import Problem, Shape, Trained
from contime.node.convolution import ConvNetwork
from contime.node.settings import FloatOrZero, NetworkSettings
from contime.node.training import train_network

INPUTS = {"images"}
GRID = {"lr": [1e-3, 3e-3]}


@dataclass(frozen=True)
class Settings(NetworkSettings):
    width: int = 16  # channels of the first layer
    dropout: FloatOrZero = 0.2
    batch: int = 32
    lr: float = 3e-3
    updates: int = 1000
    max_epochs: int = 30


def build(shape: Shape, settings: Settings) -> ConvNetwork:
    w = settings.width
    stages = [[w], [2 * w], [4 * w]]
    return ConvNetwork(shape, stages, 8 * w, settings.dropout)


def train(problem: Problem, settings: Settings) -> Trained:
    network = build(problem.shape, settings)
    return Trained(network, train_network(network, problem, settings))


def restore(
    shape: Shape, settings: Settings, arrays: dict[str, np.ndarray], device: torch.device
) -> ConvNetwork:
    return build(shape, settings).restored(arrays, device)
