"""Write a classifier that the study trained as an ordinary model file.

The file gives the probabilities and labels that the study scored.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from contime.errors import InputError
from contime.evaluation.flagging import Flagging, RiskDistribution
from contime.evaluation.recalibration import Recalibration
from contime.models.card import Card
from contime.node.model import Model
from contime.node.text import pretrained
from contime.node.text_predictor import TextPredictor
from contime.study.train.fit import ENCODERS, Fit

FILE = "classifier.model"


def export(folder: Path, dataset: str, method: str, variant: str, split: int, out: Path) -> None:
    """Convert one fit from its job's `folder`, and write it in the folder `out`."""
    key = {"dataset": dataset, "method": method, "variant": variant, "split": split}
    records = json.loads((folder / "fits.json").read_bytes())
    record = next((each for each in records if key.items() <= each.items()), None)
    if record is None or "failure" in record:
        cause = record["failure"] if record else "its data or its encoder could not be had"
        raise InputError(f"{'/'.join(map(str, key.values()))} was not trained: {cause}")
    model, classes = _model(folder, record), record["classes"]
    held_out = pd.read_parquet(folder / "validation.parquet")
    held_out = held_out[(held_out[list(key)] == pd.Series(key)).all(axis="columns")]
    probability = held_out[[f"p_{c}" for c in range(len(classes))]].to_numpy()
    event = 1 if len(classes) == 2 else None
    labels = held_out["label"].to_numpy()
    risks = RiskDistribution.of(record["class_rows"], event, labels, probability)
    # Where flagging nobody is most accurate, the cut is infinite.
    cut = record["thresholds"].get("accuracy")
    flagging = Flagging(threshold=min(cut, 1 - 1e-9)) if cut else Flagging(balanced=False)
    weights = flagging.weights(risks, len(classes))
    kind = "text" if model.kind == "notes" else "image"
    outcome = f"the label of the study's data set {dataset}"
    card = Card(kind, method, classes, outcome=outcome).flagged(flagging, weights, risks)
    card = replace(card, sample_size=record["train_rows"])
    TextPredictor(model, card, weights, risks, params={"method": method}).save(out / FILE)


def _model(folder: Path, record: dict[str, Any]) -> Model:
    """Load the fit's model, corrected to the natural prevalence as its predictions were."""
    model = Model.load(folder / Fit.of(record).file, "cpu")
    if model.method in ENCODERS:  # the job knew its weights by their folder on this machine
        named: Any = {"checkpoint": pretrained.name_of(record["chosen"]["checkpoint"])}
        settings, features = replace(model.settings, **named), replace(model.features, **named)
        model = replace(model, settings=settings, features=features)
    return replace(model, recalibration=Recalibration(1.0, tuple(np.log(record["prior"]).tolist())))
