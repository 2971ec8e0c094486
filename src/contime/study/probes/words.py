"""Find the words that decide (Table 2), and test them by deleting them."""

import numpy as np
import pandas as pd

from contime.node.explain.deletion import deletions
from contime.node.explain.saliency import saliency_by_class
from contime.study.analysis.tables import stack
from contime.study.probes.saved_models import ModelSample, SavedModels

MODELS = [
    ("neural-ode", "main"),
    ("neural-ode", "whole-visit"),
    ("latent-ode", "main"),
    ("logistic-regression", "same-words"),
]
IN_ORDER = [("lstm", "main"), ("minilm", "main")]  # these have no column per word


def measure(saved: SavedModels) -> dict[str, pd.DataFrame]:
    means, deleted = [], []
    for sample in saved.load(MODELS + IN_ORDER, saved.sizes["notes"]):
        if len(rows := deletions(sample.model, list(sample.inputs), saved.seed)):
            deleted.append(rows.assign(group=sample.groups[rows.pop("row")], **sample.key))
        if (sample.fit.method, sample.fit.variant) in MODELS:
            means.append(_means(sample, saved).assign(**sample.key))
    return {"words": stack(means), "deletion": stack(deleted)}


def _means(sample: ModelSample, saved: SavedModels) -> pd.DataFrame:
    """Each word's mean attribution to each class, for the words that occur."""
    towards = saliency_by_class(sample.model, sample.inputs)
    words = np.array(sample.model.features.words)
    seen = sample.x.getnnz(axis=0) > 0
    means = np.vstack([np.asarray(attribution.mean(0)) for attribution in towards])
    table = pd.DataFrame(means[:, seen].T, columns=list(saved.dataset.classes), index=words[seen])
    return table.rename_axis(index="word", columns="class").stack().reset_index(name="attribution")
