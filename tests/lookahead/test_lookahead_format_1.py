"""A model of format 1, which drew some ids to stop sooner."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from contime.data.series import SeriesSet
from contime.early.predictor import EarlyPredictor

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/cli/format-1/early-lookahead.model"


def test_its_probabilities_are_intact_and_only_the_drawn_series_move():
    predictor = EarlyPredictor.load(STORED)
    model, names = predictor.model, predictor.schema.variables
    rows = pd.read_csv(ROOT / "examples/new-vitals.csv")
    owner, ids = pd.factorize(rows["id"])
    variable = rows["variable"].map(names.index)
    series = SeriesSet.build(ids, owner, rows["time"], variable, rows["value"], names)
    recorded = np.array(json.loads(STORED.with_suffix(".json").read_text()))

    then = model.prefix_probability(series, recorded[:, :1])[:, 0]
    np.testing.assert_allclose(then, recorded[:, 2:], atol=1e-5)
    halt, drawn = model.decide(series).halt_time, recorded[:, 0] == 0
    np.testing.assert_allclose(halt[~drawn], recorded[~drawn, 0], atol=1e-5)
    assert drawn.sum() == 2
    assert (halt[drawn] > 0).all()
    assert np.isfinite(model.contributions(series, halt)[1]).all()
