"""Class probabilities along t, as the head would give them at each time (Figure 2)."""

import numpy as np
import pandas as pd

from contime.node.ode.solver import Solver
from contime.node.ode.trajectories import trajectories
from contime.study.analysis.tables import stack
from contime.study.probes.bench import Bench, pixel_table

IMAGES, SHOWN = 200, 4


def measure(bench: Bench) -> dict[str, pd.DataFrame]:
    classes = bench.dataset.classes
    for subject in bench.subjects([("neural-ode", "main")], IMAGES, first_split=True):
        paths = trajectories(subject.model, subject.inputs, solver=Solver("rk4", steps=10))
        shown = np.sort(subject.first_of_each_class(1))[:SHOWN]
        curves = stack(
            pd.DataFrame(paths.probability[:, row], columns=list(classes))
            .assign(time=paths.times, image=i, truth=classes[subject.labels[row]])
            .melt(["time", "image", "truth"], var_name="class", value_name="probability")
            for i, row in enumerate(shown)
        )
        accuracy = (paths.probability.argmax(2) == subject.labels).mean(1)
        return {
            "along-time": curves,
            "along-time-images": pixel_table(subject.inputs[shown]),
            "along-time-accuracy": pd.DataFrame({"time": paths.times, "accuracy": accuracy}).assign(
                images=len(subject.labels)
            ),
        }
    return {}
