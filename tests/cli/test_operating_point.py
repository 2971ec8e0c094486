"""Choosing an operating point, evaluating it, and what the model file says of it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from contime import EarlyClassifier, InputError
from contime.cli import app

FORMAT_1 = Path(__file__).parent / "format-1"


def ward(seed, count=1500):
    """One in five deteriorates, which shows more with each of 12 hours."""
    rng = np.random.default_rng(seed)
    ill = rng.random(count) < 0.2
    pulse = rng.normal(size=(count, 13)) + 0.08 * np.arange(13) * ill[:, None]
    ids = np.array([f"stay-{seed}-{number}" for number in range(count)])
    table = pd.DataFrame({"id": ids.repeat(13), "time": np.tile(np.arange(13), count)})
    labels = pd.DataFrame({"id": ids, "label": np.where(ill, "ill", "well")})
    return table.assign(pulse=pulse.ravel().round(2)), labels.assign(
        unit=rng.choice([*"AB"], count)
    )


NEW = ward(1, 4000)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "ward.model"
    EarlyClassifier(earliness=0.5).fit(*ward(0)).save(path)
    return path


def contime(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_the_default_label_finds_the_rare_outcome_and_moves_no_probability(saved):
    balanced, likeliest = EarlyClassifier.load(saved), EarlyClassifier.load(saved)
    likeliest.tune(balanced=False)
    assert balanced.evaluate(*NEW).sensitivity > 0.6 > likeliest.evaluate(*NEW).sensitivity
    pd.testing.assert_frame_equal(
        *(m.decide(NEW[0]).drop(columns="label") for m in (balanced, likeliest))
    )


@pytest.mark.parametrize(
    ("option", "score", "wanted"),
    [
        ("sensitivity", "sensitivity", 0.8),
        ("alarm_rate", "alarm_rate", 0.1),
        ("earliness", "halt_time", 0.3),
    ],
)
def test_a_tuned_model_meets_the_wish_on_new_patients(saved, tmp_path, option, score, wanted):
    contime(
        "early", "tune", saved, "--out", tmp_path / "m", f"--{option.replace('_', '-')}", wanted
    )
    model = EarlyClassifier.load(tmp_path / "m")
    assert model.get_params()[option] == wanted
    assert model.evaluate(*NEW).scores[score] == pytest.approx(wanted, abs=0.05)
    assert model.inspect().held_out[score]["value"] == pytest.approx(wanted, abs=0.03)
    same = EarlyClassifier.load(saved).tune(**{option: wanted})
    pd.testing.assert_frame_equal(same.decide(NEW[0]), model.decide(NEW[0]))


def test_tuning_gives_what_fitting_would(saved):
    wishes = {"earliness": 0.75, "miss_cost": 2}
    tuned, fitted = EarlyClassifier.load(saved).tune(**wishes), EarlyClassifier(**wishes)
    pd.testing.assert_frame_equal(tuned.decide(NEW[0]), fitted.fit(*ward(0)).decide(NEW[0]))


def test_a_dearer_delay_stops_sooner(saved):
    model = EarlyClassifier.load(saved)
    halts = [model.tune(delay_price=p).decide(NEW[0])["halt_time"].mean() for p in (0.01, 5)]
    assert halts[0] > 4 > 1 > halts[1]


def test_format_1_says_what_it_cannot_tune(tmp_path):
    model = EarlyClassifier.load(FORMAT_1 / "early-lookahead.model")
    for wish in ({"earliness": 0.5}, {"sensitivity": 0.8}):
        with pytest.raises(InputError, match=r"fit (it )?again"):
            model.tune(**wish)
    card = json.loads(contime("inspect", FORMAT_1 / "early-lookahead.model", "--json"))
    assert (card["format"], card["method"], card["held_out"]) == (1, "lookahead", None)
    model.save(tmp_path / "m")
    assert json.loads(contime("inspect", tmp_path / "m", "--json"))["format"] == 4


def test_a_method_that_learns_when_to_stop_tunes_only_its_flagging():
    model = EarlyClassifier("earliest", holdout=0).fit(*ward(0, 100))
    with pytest.raises(InputError, match=r"only its flagging.*fit again"):
        model.tune(earliness=0.6)
    assert model.tune(miss_cost=7).inspect().operating_point["threshold"] == 0.125


def test_save_records_the_fit_and_not_later_parameters(saved, tmp_path):
    model = EarlyClassifier.load(saved)
    fitted = model.get_params()
    model.set_params(method="preset", earliness=0.9, balanced=False, random_state=5, id="other")
    model.save(tmp_path / "m")
    assert EarlyClassifier.load(tmp_path / "m").get_params() == fitted


def test_evaluate_agrees_with_predict_and_writes_its_files(saved, tmp_path):
    files = [tmp_path / "rows.csv", tmp_path / "labels.csv"]
    for frame, path in zip(NEW, files, strict=True):
        frame.to_csv(path, index=False)
    outputs = ["--json", tmp_path / "s.json", "--out", tmp_path / "s.html"]
    assert "preset halting" in contime("early", "evaluate", saved, *files, "--by", "unit", *outputs)
    found = json.loads((tmp_path / "s.json").read_text())
    rows = EarlyClassifier.load(saved).decide(NEW[0]).merge(NEW[1], on="id", suffixes=("", "_true"))
    for scores, part in [(found, rows), (found["by"]["B"], rows.query("unit == 'B'"))]:
        ill, flagged = part["label_true"] == "ill", part["label"] == "ill"
        assert (scores["series"], scores["undecided"]) == (len(part), 0)
        assert scores["auroc"]["value"] == pytest.approx(roc_auc_score(ill, part["p_ill"]))
        assert scores["sensitivity"]["value"] == pytest.approx(flagged[ill].mean())
        assert scores["halt_time"]["value"] == pytest.approx(part["halt_time"].mean() / 12)
    assert found["lead_time"] is None
    assert "ward.model" in (tmp_path / "s.html").read_text()


def test_a_flag_after_the_event_is_a_miss_and_one_before_it_has_a_lead(saved):
    table, labels = ward(2, 400)
    labels["onset"] = np.where(labels["label"] == "ill", np.resize([1.5, 11.5], 400), np.nan)
    model = EarlyClassifier(earliness=0.4, event_time="onset", miss_cost=1000).fit(table, labels)
    found = model.evaluate(table, labels)
    rows = model.decide(table).merge(labels.dropna(), on="id", suffixes=("", "_true"))
    lead = (rows["onset"] - rows["halt_time"])[(rows["label"] == "ill")]
    assert found.sensitivity == pytest.approx((lead > 0).sum() / len(rows), abs=0.03)
    assert found.lead_time == pytest.approx(lead[lead > 0].mean(), abs=0.3)


def test_the_card_names_no_patient(saved):
    card = json.loads(contime("inspect", saved, "--json"))
    assert (card["format"], card["variables"], card["sample_size"]) == (4, ["pulse"], 1500)
    assert card["prevalence"]["ill"] == pytest.approx(0.2, abs=0.03)
    assert card["held_out"]["auroc"]["low"] > 0.6
    assert "Scored by: cross-validation" in contime("inspect", saved)
    assert b"stay-0" not in saved.read_bytes()
