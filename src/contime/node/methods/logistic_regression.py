"""L2-regularised logistic regression."""

import numpy as np
import torch

from contime.node.contract import Shape
from contime.node.linear import LinearSettings, train_linear
from contime.node.network import LinearNetwork

INPUTS = {"notes", "images", "points"}
GRID: dict[str, list[float]] = {}  # the strength is tuned along a path, within one fit
Settings = LinearSettings
train = train_linear


def restore(
    shape: Shape, settings: Settings, arrays: dict[str, np.ndarray], device: torch.device
) -> LinearNetwork:
    return LinearNetwork(shape.width, shape.classes).restored(arrays, device)
