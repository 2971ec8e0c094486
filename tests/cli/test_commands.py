"""What the commands refuse, what they leave behind and what they import."""

import csv
import json
import re
import select
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from contime.cli import app
from contime.cli.outputs import write_table

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "work"))
    shutil.copy(HERE / "format-1/early-lookahead.model", "early.model")
    shutil.copy(HERE / "format-1/text-latent-ode.model", "text.model")


def contime(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


FIT = "early fit vitals.csv outcomes.csv"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} --out outcomes.csv", "would overwrite outcomes.csv"),
        (f"{FIT} --out link.csv", "would overwrite vitals.csv"),
        (f"{FIT} --out a.png --plot a.png", "would overwrite a.png"),
        (f"{FIT} --out .", "must be an ordinary file"),
        (f"{FIT} --out notes.csv/old", "cannot write in"),
        (f"{FIT} --out old --plot a.txt", "must be a .png"),
        (f"{FIT} --out old --method best", "lookahead"),
        (f"{FIT} --out old --earliness 25", "earliness is a fraction"),
        (f"{FIT} --out old --earliness nan", "earliness is a fraction"),
        (f"{FIT} --out old --earliness 0.25 --delay-price 1", "give one of them"),
        (f"{FIT} --out old --sensitivity 0.8 --no-balanced", "give one of them"),
        ("early tune early.model --out old", "say what to change"),
        ("early tune early.model --out old --threshold 1", "flags nobody"),
        ("early tune early.model --out old --labels outcomes.csv", "name it with --data"),
        ("early tune early.model --out vitals.csv --data vitals.csv", "would overwrite"),
        ("early predict early.model tables.yaml --out vitals.csv", "would overwrite"),
        ("early evaluate early.model vitals.csv outcomes.csv --json vitals.csv", "would overwrite"),
        ("early evaluate early.model vitals.csv outcomes.csv --by unit --out old", "'unit'"),
        ("inspect vitals.csv", "not a contime model"),
        ("export early.model --mlflow .", "exists already"),
        (f"{FIT} --out old --horizon 24h", "give a bare number"),
        (f"{FIT} --out old --encoding latin-99", "unknown text encoding"),
        ("early fit new-vitals.csv outcomes.csv --out old", "line 2: series '501' has no label"),
        ("early predict early.model absent.csv --out old", "absent.csv: No such file"),
        ("early predict early.model bad.csv --out old", "bad.csv, line 3: 'high'"),
        ("early predict early.model vitals.csv --out early.model", "would overwrite"),
        ("early predict early.model vitals.csv --out a.xlsx", ".xlsx files are not written"),
        ("early predict vitals.csv early.model --out old", "not a contime model"),
        ("early stream text.model", "of kind 'text', not 'early'"),
        ("text fit new-notes.csv --out old", "no column 'label' among 'id', 'text'"),
        ("text fit notes.csv --out old --method cnn", "cnn"),
        ("text predict early.model notes.csv --out old", "of kind 'early'"),
        ("text explain text.model notes.csv --out notes.csv", "would overwrite"),
    ],
)
def test_a_refusal_is_one_line_and_touches_no_file(line, message):
    Path("old").write_text("an earlier result")
    Path("bad.csv").write_text(",id,time,heart_rate\n0,a,0,80\n1,a,1,high\n")
    Path("tables.yaml").write_text("observations:\n  - file: vitals.csv\n")
    Path("link.csv").symlink_to("vitals.csv")
    before = {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()}
    result = contime(line)
    assert (result.exit_code, result.stdout) == (1, "")
    (error,) = result.stderr.splitlines()
    assert error.startswith("error: ")
    assert message in error
    assert {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()} == before
    assert Path("old").read_text() == "an earlier result"


