"""An early model at another hospital: comparing it, recalibrating it, and what its file holds."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from typer.testing import CliRunner

from contime import EarlyClassifier, InputError, InputNotice, RiskModel, serving
from contime.cli import app
from contime.models import model_file


def hospital(seed, count, ill_share=0.3, offset=0.0):
    """Illness raises the pulse more with each of 8 hours. Another site's device reads `offset`."""
    rng = np.random.default_rng(seed)
    ill = rng.random(count) < ill_share
    pulse = rng.normal(size=(count, 9)) + 0.15 * np.arange(9) * ill[:, None] + offset
    ids = np.array([f"{seed}-{number}" for number in range(count)])
    table = pd.DataFrame({"id": ids.repeat(9), "time": np.tile(np.arange(9), count)})
    return table.assign(pulse=pulse.ravel().round(2)), pd.DataFrame({"id": ids, "label": ill * 1})


LOCAL, LATER = hospital(1, 1500, 0.12, -0.4), hospital(2, 3000, 0.12, -0.4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    options = {"earliness": 0.7, "sensitivity": 0.8, "holdout": 0}
    EarlyClassifier(**options).fit(*hospital(0, 800)).save(folder / "lookahead")
    EarlyClassifier("e-gru", **options).fit(*hospital(0, 300)).save(folder / "e-gru")
    for frame, name in zip(LOCAL, ("local.csv", "labels.csv"), strict=True):
        frame.to_csv(folder / name, index=False)
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def contime(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stderr if status else result.stdout


def test_a_local_sample_restores_the_sensitivity_and_the_calibration():
    before = EarlyClassifier.load("lookahead").evaluate(*LATER)
    printed = contime("early tune lookahead --data local.csv --labels labels.csv --out tuned")
    model = EarlyClassifier.load("tuned")
    after = model.evaluate(*LATER)
    low, high = map(float, re.search(r"anywhere from (\S+) to (\S+)", printed).groups())
    assert before.sensitivity < 0.65 < low < after.sensitivity < high < 0.9
    assert abs(after.calibration_intercept) < 0.2
    assert (after.auroc, after.halt_time) == pytest.approx((before.auroc, before.halt_time))
    card = model.inspect()
    assert (card.sample_size, sum(card.local_sample.values())) == (800, 1500)
    # A later change without data rests on the local sample too.
    model.tune(sensitivity=0.6, earliness=0.9)
    assert model.evaluate(*LATER).sensitivity == pytest.approx(0.6, abs=0.08)


@pytest.mark.parametrize("method", ["lookahead", "e-gru"])
def test_every_interface_gives_the_recalibrated_probability(method):
    rows = LATER[0][:90]
    model = EarlyClassifier.load(method)
    old = model.decide(rows)
    model.tune(*hospital(3, 200)).tune(*LOCAL).save("twice")
    new = model.decide(rows)
    assert (new["halt_time"] == old["halt_time"]).all()
    assert not np.allclose(new["p_1"], old["p_1"], rtol=0.05)
    for copy in (EarlyClassifier.load("twice"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(copy.decide(rows), new)
    served = serving._load_pyfunc("twice").predict(rows).set_index("id").loc[new["id"]]
    np.testing.assert_allclose(served["p_1"], new["p_1"])
    halts = new[["id", "halt_time"]].rename(columns={"halt_time": "time"})
    np.testing.assert_allclose(halts.merge(model.trajectory(rows))["p_1"], new["p_1"], rtol=1e-4)
    explained = model.explain(rows).table().groupby("id")["contribution"].sum()[new["id"]]
    np.testing.assert_allclose(expit(explained), new["p_1"], rtol=1e-3)
    stream = model.stream(watch=True)
    records = [stream.push(row.id, row.time, "pulse", row.pulse) for row in rows.itertuples()]
    records = pd.DataFrame([*filter(None, records), *stream.close()])
    live = records.dropna(subset="label").set_index("id").loc[new["id"]]
    np.testing.assert_allclose(live["p_1"], new["p_1"], rtol=1e-4)
    assert live["label"].tolist() == new["label"].tolist()
    if method == "lookahead":
        watched = records.dropna(subset="time").merge(model.trajectory(rows), on=["id", "time"])
        np.testing.assert_allclose(watched["p_1_x"], watched["p_1_y"], rtol=1e-4)


def test_net_benefits_before_and_after_tuning_weigh_a_false_flag_alike():
    model = EarlyClassifier.load("lookahead").tune(*LOCAL)
    before, after = model.tuning_.before, model.tuning_.after
    paired = model.evaluate(*LOCAL, against="lookahead").against["net_benefit"]
    assert after.net_benefit - before.net_benefit == pytest.approx(paired)
    assert before.threshold == EarlyClassifier.load("lookahead").evaluate(*LOCAL).threshold


def test_a_sample_that_ends_undecided_is_refused_with_that_cause():
    table, labels = LOCAL
    with pytest.raises(InputError, match="ended undecided, so try a lower earliness"):
        EarlyClassifier.load("lookahead").tune(table.query("time == 0"), labels)


def test_a_threshold_set_by_hand_is_used_and_kept():
    contime("early tune lookahead --threshold 0.4 --out by-hand")
    model = EarlyClassifier.load("by-hand")
    for tuned in (model, EarlyClassifier.load("by-hand").tune(*LOCAL, earliness=0.9)):
        table = tuned.decide(LATER[0])
        assert tuned.threshold == pytest.approx(0.4)
        assert ((table["p_1"] > 0.4) == table["label"]).all()


def test_tune_refuses_to_flag_nobody():
    local = "--data local.csv --labels labels.csv"
    for options in ("--threshold 0.999999", "--alarm-rate 1e-6", f"--threshold 0.999999 {local}"):
        assert "flags nobody" in contime(f"early tune lookahead {options} --out none", status=1)


def test_against_gives_paired_differences():
    printed = contime("early evaluate lookahead local.csv labels.csv --against e-gru --json s.json")
    assert "minus e-gru" in printed
    with open("s.json") as file:
        against = json.load(file)["against"]
    first, second = (EarlyClassifier.load(name) for name in ("lookahead", "e-gru"))
    found, other = first.evaluate(*LOCAL, against=second), second.evaluate(*LOCAL)
    for name in ("auroc", "sensitivity", "brier", "halt_time"):
        assert found.against[name] == pytest.approx(found.scores[name] - other.scores[name])
        assert against[name] == pytest.approx(found.against[name].to_json())


def test_a_mix_of_units_and_a_shift_are_part_of_the_result():
    table, labels = hospital(4, 200)
    table.loc[::2, "pulse"] += 60
    with pytest.warns(InputNotice, match="'pulse' has left"):
        found = EarlyClassifier.load("lookahead").evaluate(table, labels).to_json()
    assert "'pulse' has left its training range" in found["notes"][0]
    assert found["shifts"][0]["variable"] == "pulse"


def test_the_card_defines_the_outcome_and_gives_the_achieved_earliness():
    card = EarlyClassifier.load("lookahead").inspect()
    assert (card.outcome, card.sample_left_out) == ("the series' 'label' is 1", 0)
    assert card.achieved_earliness == pytest.approx(0.7, abs=0.05)


@pytest.mark.filterwarnings("ignore::contime.InputNotice")
def test_a_late_event_stays_an_event_and_the_card_counts_those_left_out():
    table, labels = hospital(6, 100)
    labels["death"] = np.where(labels["label"], 30.0, np.nan)
    labels.loc[labels.query("label == 1").index[:2], "death"] = 0  # before any observation
    model = EarlyClassifier(event_time="death", horizon=8).fit(table, labels)
    card, found = model.inspect(), model.evaluate(table, labels)
    assert model.assessment_.events == found.events == labels["label"].sum() - 2
    assert (card.sample_size, card.sample_left_out) == (98, 2)
    assert card.notes and found.notes and "6-" not in str(card)


def test_three_classes_of_different_lengths_are_recalibrated():
    table, labels = hospital(7, 300)
    labels["label"] += np.arange(300) % 2 * labels["label"]
    ends = np.where(labels["label"] == 2, 4, 8).repeat(9)
    table = table[table["time"] <= ends]
    model = EarlyClassifier(earliness=0.4, holdout=0).fit(table, labels).tune(table, labels)
    shares = labels["label"].value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(model.predict_proba(table).mean(axis=0), shares, atol=0.03)
    assert "Recalibrated on 300" in model.tuning_.summary()[0]


def test_a_model_of_format_1_can_be_tuned_on_a_sample():
    here = Path(__file__).parent
    sample = [here.parents[1] / "examples" / name for name in ("vitals.csv", "outcomes.csv")]
    EarlyClassifier.load(here / "format-1/early-e-gru.model").tune(*sample, sensitivity=0.8).save(
        "m"
    )
    assert EarlyClassifier.load("m").evaluate(*sample).sensitivity == pytest.approx(0.8, abs=0.01)
    # The local sample is never taken for the training sample, which that format did not record.
    assert EarlyClassifier.load("m").tune(sensitivity=0.5).inspect().sample_size is None


def test_earliness_and_a_delay_price_together_are_refused():
    with pytest.raises(InputError, match="give one of them"):
        EarlyClassifier(earliness=0.25, delay_price=1).fit(*LOCAL)


@pytest.mark.filterwarnings("ignore::contime.InputNotice")
@pytest.mark.parametrize("method", ["lookahead", "e-gru", "risk"])
def test_no_value_that_one_patient_has_is_in_the_model_file(method):
    table, labels = hospital(5, 60)
    planted = {"once": 731.937, "often": 12.3457, "extreme": 58.7131, "else_zero": 4.56789}
    one, two = (table["id"] == name for name in labels.query("label == 1")["id"][:2])
    table["once"] = np.where(one & (table["time"] == 1), planted["once"], np.nan)
    table["often"] = np.where(
        one, planted["often"], np.where(two & (table["time"] == 0), 9, np.nan)
    )
    table["extreme"] = np.where(one, planted["extreme"], table["pulse"] ** 2)
    table["else_zero"] = np.where(one, planted["else_zero"], 0)
    if method == "risk":
        onsets = labels[["id"]].assign(onset=np.where(labels["label"], 8.5, np.nan))
        RiskModel(3, event_time="onset").fit(table, onsets).save("planted")
    else:
        EarlyClassifier(method, holdout=0).fit(table, labels).save("planted")
    arrays, settings = model_file.load("planted")
    written = re.findall(r"\d+\.\d+", json.dumps(settings))
    for name, numbers in (arrays | {"settings": np.array(written, float)}).items():
        for variable, value in planted.items():
            assert not np.isclose(numbers, value, rtol=1e-6, atol=0).any(), (name, variable)
