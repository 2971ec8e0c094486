"""VGG-11 with batch normalisation. By default it is narrowed to suit a CPU."""

from dataclasses import dataclass
from functools import partial

from contime.node.contract import Shape
from contime.node.networks.convolution import ConvNetwork, ConvSettings, restore_built, train_built

INPUTS = {"images"}
GRID = {"lr": [1e-3, 3e-3]}


@dataclass(frozen=True)
class Settings(ConvSettings):
    width: int = 8  # VGG-11 has 64


def build(shape: Shape, settings: Settings) -> ConvNetwork:
    w = settings.width
    stages = [[w], [2 * w], [4 * w] * 2, [8 * w] * 2, [8 * w] * 2]
    return ConvNetwork(shape, stages, 16 * w, settings.dropout)


train, restore = partial(train_built, build), partial(restore_built, build)
