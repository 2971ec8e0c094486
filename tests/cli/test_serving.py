"""An exported model, loaded as MLflow's server loads it, gives `predict`'s rows."""

import re
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from contime import EarlyClassifier, InputNotice, TextClassifier

pyfunc = pytest.importorskip("mlflow.pyfunc")
MlflowException = pytest.importorskip("mlflow.exceptions").MlflowException
EXAMPLES = Path(__file__).parents[2] / "examples"


def served(model, folder):
    model.export(folder)
    assert not [path for path in folder.rglob("*") if path.suffix in (".pkl", ".nbi", ".pyc")]
    loaded = pyfunc.load_model(str(folder))
    return loaded, loaded.metadata.get_output_schema().input_names()


@pytest.mark.parametrize("long", [True, False])
def test_series_with_own_names_and_static_attributes(tmp_path, long):
    rows = pd.read_csv(EXAMPLES / "vitals.csv").query("id <= 120").rename(columns={"id": "stay"})
    if not long:
        rows = rows.pivot(index=["stay", "time"], columns="variable", values="value").reset_index()
    labels = (
        pd.read_csv(EXAMPLES / "outcomes.csv").query("id <= 120").rename(columns={"id": "stay"})
    )
    static = labels[["stay"]].assign(sex=np.where(labels["label"] == "stable", "F", "M"))
    model = EarlyClassifier(id="stay", static=static, use="sex", holdout=0).fit(rows, labels)
    loaded, outputs = served(model, tmp_path / "model")
    answer = loaded.predict(rows.merge(static))
    pd.testing.assert_frame_equal(answer.drop(columns="notes"), model.decide(rows))
    shouted = loaded.predict(rows.merge(static).rename(columns=str.upper))
    pd.testing.assert_frame_equal(shouted.drop(columns="notes"), model.decide(rows))
    assert outputs == list(answer)
    with pytest.raises(MlflowException, match="'noon'"):
        loaded.predict(rows.merge(static).assign(time="noon"))


def test_notes(tmp_path):
    model = TextClassifier.load(Path(__file__).parent / "format-1/text-latent-ode.model")
    notes = pd.read_csv(EXAMPLES / "new-notes.csv")
    loaded, outputs = served(model, tmp_path / "model")
    answer = loaded.predict(notes)
    assert outputs == list(answer)
    assert list(answer["id"]) == list(notes["id"])
    np.testing.assert_allclose(answer.iloc[:, 2:-1], model.predict_proba(notes))
    assert (
        "'odd'" in loaded.predict(pd.DataFrame({"ID": ["odd"], "Text": ["xyzzy"]}))["notes"][0][0]
    )


def test_an_attribute_that_training_had_as_rows_may_come_as_a_column(tmp_path):
    rows = pd.read_csv(EXAMPLES / "vitals.csv").query("id <= 120")
    labels = pd.read_csv(EXAMPLES / "outcomes.csv").query("id <= 120")
    age = labels[["id"]].assign(age=labels["id"] % 30 + 20 * (labels["label"] == "stable"))
    timeless = age.rename(columns={"age": "value"}).assign(variable="age")
    model = EarlyClassifier(holdout=0).fit(pd.concat([rows, timeless]), labels)
    loaded, _ = served(model, tmp_path / "model")
    answer = loaded.predict(rows.merge(age))
    pd.testing.assert_frame_equal(
        answer.drop(columns="notes"), model.decide(pd.concat([rows, timeless]))
    )
    assert answer["notes"][0] == []

    fahrenheit = rows["value"].where(rows["variable"] != "temperature", rows["value"] * 1.8 + 32)
    odd = rows.assign(value=fahrenheit, time=rows["time"].where(rows.index != 3, 2400))
    with pytest.warns(InputNotice):
        notes = " ".join(loaded.predict(odd.merge(age))["notes"][0])
    assert "'temperature'" in notes
    assert "1.5 horizons" in notes


def test_an_encoder_model_requires_transformers_and_names_its_folder(tiny_bert, tmp_path):
    notes = [f"w{i} fever" if i % 2 else f"w{i} rash" for i in range(40)]
    model = TextClassifier("bert", {"checkpoint": tiny_bert}, holdout=0).fit(notes, [0, 1] * 20)
    with pytest.warns(InputNotice, match=f"server needs {re.escape(tiny_bert)}"):
        model.export(tmp_path / "model")
    needed = (tmp_path / "model" / "requirements.txt").read_text().split()
    assert f"transformers=={version('transformers')}" in needed
