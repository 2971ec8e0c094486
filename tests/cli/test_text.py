"""`contime text` on an export with its own columns, and the scores that it prints."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from contime import InputError, InputNotice, TextClassifier
from contime.cli import app

READING = "--id Case --text Story --label Outcome --positive 1 --group Patient"


def export(rows, seed):
    """One note in eight is an event. The other outcomes are 0 and 2."""
    random = np.random.default_rng(seed)
    event = random.random(rows) < 0.125
    pulse = random.normal(80 + 20 * event, 12).round().astype(int)
    stories = [f"HR {p}. " + " ".join(random.choice(list("abcdefghij"), 5)) for p in pulse]
    return pd.DataFrame(
        {
            "Case": np.arange(rows)[::-1],
            "Story": stories,
            "Outcome": np.where(event, 1, random.choice([0, 2], rows)),
            "Patient": np.arange(rows) // 2,
            "Unit": random.choice(["north", "south"], rows),
        }
    )


def run(folder, command):
    result = CliRunner().invoke(app, ["text", *command.replace("@", f"{folder}/").split()])
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    export(1200, 0).to_csv(folder / "old.csv.gz", index=False)
    export(3000, 1).to_csv(folder / "new.csv", index=False)
    printed = run(folder, f"fit @old.csv.gz {READING} --out @m").stdout
    assert all(part in printed for part in ("all 1,200 notes", "sensitivity", "alarm rate"))
    return folder


def test_evaluate_needs_no_reading_option_and_agrees_with_predict(folder):
    run(folder, "evaluate @m @new.csv --by Unit --json @scores.json --out @scores.html")
    run(folder, "predict @m @new.csv --out @labels.csv")
    scores, truth = json.loads((folder / "scores.json").read_text()), export(3000, 1)[::-1]
    table = pd.read_csv(folder / "labels.csv", dtype={"label": str})
    assert list(table) == ["id", "label", "p_1", "p_other"]
    flagged = (table["label"] == "1").to_numpy()
    assert scores["sensitivity"]["value"] == pytest.approx(flagged[truth["Outcome"] == 1].mean())
    assert scores["sensitivity"]["value"] > 0.7 and list(scores["by"]) == ["north", "south"]
    assert table["p_1"].mean() == pytest.approx(0.125, abs=0.025)


def test_flagging_moves_the_label_alone_and_is_met_on_new_notes():
    old, new = export(2400, 0), export(3000, 1)
    options = {"text": "Story", "label": "Outcome", "positive": 1}
    keen = TextClassifier(sensitivity=0.9, **options).fit(old)
    sparing = TextClassifier(alarm_rate=0.05, **options).fit(old)
    assert np.array_equal(keen.predict_proba(new), sparing.predict_proba(new))
    assert keen.evaluate(new).sensitivity == pytest.approx(0.9, abs=0.05)
    assert sparing.evaluate(new).alarm_rate == pytest.approx(0.05, abs=0.02)


def test_score_takes_integer_labels_and_one_class_after_a_fit_from_a_file(folder):
    loaded, new = TextClassifier.load(folder / "m"), export(200, 2)
    right = (loaded.predict(new) == "1") == (new["Outcome"] == 1)
    assert loaded.score(new["Story"], new["Outcome"]) == pytest.approx(right.mean())
    events = new[new["Outcome"] == 1]
    assert loaded.score(events, events["Outcome"]) == pytest.approx(right[events.index].mean())


def test_notes_with_no_known_word_are_named_on_the_terminal_and_the_page(folder):
    (folder / "odd.csv").write_text("id,text\nz9,Dolor torácico 80\nb2,HR 120\n", "utf-8")
    for command in "predict", "explain":
        assert "no word of 'z9'," in run(folder, f"{command} @m @odd.csv --out @odd").stderr
    page = (folder / "odd").read_text("utf-8")
    assert "the model knows no word of" in page
    with pytest.warns(InputNotice, match="no word"):
        TextClassifier.load(folder / "m").predict(["胸痛"])


@pytest.mark.parametrize("leak", ["copies", "patients"])
def test_noise_scores_no_better_than_chance(leak):
    random, patient = np.random.default_rng(0), np.arange(600) // 4
    habits = [" ".join(f"w{w}x" for w in random.integers(40, size=8)) for _ in range(150)]
    notes = [habits[p] + f" v{i % 4}x" * (leak == "patients") for i, p in enumerate(patient)]
    labels = random.integers(2, size=150)[patient]
    fitted = TextClassifier().fit(notes, labels, patient if leak == "patients" else None)
    assert fitted.assessment_.auroc.low < 0.5


def test_predict_imports_neither_torch_nor_scikit_learn(folder):
    command = [sys.executable, "-X", "importtime", "-m", "contime.cli", "text", "predict"]
    command += [folder / "m", folder / "new.csv", "--out", folder / "out.csv"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in log and " torch" not in log and " sklearn" not in log


def elsewhere(rows, seed):
    """Another site, whose pulses read 15 lower, so that the model's risks are too low."""
    notes = export(rows, seed)
    notes["Story"] = notes["Story"].str.replace(r"\d+", lambda m: str(int(m[0]) - 15), regex=True)
    return notes


