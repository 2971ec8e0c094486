"""An example metric: the share of series that are classified rightly by half of the timeline."""

import numpy as np

GREATER_IS_BETTER = True  # the default; False for a loss


def score(labels: np.ndarray, probability: np.ndarray, halt_time: np.ndarray) -> float:
    """Score labels [series], probability [series, classes] and halt_time [series] in 0 to 1."""
    return float(np.mean((probability.argmax(axis=1) == labels) & (halt_time <= 0.5)))
