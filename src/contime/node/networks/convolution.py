"""The convolutional network behind `cnn` and `vgg`."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from contime.node.contract import Shape
from contime.node.networks.network import Network
from contime.node.settings import FloatOrZero, NetworkSettings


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
    # The channels of each convolution, and the dense layer's units, as multiples of `width`.
    stages: tuple[tuple[int, ...], ...]
    hidden: int

    def __init__(self, shape: Shape, settings: ConvSettings) -> None:
        super().__init__(shape, settings)
        layers: list[nn.Module] = []
        channels, sides = 1, shape.inputs
        for stage in self.stages:
            for i, width in enumerate((settings.width * multiple for multiple in stage), 1):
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
            nn.Linear(channels * math.prod(sides), self.hidden * settings.width),
            nn.ReLU(inplace=True),
            nn.Dropout(settings.dropout),
            nn.Linear(self.hidden * settings.width, shape.classes),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, x: Tensor) -> Tensor:
        """[n, height · width] → [n, classes]"""
        return self.layers(x.reshape(-1, *self.shape.inputs, 1).permute(0, 3, 1, 2))
