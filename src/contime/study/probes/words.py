"""Find the words that decide (Table 2), and test them by deleting them."""

import numpy as np
import pandas as pd

from contime.node.contract import Matrix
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
        model, notes = sample.model, sample.inputs
        if len(rows := deletions(model, list(notes), saved.seed)):
            deleted.append(rows.assign(group=sample.groups[rows.pop("row")], **sample.key))
        if (sample.fit.method, sample.fit.variant) in MODELS:
            towards = saliency_by_class(model, notes)
            means.append(_means(sample, towards, saved).assign(**sample.key))
    return {"words": stack(means), "deletion": stack(deleted)}


def _means(sample: ModelSample, towards: list[Matrix], saved: SavedModels) -> pd.DataFrame:
    """Each word's mean attribution to each class, for the words that occur."""
    words = np.array(sample.model.features.words)
    seen = sample.x.getnnz(axis=0) > 0
    planted = saved.dataset.facts.get("planted", {})
    return stack(
        pd.DataFrame(
            {
                "word": words[seen],
                "class": name,
                "attribution": np.asarray(attribution.mean(0)).ravel()[seen],
                "planted": np.isin(words[seen], planted.get(name, [])),
            }
        )
        for name, attribution in zip(saved.dataset.classes, towards, strict=True)
    )
