"""A plain convolutional network of three layers."""

from functools import partial

from contime.node.networks.convolution import ConvNetwork, ConvSettings
from contime.node.training.loop import train_new

INPUTS = {"images"}
GRID = {"lr": [1e-3, 3e-3]}
Settings = ConvSettings


class Cnn(ConvNetwork):
    stages, hidden = ((1,), (2,), (4,)), 8


train, restore = partial(train_new, Cnn), Cnn.restore
