"""Models saved in format 4 predict, and tune, today as they did then.

Never write these files again to make a test pass: users hold files like them. Run as a script,
this module adds the models that have no file yet.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from contime import EarlyClassifier, RiskModel, TextClassifier

FOLDER = Path(__file__).parent / "format-4"
EXAMPLES = Path(__file__).parents[2] / "examples"
MODELS = {
    "early-lookahead": EarlyClassifier(earliness=0.5),
    "early-stop-and-hop": EarlyClassifier("stop-and-hop", holdout=0),
    "early-e-gru-ode-rnn": EarlyClassifier("e-gru", encoder="ode-rnn", holdout=0),
    "text-logistic-regression": TextClassifier(settings={"words": 40}),
    "risk": RiskModel(within=3, event_time="onset"),
}


def stays(seed, count):
    """A third have an event at hour 9.5, and a pulse that rises before it."""
    rng, ill = np.random.RandomState(seed), np.arange(count) % 3 == 0
    pulse = rng.normal(80, 5, (count, 10)) + 2 * np.arange(10) * ill[:, None]
    series, time = np.indices(pulse.shape).reshape(2, -1)
    labels = {"id": np.arange(count), "label": ill * 1, "onset": np.where(ill, 9.5, np.nan)}
    rows = {"id": series, "time": time, "pulse": pulse.ravel().round()}
    return pd.DataFrame(rows), pd.DataFrame(labels)


def predictions(name):
    model = type(MODELS[name]).load(FOLDER / f"{name}.model")
    new = pd.read_csv(EXAMPLES / "new-notes.csv") if "text" in name else stays(2, 4)[0]
    answer = model.predict if name == "risk" else model.decide
    tables = [answer(new)]
    model.tune(sensitivity=0.5)
    return pd.concat([*tables, answer(new)], ignore_index=True)


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_as_it_did(name):
    recorded = pd.DataFrame(json.loads((FOLDER / f"{name}.json").read_text()))
    pd.testing.assert_frame_equal(predictions(name), recorded, check_dtype=False, atol=1e-4)


if __name__ == "__main__":
    for name, model in MODELS.items():
        if not (FOLDER / f"{name}.model").exists():
            notes = pd.read_csv(EXAMPLES / "notes.csv")
            data = (
                [(notes[:400],), (notes[400:],)] if "text" in name else [stays(0, 90), stays(1, 60)]
            )
            model.fit(*data[0])
            if "gru" not in name and "hop" not in name:  # so that some hold a recalibration
                model.tune(*data[1])
            model.save(FOLDER / f"{name}.model")
            columns = predictions(name).round(6).to_dict("list")
            (FOLDER / f"{name}.json").write_text(json.dumps(columns) + "\n")
