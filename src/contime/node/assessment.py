"""Score a fitted classifier on labelled notes."""

import pandas as pd

from contime.data.readers.messages import listed
from contime.errors import InputError
from contime.evaluation.assessment import Assessment
from contime.evaluation.quality import Answers, assess
from contime.node.text_predictor import TextPredictor
from contime.node.training.trainer import note_groups


def evaluate_notes(predictor: TextPredictor, notes: pd.DataFrame) -> Assessment:
    """Score a table with the columns `id`, `text` and `label`, and perhaps `group` and `by`."""
    classes, texts = predictor.card.classes, notes["text"].to_numpy(object)
    labels = pd.Index(classes).get_indexer(notes["label"])
    if strangers := notes["label"][labels < 0].unique().tolist():
        raise InputError(
            f"the model has no class {listed(strangers)}, only {listed(classes)}; leave those "
            "notes out, or fit with --positive"
        )
    probability = predictor.model.predict_proba(texts)
    predictor.note_unknown(notes["id"], texts)
    patients, by = (notes[c].to_numpy(str) if c in notes else None for c in ("group", "by"))
    groups = note_groups(texts, patients)
    answers = Answers(labels, probability, predictor.choose(probability), groups)
    return Assessment(
        **vars(assess(answers, classes, predictor.event, by)), method=predictor.model.method
    )
