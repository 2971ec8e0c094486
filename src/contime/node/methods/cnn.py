"""A plain convolutional network of three layers."""

from functools import partial

from contime.node.contract import Shape
from contime.node.networks.convolution import ConvNetwork, ConvSettings, restore_built, train_built

INPUTS = {"images"}
GRID = {"lr": [1e-3, 3e-3]}
Settings = ConvSettings


def build(shape: Shape, settings: Settings) -> ConvNetwork:
    w = settings.width
    stages = [[w], [2 * w], [4 * w]]
    return ConvNetwork(shape, stages, 8 * w, settings.dropout)


train, restore = partial(train_built, build), partial(restore_built, build)
