"""VGG-11 with batch normalisation. By default it is narrowed to suit a CPU."""

from dataclasses import dataclass
from functools import partial

from contime.node.networks.convolution import ConvNetwork, ConvSettings
from contime.node.training.loop import train_new

INPUTS = {"images"}
GRID = {"lr": [1e-3, 3e-3]}


@dataclass(frozen=True)
class Settings(ConvSettings):
    width: int = 8  # VGG-11 has 64


class Vgg(ConvNetwork):
    stages, hidden = ((1,), (2,), (4, 4), (8, 8), (8, 8)), 16


train, restore = partial(train_new, Vgg), Vgg.restore
