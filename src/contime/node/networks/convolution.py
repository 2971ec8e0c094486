"""The convolutional network behind `cnn` and `vgg`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from contime.node.contract import Problem, Shape, Trained
from contime.node.networks.network import Network
from contime.node.settings import FloatOrZero, NetworkSettings
from contime.node.training.loop import train_network


@dataclass(frozen=True)
class ConvSettings(NetworkSettings):
    width: int = 16  # channels of the first layer
    dropout: FloatOrZero = 0.2
    batch: int = 32
    lr: float = 3e-3
    updates: int = 1000
    max_epochs: int = 30


class ConvNetwork(Network):
    """Stages of 3×3 convolutions, each ending in 2×2 max pooling, then two dense layers."""

    chunk = 128

    def __init__(
        self, shape: Shape, stages: Sequence[Sequence[int]], hidden: int, dropout: float
    ) -> None:
        super().__init__(shape.classes)
        self.image = shape.inputs
        layers: list[nn.Module] = []
        channels, sides = 1, shape.inputs
        for stage in stages:
            for i, width in enumerate(stage, 1):
                layers.append(nn.Conv2d(channels, width, 3, padding=1, bias=False))
                # Pooling first leaves a quarter of the values to normalise. Small images stop
                # shrinking at 2×2.
                if i == len(stage) and min(sides) > 2:
                    layers.append(nn.MaxPool2d(2, ceil_mode=True))
                    sides = tuple(math.ceil(side / 2) for side in sides)
                layers += [nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
                channels = width
        self.layers = nn.Sequential(
            *layers,
            nn.Flatten(),
            nn.Linear(channels * math.prod(sides), hidden),
            nn.ReLU(inplace=True),
            nn.Dropout(dropout),
            nn.Linear(hidden, shape.classes),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, x: Tensor) -> Tensor:
        """[n, height · width] → [n, classes]"""
        return self.layers(x.reshape(-1, *self.image, 1).permute(0, 3, 1, 2))


Build = Callable[[Shape, Any], ConvNetwork]


def train_built(build: Build, problem: Problem, settings: ConvSettings) -> Trained:
    network = build(problem.shape, settings)
    return Trained(network, train_network(network, problem, settings))


def restore_built(
    build: Build,
    shape: Shape,
    settings: ConvSettings,
    arrays: dict[str, np.ndarray],
    device: torch.device,
) -> ConvNetwork:
    return build(shape, settings).restored(arrays, device)
