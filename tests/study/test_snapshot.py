"""The committed snapshot is a short paper that the README and the methods' pages quote."""

import re
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from contime.study.analysis.verdicts import NOT_RUN
from contime.study.report import quotes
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
    assert snapshot.provenance["protocol"] == "paper" and len(snapshot.claims) == 31
    assert NOT_RUN not in set(snapshot.claims["verdict"])
    assert compare(snapshot, snapshot).agrees


def test_the_first_release_is_compared_under_the_names_that_its_metrics_have_today():
    old, new = ResultsFolder(SNAPSHOT), ResultsFolder(SNAPSHOT)
    rows = [("walking", "auroc"), ("mnist", "f1"), ("mnist", "auroc_hard"), ("uniform", "f1")]
    old.metrics = pd.DataFrame(rows, columns=["dataset", "metric"]).assign(
        method="m", variant="main", knob=0.0, split=0, value=0.5
    )
    renamed = old.metrics.assign(
        dataset=["walking-cut", "mnist", "mnist", "uniform"],
        metric=["auroc", "f1_tuned", "auroc_hard", "f1"],
    )
    new.metrics = pd.concat([renamed, old.metrics.head(2).assign(value=0.9)])
    found = compare(new, old)
    assert found.agrees and found.compared == 4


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
