"""L2-regularised logistic regression."""

import numpy as np

from contime.node.contract import Device, Shape
from contime.node.training.linear import Linear, LinearSettings, train_linear

INPUTS = {"notes", "images", "points"}
CPU_ONLY = True
GRID: dict[str, list[float]] = {}  # the strength is tuned along a path, within one fit
Settings = LinearSettings
train = train_linear


def restore(
    shape: Shape, settings: Settings, arrays: dict[str, np.ndarray], device: Device
) -> Linear:
    return Linear(**arrays)
