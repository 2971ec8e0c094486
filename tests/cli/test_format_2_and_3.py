"""Models saved in formats 2 and 3 predict, and tune, today as they did then.

Never write these files again to make a test pass: users hold files like them. Run as a script,
this module adds the models that have no file yet.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from contime import EarlyClassifier, TextClassifier

HERE = Path(__file__).parent
EXAMPLES = Path(__file__).parents[2] / "examples"
STATIC = pd.DataFrame({"id": [f"{n:03}" for n in range(1, 513)], "sex": ["F", "M"] * 256})
SMALL = {"words": 40, "dimensions": 4, "hidden": 8}
MODELS = {
    "format-2/early-lookahead": EarlyClassifier(earliness=0.5, static=STATIC),
    "format-2/early-e-gru": EarlyClassifier("e-gru", holdout=0, static=STATIC),
    "format-2/early-stop-and-hop": EarlyClassifier("stop-and-hop", holdout=0, static=STATIC),
    "format-2/waves-lookahead": EarlyClassifier(earliness=0.5),
    "format-2/text-logistic-regression": TextClassifier(sensitivity=0.8),
    "format-2/text-latent-ode": TextClassifier("latent-ode", SMALL, grid={}, holdout=0),
    "format-3/early-lookahead": EarlyClassifier(delay_price=0.1, static=STATIC),
    "format-3/waves-lookahead": EarlyClassifier(delay_price=0.2),
}


def waves(count):
    """Two frequencies in noise, which only shapes tell apart."""
    rng, labels = np.random.RandomState(count), np.arange(count) % 2
    angle = np.arange(60) * (0.6 + 0.3 * labels[:, None]) + rng.uniform(0, 7, (count, 1))
    return np.sin(angle) + rng.normal(0, 0.6, angle.shape), labels


def kind_of(name):
    return Path(name).name.partition("-")[0]


def predictions(name):
    kind, path = kind_of(name), HERE / f"{name}.model"
    if kind == "text":
        tables = [TextClassifier.load(path).decide(pd.read_csv(EXAMPLES / "new-notes.csv"))]
    else:
        given = (waves(8)[0],) if kind == "waves" else (EXAMPLES / "new-vitals.csv", STATIC)
        sooner = {} if "stop-and-hop" in name else {"earliness": 0.35}
        model = EarlyClassifier.load(path)
        tables = [model.decide(*given), model.tune(sensitivity=0.9, **sooner).decide(*given)]
    return pd.concat(tables, ignore_index=True)


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_as_it_did(name):
    recorded = pd.DataFrame(json.loads((HERE / f"{name}.json").read_text()))
    pd.testing.assert_frame_equal(predictions(name), recorded, check_dtype=False, atol=1e-4)


if __name__ == "__main__":
    series = EXAMPLES / "vitals.csv", EXAMPLES / "outcomes.csv"
    data = {"early": series, "waves": waves(80), "text": (EXAMPLES / "notes.csv",)}
    for name, model in MODELS.items():
        if not (HERE / f"{name}.model").exists():
            model.fit(*data[kind_of(name)]).save(HERE / f"{name}.model")
            columns = predictions(name).round(6).to_dict("list")
            (HERE / f"{name}.json").write_text(json.dumps(columns) + "\n")
