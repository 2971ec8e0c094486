"""Score a fitted classifier on labelled notes, alone or against another.

A table of labelled notes has the columns `id`, `text` and `label`, and may have `group` and `by`.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from contime.errors import InputError, listed
from contime.evaluation.assessment import Assessment
from contime.evaluation.quality import Predictions, assess, differences
from contime.node.explain.word_saliency import tokenize
from contime.node.text import note_tables, profile
from contime.node.text_predictor import TextPredictor

PROFILED = 5000  # notes at most, which show any shift that is worth telling


def evaluate_notes(
    predictor: TextPredictor, notes: pd.DataFrame, against: TextPredictor | None = None
) -> Assessment:
    """Score the model, and give its paired differences from the model `against`."""
    made, event, threshold = predictions(predictor, notes), predictor.event, predictor.threshold
    by = notes["by"].to_numpy(str) if "by" in notes else None
    some = notes["text"].sample(min(len(notes), PROFILED), random_state=0)
    features, named = predictor.model.features, predictor.patients_named
    found = Assessment(
        **vars(assess(made, predictor.card.classes, event, by, threshold)),
        method=predictor.model.method,
        label_name=predictor.reading.label,
        # Unless training knew the patients, a word that these notes lack may be a patient's name.
        shifts=profile.shifts(predictor.profile, features, tokenize(predictor.model, some), named),
    )
    if against is None:
        return found
    other = _in_classes_of(predictor, against, notes["text"].tolist(), made)
    paired = differences(made, other, event, threshold)
    return replace(found, against=paired, against_name=against.model.method)


def predictions(predictor: TextPredictor, notes: pd.DataFrame) -> Predictions:
    """Predict the notes, and set the result beside their labels."""
    classes = predictor.card.classes
    labels = pd.Index(classes).get_indexer(notes["label"])
    if unknown := notes["label"][labels < 0].unique().tolist():
        raise InputError(
            f"the model has no class {listed(unknown)}, only {listed(classes)}; leave those "
            "notes out, or fit with --positive"
        )
    probability = predictor.probability(notes)
    return Predictions(
        labels, probability, predictor.choose(probability), note_tables.groups_of(notes)
    )


def _in_classes_of(
    predictor: TextPredictor, other: TextPredictor, texts: list[str], made: Predictions
) -> Predictions:
    """Predict with the other model, with its classes in the order of the first one's."""
    own, theirs = ([str(name) for name in each.card.classes] for each in (predictor, other))
    if set(own) != set(theirs):
        raise InputError(f"--against: its classes are {listed(theirs)}, and not {listed(own)}")
    order = np.array([theirs.index(name) for name in own])
    probability = other.model.predict_proba(texts)
    predicted = order.argsort()[other.choose(probability)]
    return replace(made, probability=probability[:, order], predicted=predicted)
