"""Which words decide (Table 2), and whether deleting them shows that they do."""

import numpy as np
import pandas as pd

from contime.node.contract import Matrix
from contime.node.explain.deletion import deletions
from contime.node.explain.highlight import highlight
from contime.node.explain.saliency import saliency
from contime.study.analysis.tables import stack
from contime.study.probes.bench import Bench, Subject
from contime.study.train.fit import ENCODERS

MODELS = [
    ("neural-ode", "main"),
    ("neural-ode", "whole-visit"),
    ("latent-ode", "main"),
    ("logistic-regression", "same-words"),
]
IN_ORDER = [(method, "main") for method in ("lstm", *ENCODERS)]  # these have no column per word
EXAMPLES = 2  # of each class


def measure(bench: Bench) -> dict[str, pd.DataFrame]:
    means, deleted, examples = [], [], []
    for subject in bench.subjects(MODELS + IN_ORDER, bench.sizes["notes"]):
        model, notes = subject.model, subject.inputs
        if len(rows := deletions(model, list(notes), bench.seed)):
            deleted.append(rows.assign(group=subject.groups[rows.pop("row")], **subject.key))
        if (subject.fit.method, subject.fit.variant) in MODELS:
            towards = [saliency(model, notes, target) for target in range(model.classes - 1)]
            towards.append(-sum(towards[1:], towards[0]))  # the classes' evidence sums to zero
            means.append(_means(subject, towards, bench).assign(**subject.key))
        if subject.key == {"method": "neural-ode", "variant": "main", "split": 0}:
            examples.append(_examples(subject, bench.dataset.classes))
    return {"words": stack(means), "deletion": stack(deleted), "examples": stack(examples)}


def _means(subject: Subject, towards: list[Matrix], bench: Bench) -> pd.DataFrame:
    """Each word's mean attribution to each class, for the words that occur."""
    words = np.array(subject.model.features.words)
    seen = subject.model.features.transform(subject.inputs).getnnz(axis=0) > 0
    planted = bench.dataset.facts.get("planted", {})
    return stack(
        pd.DataFrame(
            {
                "word": words[seen],
                "class": name,
                "attribution": np.asarray(attribution.mean(0)).ravel()[seen],
                "planted": np.isin(words[seen], planted.get(name, [])),
            }
        )
        for name, attribution in zip(bench.dataset.classes, towards, strict=True)
    )


def _examples(subject: Subject, classes: tuple[str, ...]) -> pd.DataFrame:
    """The first sampled notes of each class, right or wrong, weighed towards the last class."""
    chosen = subject.first_of_each_class(EXAMPLES)
    notes = subject.inputs[chosen]
    probability = subject.model.predict_proba(notes)[:, -1]
    return pd.DataFrame(
        {
            "note": note,
            "class": classes[subject.labels[chosen[note]]],
            "towards": classes[-1],
            "probability": probability[note],
            "text": text,
            "weight": weight,
        }
        for note, pieces in enumerate(highlight(subject.model, notes, len(classes) - 1))
        for text, weight in pieces
    )
