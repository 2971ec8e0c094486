"""Label each test image as its nearest training image, to show what memorising alone scores."""

from dataclasses import replace

import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from contime.node.contract import Examples
from contime.node.features import Pixels
from contime.node.settings import Settings
from contime.study.analysis.tables import stack
from contime.study.probes.measure import SavedModels
from contime.study.train.fit import SUBJECT_FOLDS
from contime.study.train.rows import rows


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    dataset, tables = saved.dataset, []
    _, x = Pixels.fit(Examples(dataset.array, dataset.labels), Settings(), "cpu")
    for main in (fit for fit, _ in saved.files if fit.method == "neural-ode"):
        for variant in ("main", "by-subject") if main.split < SUBJECT_FOLDS else ("main",):
            part = rows(dataset, replace(main, variant=variant, rows=None, subsample=None))
            nearest = part.train[pairwise_distances_argmin(x[part.test], x[part.train])]
            columns = {"label": dataset.labels[part.test], "predicted": dataset.labels[nearest]}
            tables.append(pd.DataFrame(columns).assign(variant=variant, split=main.split))
    return {"neighbours": stack(tables)}
