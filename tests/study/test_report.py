"""Figures, pages, the snapshot and the comparison, on a small made-up folder of results."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from contime.errors import InputError
from contime.study.early.chapter import activity, reproduction
from contime.study.early.claims.register import CLAIMS
from contime.study.report import assembly, quotes, summary
from contime.study.report.__main__ import app
from contime.study.report.comparison import compare
from contime.study.report.drawing import draw
from contime.study.report.markup import escape
from contime.study.report.notebooks import NOTEBOOKS, run_notebook
from contime.study.report.page import Page
from contime.study.report.publishing import publish
from contime.study.report.redaction import copy_public
from contime.study.report.results import Results
from contime.study.tables import read_table, write_analysis, write_table
from contime.study.verdicts import FAILS, HOLDS, NOT_RUN, Claim, Interval, claims_table

REPORTS = Path(__file__).parents[2] / "reports"
SECRET = "ward-seven"
AWKWARD = "<script>x()</script> | *a* [b](c) ![d](e) &amp; `f`"


def make(folder, auroc=0.8, verdict=HOLDS, protocol="paper"):
    rows = [
        {"dataset": name, "method": "preset", "variant": "main", "knob": knob, "metric": "auroc"}
        for name in ("physionet", SECRET)
        for knob in (0.5, 1.0)
    ]
    points = pd.DataFrame(rows).assign(value=auroc)
    metrics = points.assign(split=0, mean_low=auroc - 0.02, mean_high=auroc + 0.02)
    curves = points.assign(halt_time=points["knob"], low=auroc - 0.02, high=auroc + 0.02)
    claims = [claim.not_run("Absent.") for claim, _ in CLAIMS]
    claims[0] = claims[0].decided(verdict, Interval(0.02, 0.01, 0.03), evidence=AWKWARD)
    check = Claim("N7", "A check", "nothing", ours_check=True, datasets=(SECRET,))
    claims.append(check.decided(FAILS, Interval(0.777), evidence=f"On {SECRET}.", data=SECRET))
    findings = pd.DataFrame(
        [{"rank": 1, "headline": "It works", "text": "Quite well.", "figure": "early-real"}]
    )
    tables = {"early-curves": curves, "early-findings": findings}
    write_analysis(folder, metrics, claims_table(claims), tables)
    own = {SECRET: {"observations": "/private/o.csv", "labels": "/private/l.csv"}}
    job = {"rule": "sweep", "half": "early", "seconds": 1, "cpu_seconds": 1, "peak_mb": 1}
    provenance = {
        "protocol": protocol,
        "config": {"splits": 1, "bootstrap": 10, "seed": 0, "data": {"mimic": None, "own": own}},
        "commit": "0" * 40,
        "dirty": False,
        "data": {"physionet": "a", SECRET: "b"},
        "missing": {
            "walking": "No mirror: set CONTIME_DATA.",
            "running": "No mirror: set CONTIME_DATA.",
        },
        "versions": {},
        "hardware": {"cpu": "any", "cores": 2, "memory_gb": 8},
        "wall_seconds": 1,
        "cpu_seconds": 1,
        "jobs": [job | {"key": f"sweep/{name}/preset"} for name in ("physionet", SECRET)],
    }
    (folder / "provenance.json").write_text(json.dumps(provenance))
    return folder


def written(results, *sections):
    blocks = []
    for section in sections:
        section(Page(results, blocks.append))
    return blocks


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.text("ab1 \n\\`*_<>|~$#[]():!&;-+=", min_size=1).filter(str.strip))
def test_escaped_text_reads_back_as_itself_in_a_table(text):
    tokens = MarkdownIt("commonmark").enable("table").parse(f"| {escape(text)} |\n| --- |")
    (cell,) = (token for token in tokens if token.type == "inline")
    assert {child.type for child in cell.children} == {"text"}
    assert "".join(child.content for child in cell.children) == " ".join(text.split())


def test_text_in_a_table_survives_a_spreadsheet_and_a_round_trip(tmp_path):
    words = ["=1+1", "@x", "-a", "'=b", "null", "NA", "007"]
    write_table(tmp_path / "t.csv", pd.DataFrame({"word": words, "value": -1.5}))
    assert not re.search(r"^[=@+-]", (tmp_path / "t.csv").read_text(), re.MULTILINE)
    assert read_table(tmp_path / "t.csv").to_dict("list") == {"word": words, "value": [-1.5] * 7}


def test_text_stays_text_in_both_reports(tmp_path):
    def awkward(page):
        page.heading(AWKWARD)
        page.table("t", pd.DataFrame({AWKWARD: [AWKWARD]}), escape(AWKWARD))
        page.highlighted("A note", [(AWKWARD, 1.0), (AWKWARD, 0.0)])
        page.claims("S1")

    blocks = written(make(tmp_path), awkward)
    markdown = MarkdownIt("commonmark").enable("table").render(assembly.as_markdown(blocks, "."))
    for html in (assembly.as_html(blocks, tmp_path), markdown):
        assert not re.search(r'<script|<img|<em>|<code>|href="c"', html)
        assert html.count("&lt;script&gt;x()&lt;/script&gt; | *a* [b](c)") >= 7


def test_the_first_screen_names_the_protocol_the_gaps_and_each_verdicts_figure(tmp_path):
    opening = summary.protocol, summary.not_run, summary.main_findings, summary.verdicts
    chapter = (
        reproduction.real_data,
        reproduction.activity_claims,
        reproduction.hyperparameters,
        reproduction.synthetic_data,
    )
    text = assembly.as_markdown(written(make(tmp_path, protocol="quick"), *opening, *chapter), ".")
    assert "quick protocol" in text and "**It works.** Quite well." in text
    assert "**Not run: walking and running.** No mirror" in text
    assert text.index("[holds](#early-real)") < text.index("† Our checks") < text.index("[N7]")
    targets = set(re.findall(r"\]\(#([\w-]+)\)", text)) - {"claim-n7"}
    assert targets <= set(re.findall(r'<a id="([\w-]+)">', text))


@pytest.mark.parametrize(("moving", "warned"), [(0.08, False), (0.01, True)])
def test_a_test_set_that_reverses_its_training_set_is_pointed_out(tmp_path, moving, warned):
    curves = Results(make(tmp_path)).table("early-curves").assign(dataset="running")
    sides = pd.DataFrame({"part": ["train", "test"], "event_movement": [0.07, moving]})
    sides = sides.assign(dataset="running", windows=9, episodes=1, other_movement=0.04)
    for name, table in {"early-curves": curves, "early-sides": sides}.items():
        write_table(tmp_path / "figure-data" / f"{name}.csv", table)
    text = assembly.as_markdown(written(tmp_path, activity.sides), ".")
    assert "| Running (stand-in) | 9 / 9 | 1 / 1 |" in text and ("reverses" in text) == warned


def test_one_figure_is_drawn_alike_every_time(tmp_path):
    paths = draw(make(tmp_path), ["early-real"])
    first = [path.read_bytes() for path in paths]
    assert first[0].startswith(b"\x89PNG") and first[1].startswith(b"%PDF")
    assert [path.read_bytes() for path in draw(tmp_path, ["early-real"])] == first
    for name, cause in {"early-sigma": "no data for", "nothing": "choose from"}.items():
        with pytest.raises(InputError, match=cause):
            draw(tmp_path, [name])


def test_publishing_leaves_out_private_data_and_replaces_the_snapshot(tmp_path):
    notebooks, snapshot = tmp_path / "notebooks", make(tmp_path / "a snapshot")
    notebooks.mkdir()
    for name in NOTEBOOKS:
        ours = "summary" if name == "neural_ode" else name  # the made-up run has no N claims
        shutil.copy(REPORTS / "notebooks" / f"{ours}.py", notebooks / f"{name}.py")
    (snapshot / "figure-data" / "stale.csv").write_text("a\n")
    assert publish(make(tmp_path / "run"), snapshot, notebooks) == {SECRET}
    files = [path for path in snapshot.rglob("*") if path.is_file()]
    for path in files:
        assert not re.search(f"{SECRET}|/private/".encode(), path.read_bytes()), path
    assert not {"stale.csv", "own-series.png"} & {path.name for path in files}
    withheld = Results(snapshot).claims.loc["N7"]
    assert withheld["verdict"] == NOT_RUN and pd.isna(withheld["ours"])
    images = re.findall(r"!\[[\w-]+\]\((figures/.+?)\)", (snapshot / "README.md").read_text())
    assert len(set(images)) == 2 and all((snapshot / image).is_file() for image in images)


def test_allowed_private_data_is_published_without_its_paths(tmp_path):
    copy_public(Results(make(tmp_path / "run")), set(), tmp_path / "out")
    copy = Results(tmp_path / "out")
    assert SECRET in set(copy.metrics["dataset"]) and copy.describe(SECRET).own
    assert "/private/" not in json.dumps(copy.provenance)


def test_publishing_never_replaces_a_folder_of_other_things(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "README.md").write_text("mine")
    with pytest.raises(InputError, match="no part of a snapshot"):
        publish(make(tmp_path / "run"), tmp_path / "docs", tmp_path)
    assert (tmp_path / "docs" / "README.md").read_text() == "mine"


def test_a_quick_run_does_not_replace_the_committed_snapshot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = CliRunner().invoke(app, ["publish", str(make(tmp_path / "run", protocol="quick"))])
    assert "quick run may not replace" in str(outcome.exception)


def test_a_notebook_that_ignores_its_parameter_is_refused(tmp_path):
    (tmp_path / "n.py").write_text("# %%\nresults = 'elsewhere'\n")
    with pytest.raises(InputError, match="no cell tagged"):
        run_notebook(tmp_path / "n.py", make(tmp_path))


@pytest.mark.parametrize(
    ("fresh", "metrics", "claims"),
    [({"auroc": 0.81}, 0, []), ({"auroc": 0.83}, 4, []), ({"verdict": FAILS}, 0, ["S1"])],
)
def test_comparison_lists_what_left_its_interval(tmp_path, fresh, metrics, claims):
    old, new = make(tmp_path / "old"), make(tmp_path / "new", **fresh)
    found = compare(Results(new), Results(old))
    assert (len(found.metrics), list(found.claims["id"])) == (metrics, claims)
    outcome = CliRunner().invoke(app, ["compare", str(new), "--snapshot", str(old)])
    assert outcome.exit_code == bool(metrics or claims) and f"{metrics} of 4" in outcome.output


def test_a_run_that_lacks_metrics_does_not_agree(tmp_path):
    old, new = make(tmp_path / "old"), make(tmp_path / "new")
    write_table(new / "metrics.csv", read_table(new / "metrics.csv").head(0))
    assert not compare(Results(new), Results(old)).agrees


def documents(root):
    for name, document in quotes.DOCUMENTS.items():
        (root / document).parent.mkdir(parents=True, exist_ok=True)
        (root / document).write_text(
            f"Before\n{quotes.START.format(name)}\nold\n{quotes.END}\nAfter\n"
        )


def test_the_readme_and_the_pages_follow_the_snapshot(tmp_path):
    documents(tmp_path)
    snapshot, readme = make(tmp_path / "published"), tmp_path / "README.md"
    assert len(quotes.refresh(tmp_path, snapshot)) == 9
    for text in ((tmp_path / name).read_text() for name in quotes.DOCUMENTS.values()):
        assert text.startswith("Before\n") and text.endswith("\nAfter\n") and "\nold\n" not in text
    assert "| Stop&Hop | S1 | – |" in readme.read_text()
    preset = (tmp_path / "docs/methods/preset.md").read_text()
    assert "0.800 [0.780, 0.820] at 1.00" in preset and "../../published/README.md" in preset
    assert SECRET not in preset and not quotes.outdated(tmp_path, snapshot)
    assert readme in quotes.outdated(tmp_path, make(snapshot, verdict=FAILS))


def test_a_page_without_its_block_stops_publishing_before_it_starts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    documents(tmp_path)
    (tmp_path / "docs/methods/e-gru.md").write_text("No block.")
    outcome = CliRunner().invoke(app, ["publish", str(make(tmp_path / "run"))])
    assert "e-gru.md: needs the lines" in str(outcome.exception)
    assert not (tmp_path / "reports").exists()
