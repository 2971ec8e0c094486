"""Measure the class probabilities at each time of the ODE, as in the paper's Figure 2."""

import numpy as np
import pandas as pd

from contime.node.ode.solver import Solver
from contime.study.analysis.tables import stack
from contime.study.probes.measure import SavedModels

IMAGES, SHOWN = 200, 4
TIMES = np.linspace(0, 1, 21)


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    classes = saved.dataset.classes
    for sample in saved.load([("neural-ode", "main")], IMAGES, first_split=True):
        _, probability = sample.model.network.paths(sample.x, TIMES, Solver("rk4", steps=10))
        shown = np.sort(sample.first_of_each_class(1))[:SHOWN]
        curves = stack(
            pd.DataFrame(probability[:, row], columns=list(classes))
            .assign(time=TIMES, image=i, truth=classes[sample.labels[row]])
            .melt(["time", "image", "truth"], var_name="class", value_name="probability")
            for i, row in enumerate(shown)
        )
        accuracy = (probability.argmax(2) == sample.labels).mean(1)
        right = {"time": TIMES, "accuracy": accuracy, "images": len(sample.labels)}
        return {
            "along-time": curves,
            "along-time-images": _pixel_table(sample.inputs[shown]),
            "along-time-accuracy": pd.DataFrame(right),
        }
    return {}


def _pixel_table(images: np.ndarray) -> pd.DataFrame:
    """Turn images [n, height, width] into a table with one row per pixel."""
    image, row, column = np.indices(images.shape).reshape(3, -1)
    return pd.DataFrame({"image": image, "row": row, "column": column, "value": images.ravel()})