def test_a_spreadsheets_export_fits_the_same_model():
    table = pd.read_csv("vitals.csv", dtype={"id": str}).query("id <= '100'")
    table.to_csv("clean.csv", index=False)
    export = table.pivot(index=["id", "time"], columns="variable", values="value")
    export = export.sample(frac=1, random_state=0).to_csv(sep=";", decimal=",", na_rep="NA")
    Path("export.csv").write_text(f"Ward 3\n\n{export}", encoding="utf-8-sig", newline="\r\n")
    for name in ("clean", "export"):
        assert contime(f"early fit {name}.csv outcomes.csv --out {name} --no-refit").exit_code == 0
    assert Path("clean").read_bytes() == Path("export").read_bytes()


def test_timestamps_in_and_out():
    table = pd.read_csv("vitals.csv", dtype={"id": str}).query("id <= '100'")
    admitted = pd.Timestamp("2024-03-01") + pd.to_timedelta(table["id"].astype(int), "D")
    table["time"] = admitted + pd.to_timedelta((table["time"] * 60).round(), "min")
    table.to_csv("stamps.csv", index=False, date_format="%d/%m/%Y %H:%M")
    assert "Horizon: 24 h" in contime("early fit stamps.csv outcomes.csv --out m --no-refit").stdout
    contime("early predict m stamps.csv --out out.csv")
    halted = pd.read_csv("out.csv", dtype={"id": str}).set_index("id")["halt_time"]
    waited = pd.to_datetime(halted) - table.groupby("id")["time"].min()
    assert waited.between(pd.Timedelta(0), pd.Timedelta("24h")).all()
    assert pd.Timedelta("4h") < waited.mean() < pd.Timedelta("8h")


def test_fit_meets_an_earliness_at_which_all_look_alike_and_says_how():
    """The example patients are all alike for hours, so only a deadline stops them this early."""
    printed = contime(f"{FIT} --out m --earliness 0.2").stdout
    assert "fell back to a preset time: 4.8" in printed
    assert re.search(r"Measured over time \(\d\): heart_rate, ", printed)
    assert re.search("sensitivity +alarm rate", printed)
    contime("early predict m vitals.csv --out out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv")["halt_time"], 4.8)


def test_formulas_are_inert_in_csv_and_other_text_is_untouched():
    safe = ["-1", "+2.5", "-", "+/-", "007", "a=b"]
    formulas = ["=1+1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", "+A1"]
    table = pd.DataFrame({"id": safe + formulas, "label": safe + formulas})
    with pytest.warns(UserWarning, match="apostrophe"):
        write_table(table, Path("out.csv"))
    written = pd.read_csv("out.csv", dtype=str)
    assert list(written["id"]) == list(written["label"]) == safe + [f"'{f}" for f in formulas]
    write_table(table, Path("out.parquet"))
    assert pd.read_parquet("out.parquet").equals(table)


def test_no_delimiter_or_line_break_in_a_text_starts_a_formula():
    texts = ["a\r=1+1", "b;=1+1;", "c\t@x", 'd;"=1+1";', "e\rf", "g;-1"]
    table = pd.DataFrame({"id": texts, "label": texts, "p_b;=1+1;": 0.5})
    with pytest.warns(UserWarning, match="apostrophe"):
        write_table(table, Path("out.csv"))
    assert list(pd.read_csv("out.csv")["id"].str.replace("'", "")) == texts
    for delimiter in ",;\t":
        with open("out.csv", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numpy", "pandas", "rich"}),
        (
            "early tune early.model --no-balanced --out m",
            {"pandas", "torch", "sklearn", "scipy.special"},
        ),
        ("inspect early.model", {"pandas", "numba", "scipy"}),
        ("early predict early.model new-vitals.csv --out -", {"torch", "sklearn", "matplotlib"}),
    ],
)
def test_start_up_imports_nothing_heavy(line, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "contime.cli", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {entry.rpartition("|")[2].strip() for entry in log.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_a_decision_is_written_while_the_input_is_still_open():
    command = [sys.executable, "-m", "contime.cli", "early", "stream", "early.model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for hour in range(25):
            line = {"id": "a", "time": hour, "variable": "heart_rate", "value": 80}
            process.stdin.write(json.dumps(line).encode() + b"\n")
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 120)[0]
        assert json.loads(process.stdout.readline())["stopped"]
    assert process.returncode == 0
