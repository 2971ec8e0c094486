"""The leaderboard, a study's own metrics, and ranks over data sets."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from contime.errors import InputError
from contime.study import theme
from contime.study.analysis import curves
from contime.study.analysis.leaderboard import leaderboard
from contime.study.analysis.metrics import observed
from contime.study.analysis.ranks import Ranking, rankings
from contime.study.analysis.results import Results, by_model, validation_scores
from contime.study.analysis.tables import read_table, write_table
from contime.study.report import leaderboard as files

CONFIG = {"bootstrap": 50, "seed": 0, "data": {}, "metrics": []}
CONFIG["leaderboard"] = {"reference": "preset", "prices": [0.02, 0.5]}
AWKWARD = r"[a_b] & 100% #1 $x^2$ {\input{nowhere}} ~ <|> é λ 字"


def rows(method, *points):
    """A model for each point (halting time, accuracy)."""
    ids = np.arange(200)
    tables = []
    for knob, (halt, accuracy) in enumerate(points):
        said = np.where(ids < 200 * accuracy, ids % 2, 1 - ids % 2)
        names = {"dataset": "uniform", "method": method, "variant": "main", "knob": knob}
        units = {"split": 0, "id": ids, "group": ids, "label": ids % 2, "halt_time": halt}
        tables.append(pd.DataFrame(names | units | {"p_0": 1.0 - said, "p_1": said * 1.0}))
    return pd.concat(tables)


class Sized(list):
    facts = {}  # noqa: RUF012


def board(tested, validated=None, series=1000, **config):
    results = Results(
        CONFIG | config,
        by_model(tested),
        validation=validation_scores(validated or tested, config.get("metrics", ())),
    )
    results.once(("uniform", "dataset"), lambda: Sized(range(series)))
    return pd.DataFrame(leaderboard(results)).set_index(["method", "metric"])


PRESET = rows("preset", (0, 0.5), (1, 0.9))


def test_scores_and_leads_have_known_answers_and_a_better_method_has_a_positive_lead():
    found = board([PRESET, rows("mine", (0, 0.5), (0.5, 1.0), (1, 1.0))])
    values = {"area": 0.875, "cost@0.02": 0.01, "cost@0.5": 0.25, "harmonic_mean": 2 / 3}
    leads = {"area": 0.175, "cost@0.02": 0.11, "cost@0.5": 0.25, "harmonic_mean": 0}
    assert found.loc["mine", "value"].to_dict() == pytest.approx(values)
    assert found.loc["mine", "lead"].to_dict() == pytest.approx(leads)
    assert 0 < found.loc[("mine", "area"), "lead_low"] < 0.175 < found["lead_high"].max()
    assert not found.loc["preset", ["lead", "lead_low", "lead_high"]].any(axis=None)


def test_without_the_reference_there_are_values_and_no_leads():
    found = board([rows("mine", (0, 0.5), (1, 1.0))])
    assert found.loc[("mine", "area"), "value"] == 0.75 and found["lead"].isna().all()


def test_points_are_chosen_on_validation_data_unless_there_is_too_little():
    tested = [rows("mine", (0, 0.9), (0.4, 0.6), (1, 0.7))]
    validated = [rows("mine", (0, 0.5), (0.4, 0.5), (1, 1.0))]
    enough = 200 + curves.FEWEST_TO_CHOOSE
    for series, cost, area in (enough, 0.32, 0.8), (enough - 1, 0.408, 0.69):
        found = board(tested, validated, series).loc["mine", "value"]
        assert (found["cost@0.02"], found["area"]) == pytest.approx((cost, area))


def study_with(tmp_path, monkeypatch, name, source):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Snakefile").touch()
    (tmp_path / "metrics").mkdir()
    (tmp_path / "metrics" / name).write_text(source)


def test_an_added_metric_is_scored_and_chooses_its_own_point(tmp_path, monkeypatch):
    source = "GREATER_IS_BETTER = False\ndef score(y, p, halt): return (p.argmax(1) != y).mean()\n"
    study_with(tmp_path, monkeypatch, "my_error.py", source)
    assert observed(rows("mine", (1, 0.8)), ["my-error"])["my-error"] == pytest.approx(0.2)
    assert "my-error" not in observed(PRESET.drop(columns="halt_time"), ["my-error"])
    found = board([PRESET, rows("mine", (0, 0.5), (1, 0.8))], metrics=["my-error"])
    row = found.loc[("mine", "my-error")]
    assert (row["value"], row["lead"]) == pytest.approx((0.2, -0.1))
    assert row["low"] < 0.2 < row["high"] and row["lead_high"] < 0


@pytest.mark.parametrize(
    ("name", "source", "cause"),
    [
        ("mine", "", "metrics/mine.py: needs a function"),
        ("mine", "def score(y, p, halt): return halt", "must return one number"),
        ("mine", "def score(y, p, halt): pass", "must return one number"),
        ("accuracy", "def score(y, p, halt): return 1", "a built-in metric has that name"),
    ],
)
def test_a_faulty_metric_is_refused_with_its_file(tmp_path, monkeypatch, name, source, cause):
    study_with(tmp_path, monkeypatch, f"{name}.py", source)
    with pytest.raises(InputError, match=cause):
        observed(PRESET, [name])


def leads(**by_method):
    return pd.DataFrame(
        {"dataset": dataset, "method": method, "variant": "main", "metric": "area", "lead": lead}
        for method, values in by_method.items()
        for dataset, lead in zip(("uniform", "early", "late", "bimodal"), values, strict=False)
    ).assign(normalised=False)


def test_ranks_share_ties_and_skip_what_few_data_sets_have():
    (found,) = rankings(leads(preset=[0, 0, 0, 0], a=[1, 1, 0, 1], b=[-1, 2, -1], rare=[9]))
    assert found.datasets == 3
    assert found.ranks.droplevel(1).to_dict() == pytest.approx(
        {"a": 1.5, "preset": 13 / 6, "b": 7 / 3}
    )


def test_normalised_sets_are_ranked_apart():
    table = leads(preset=[0, 0, 0, 0], a=[1, 1, -1, -1])
    raw, normalised = rankings(table.assign(normalised=table["dataset"].isin(["late", "bimodal"])))
    assert (raw.ranks["a", "main"], normalised.ranks["a", "main"]) == (1, 2)
    assert "normalised" in normalised.title and raw.datasets == 2


def test_the_critical_difference_is_demsars():
    """His example: four methods on 14 data sets, with q = 2.569."""
    ranking = Ranking("area", pd.Series([1.9, 2.0, 2.9, 3.2]), 14)
    assert ranking.critical_difference == pytest.approx(1.25, abs=0.005)
    assert ranking.ties() == [(0, 2), (1, 3)]


@pytest.fixture
def written(tmp_path):
    table = leads(preset=[0, 0], **{AWKWARD: [0.1, -0.1]})
    table = table.assign(value=0.5, low=0.4, high=0.6, lead_low=-0.2, lead_high=0.2)
    metrics = ["area", "cost@0.1", "cost@0.5", "harmonic_mean", AWKWARD]
    table = pd.concat(table.assign(metric=metric) for metric in metrics)
    write_table(tmp_path / "figure-data" / "early-leaderboard.csv", table)
    files.write(tmp_path, CONFIG)
    return tmp_path


def test_the_files_have_the_promised_columns_and_names_stay_text(written):
    names = "dataset method variant metric value low high lead lead_low lead_high"
    assert list(read_table(written / "leaderboard.csv")) == names.split()
    assert r"\<\|\>" in (written / "leaderboard.md").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_alone_and_inside_a_paper(written):
    paper = (
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}\input{leaderboard}"
    )
    (written / "paper.tex").write_text(paper + r"\typeout{after the tables}\end{document}")
    for name in "leaderboard.tex", "paper.tex":
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(command, cwd=written, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout[-800:]
    assert b"after the tables" in done.stdout


def test_every_method_has_a_colour_and_a_marker_of_its_own():
    methods = ["stop-and-hop", "earliest", "e-gru", "preset", "lookahead", *"abcdefghijkl"]
    styles = [theme.style(method, methods) for method in methods]
    assert all(len({style[key] for style in styles}) == len(methods) for key in ("color", "marker"))
