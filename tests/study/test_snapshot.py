"""The committed snapshot is a short paper that the README and the methods' pages quote."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from contime.errors import InputError
from contime.study.analysis.tables import FORMAT, read_table, write_table
from contime.study.analysis.verdicts import NOT_RUN
from contime.study.papers.analysis import CLAIMS
from contime.study.report import drawing, quotes
from contime.study.report.__main__ import app
from contime.study.report.comparison import compare
from contime.study.report.results_folder import ResultsFolder

ROOT = Path(__file__).parents[2]
SNAPSHOT = ROOT / "reports" / "published"

pytestmark = pytest.mark.skipif(not SNAPSHOT.exists(), reason="nothing has been published")


def read(name):
    return (SNAPSHOT / name).read_text(encoding="utf-8")


def test_every_quoted_figure_matches_the_snapshot():
    assert not list(quotes.outdated(ROOT, SNAPSHOT)), "run python -m contime.study.report quote"


def test_the_snapshot_is_a_full_run_that_decides_every_claim():
    snapshot = ResultsFolder(SNAPSHOT)
    assert snapshot.provenance["protocol"] == "paper"
    if snapshot.format == FORMAT:  # an earlier release had other claims
        assert set(snapshot.claims.index) == {
            claim.id for half in CLAIMS.values() for claim in half
        }
    assert NOT_RUN not in set(snapshot.claims["verdict"])
    assert compare(snapshot, snapshot).agrees


def written(folder, version, rows, **columns):
    """A folder with the columns that its format had."""
    metrics = pd.DataFrame(rows, columns=["dataset", "metric", "value"])
    write_table(
        folder / "metrics.csv",
        metrics.assign(method="m", variant="main", knob=0, split=0, **columns),
    )
    names = [
        "id",
        "claim",
        "paper",
        "ours",
        "low",
        "high",
        "verdict",
        "data",
        "measure",
        "test",
        "evidence",
        "figure",
        "datasets",
    ]
    claim = dict.fromkeys(names + ["original_verdict", "amendment"] * (version == 2), "a")
    write_table(folder / "claims.csv", pd.DataFrame([claim | {"ours": 1, "low": 0, "high": 2}]))
    provenance = {"protocol": "paper", "config": {}} | ({"format": version} if version > 2 else {})
    (folder / "provenance.json").write_text(json.dumps(provenance))
    return folder


@pytest.mark.parametrize(
    ("version", "walking", "f1"), [(1, "walking", "f1"), (2, "walking-cut", "f1_tuned")]
)
def test_earlier_formats_are_compared_under_todays_names(tmp_path, version, walking, f1):
    same = [("mnist", "auroc_hard", 0.5), ("uniform", "f1", 0.5)]
    old = written(tmp_path / "old", version, [(walking, "auroc", 0.5), ("mnist", f1, 0.5), *same])
    rows = [
        ("walking-cut", "auroc", 0.4),
        ("walking-cut", "auroc", 0.6),
        ("mnist", "f1_tuned", 0.5),
    ]
    rows += [*same, ("walking", "auroc", 0.9), ("mnist", "f1", 0.9)]
    new = written(tmp_path / "new", 3, rows, seed=[0, 1, 0, 0, 0, 0, 0])
    found = compare(ResultsFolder(new), ResultsFolder(old))
    assert ResultsFolder(old).format == version and found.agrees and found.compared == 4


def test_results_of_a_later_release_are_refused(tmp_path):
    with pytest.raises(InputError, match="later release"):
        ResultsFolder(written(tmp_path, FORMAT + 1, []))


def test_an_earlier_release_keeps_the_figures_that_need_a_new_run(tmp_path):
    (kept := tmp_path / "figures" / "early-bimodal.png").parent.mkdir()
    kept.write_bytes(b"as published")
    written(tmp_path, 2, [])
    write_table(
        tmp_path / "claims.csv", read_table(tmp_path / "claims.csv").assign(verdict=NOT_RUN)
    )
    assert "early-bimodal" in CliRunner().invoke(app, ["draw", "--results", str(tmp_path)]).output
    assert "needs a new run" in str(CliRunner().invoke(app, ["build", str(tmp_path)]).exception)
    assert kept.read_bytes() == b"as published"
    with pytest.raises(InputError, match="needs a new run"):
        drawing.draw(tmp_path, ["early-bimodal"])


def test_the_snapshot_redraws_and_becomes_html_with_no_other_file(tmp_path):
    copy = shutil.copytree(SNAPSHOT, tmp_path / "copy")
    assert len(drawing.draw(copy, ["early-real"], tmp_path / "out")) == 3
    page = Path(CliRunner().invoke(app, ["build", str(copy)]).output.strip()).read_text("utf-8")
    assert 'src="data:image/png' in page and "supplement.html#claim-s1" in page


def test_the_paper_is_short():
    html = MarkdownIt("commonmark").enable("table").render(read("README.md"))
    assert len(re.sub(r"<[^>]+>", " ", html).split()) <= 4500 and html.count("<img") <= 12


def test_each_claim_is_tested_once_and_every_link_leads_somewhere():
    texts = {name: read(name) for name in ("README.md", "supplement.md")}
    for claim in ResultsFolder(SNAPSHOT).claims.index:
        assert "".join(texts.values()).count(f'id="claim-{claim.lower()}"') == 1
    for name, text in texts.items():
        for file, anchor in re.findall(r"\]\(([\w.]*)#([\w-]+)\)", text):
            titles = re.findall(r"^#+ (.+)", target := texts[file or name], re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert f'id="{anchor}"' in target or anchor in slugs, anchor
        for image in re.findall(r'src(?:set)?="(.+?)"', text):
            assert (SNAPSHOT / image).is_file()
