"""L2-regularised logistic regression."""

from contime.node.training.linear import Linear, LinearSettings, train_linear

INPUTS = {"notes", "images", "points"}
CPU_ONLY = True
GRID: dict[str, list[float]] = {}  # the strength is tuned along a path, within one fit
Settings = LinearSettings
train, restore = train_linear, Linear.restore