def test_tuning_on_local_notes_restores_calibration_and_sensitivity(folder):
    elsewhere(2500, 3).to_csv(folder / "local.csv", index=False)
    printed = run(folder, "tune @m --data @local.csv --sensitivity 0.8 --out @local").stdout
    assert "may be anywhere from" in printed
    later, (old, new) = (
        elsewhere(3000, 4),
        (TextClassifier.load(folder / n) for n in ("m", "local")),
    )
    before, after = old.evaluate(later), new.evaluate(later, against=old)
    assert before.sensitivity.high < 0.6 and before.calibration_intercept.low > 0.5
    assert after.sensitivity == pytest.approx(0.8, abs=0.07)
    assert after.calibration_intercept == pytest.approx(0, abs=0.25)
    gap = after.against["sensitivity"]
    assert gap == pytest.approx(after.sensitivity - before.sensitivity) and gap.low > 0
    assert [shift.variable for shift in after.shifts] == ["the number after 'hr'"]
    assert not old.evaluate(export(1000, 5)).shifts
    assert new.sensitivity == 0.8 and sum(new.inspect().local_sample.values()) == 2500
    # The words of a note still add up to its log-odds less an empty note's.
    notes = [later["Story"][0], ""]
    odds = np.diff(np.log(new.predict_proba(notes)[:, ::-1]))[:, 0]
    assert new.saliency(notes, "1").iloc[0].sum() == pytest.approx(odds[0] - odds[1], abs=1e-4)
    library = old.tune(elsewhere(2500, 3), sensitivity=0.8)
    assert library.predict_proba(later) == pytest.approx(new.predict_proba(later))


def test_tuning_without_data_moves_only_the_threshold(folder):
    assert "threshold is 0.3" in run(folder, "tune @m --threshold 0.3 --out @set").stdout
    new, old, tuned = export(500, 6), *(TextClassifier.load(folder / n) for n in ("m", "set"))
    assert np.array_equal(tuned.predict(new) == "1", old.predict_proba(new)[:, 0] > 0.3)
    run(folder, "evaluate @set @new.csv --against @m --json @gaps.json")
    gaps = json.loads((folder / "gaps.json").read_text())["against"]
    assert gaps["auroc"]["value"] == 0 and gaps["alarm_rate"]["high"] < 0
    assert (tuned.inspect().outcome, tuned.threshold) == ("the column 'Outcome' is '1'", 0.3)
    for options, cause in [({"threshold": 0.9999}, "flags nobody"), ({}, "nothing to tune")]:
        with pytest.raises(InputError, match=cause):
            old.tune(**options)
    other = TextClassifier(holdout=0).fit(new["Story"], new["Unit"])
    with pytest.raises(InputError, match="its classes are 'north', 'south'"):
        old.evaluate(new, against=other)


def test_what_was_set_aside_is_in_the_json_and_without_ids_in_the_card(tmp_path):
    notes = export(200, 7).assign(Case=[f"case-{i}" for i in range(200)])
    notes.loc[3, "Story"] = ""
    notes.to_csv(tmp_path / "notes.csv", index=False)
    run(tmp_path, f"fit @notes.csv {READING} --out @m")
    run(tmp_path, "evaluate @m @notes.csv --json @scores.json")
    assert "case-3" in json.loads((tmp_path / "scores.json").read_text())["notes"][0]
    (note,) = TextClassifier.load(tmp_path / "m").inspect().notes
    assert "empty" in note and "case-3" not in note


@pytest.mark.parametrize("as_file", [False, True])
def test_a_conventional_patient_column_groups_the_splits(tmp_path, as_file):
    random, patient = np.random.default_rng(0), np.arange(600) // 4
    habits = [" ".join(f"w{w}x" for w in random.integers(40, size=8)) for _ in range(150)]
    texts = [f"{habits[p]} v{i % 4}x" for i, p in enumerate(patient)]
    notes = pd.DataFrame({"id": range(600), "Subject ID": patient, "text": texts})
    notes["label"] = random.integers(2, size=150)[patient]
    notes.to_csv(path := tmp_path / "notes.csv", index=False)
    assert TextClassifier().fit(path if as_file else notes).assessment_.auroc.low < 0.5
