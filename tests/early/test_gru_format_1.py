"""Format-1 models that sampled their halts keep their probabilities, under a fixed rule."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from contime.data.series import SeriesSet
from contime.early import methods
from contime.models import model_file

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tests" / "cli" / "format-1"


def example_series(name, variables):
    table = pd.read_csv(ROOT / "examples" / name).dropna()
    owner, ids = pd.factorize(table["id"])
    variable = table["variable"].map(list(variables).index)
    return SeriesSet.build(ids, owner, table["time"], variable, table["value"], variables)


@pytest.mark.parametrize("name", ["stop-and-hop", "earliest"])
def test_probabilities_are_intact_and_halts_stay_near_their_mean(name):
    arrays, settings = model_file.load(FOLDER / f"early-{name}.model", "early")
    model, variables = methods.get(name).load(arrays, settings["model"]), settings["variables"]
    recorded = np.array(json.loads((FOLDER / f"early-{name}.json").read_text()))
    halt_time, stopped = recorded[:, :1], recorded[:, 1:2]
    times = np.where(stopped, halt_time + 1e-6, np.inf)  # the record is rounded
    found = model.prefix_probability(example_series("new-vitals.csv", variables), times)
    np.testing.assert_allclose(found[:, 0], recorded[:, 2:], rtol=0, atol=1e-4)

    series = example_series("vitals.csv", variables)
    ours, sampled = model.decide(series), model.network.decide(series)
    renamed = model.decide(replace(series, ids=series.ids[::-1]))
    assert np.array_equal(renamed.halt_time, ours.halt_time)
    assert abs(np.mean(ours.halt_time - sampled.halt_time)) < 0.05 * model.network.grid.horizon
