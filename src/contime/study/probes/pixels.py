"""Measure saliency on images: which pixels speak for the true class."""

import numpy as np
import pandas as pd

from contime.node.explain.saliency import saliency
from contime.study.probes.saved_models import SavedModels, pixel_table

SHOWN = 4


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    everything = len(saved.dataset.labels)  # so that the rarest class is among them
    for sample in saved.load([("neural-ode", "main")], everything, first_split=True):
        model, shown = sample.model, sample.first_of_each_class(1)[:SHOWN]
        images, labels = sample.inputs[shown], sample.labels[shown]
        maps = saliency(model, images, labels)
        features = model.features
        seen = features.transform(images).reshape(maps.shape) * features.spread + features.mean
        table = pixel_table(seen).assign(attribution=maps.ravel())
        truth = np.array(saved.dataset.classes)[labels]
        probability = model.predict_proba(images)[np.arange(len(shown)), labels]
        image = table["image"].to_numpy()
        return {"pixels": table.assign(truth=truth[image], probability=probability[image])}
    return {}
