"""The tutorial's commands and the library page's code run as they are written."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from contime.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run(line):
    """One `contime … [< in > out]` line, without the seconds that a new process would cost."""
    command, _, redirects = line.partition(" < ")
    source, _, sink = redirects.partition(" > ")
    lines = Path(source).read_bytes() if source else None
    result = CliRunner().invoke(app, shlex.split(command)[1:], lines, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    if sink:
        Path(sink).write_text(result.stdout)
    return result.stdout


def test_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))
    printed = [run(line) for line in blocks("tutorial.md", "sh").splitlines()]
    exec(blocks("tutorial.md", "python"), {})

    assert len(printed) == 16
    halt, auroc = re.search(r"lookahead +(\S+) \(.*?\) +(\S+)", printed[0]).groups()
    assert abs(float(halt) - 0.5) <= 0.05
    assert float(auroc) > 0.8
    assert "preset halting" in printed[0]
    assert "Caution" not in printed[0]
    assert Path("tradeoff.png").read_bytes().startswith(b"\x89PNG")

    assert json.loads(Path("scores.json").read_text())["by"]["A"]["auroc"]["value"] > 0.8
    assert "sensitivity 0.95" in printed[2]
    assert "heart_rate" in printed[3]
    assert "512" in Path("why.html").read_text(encoding="utf-8")

    decisions = pd.read_csv("decisions.csv", dtype={"id": str})
    assert ",".join(decisions) == "id,label,halt_time,stopped,p_deteriorates,p_stable"
    streamed = pd.DataFrame(map(json.loads, Path("decisions.jsonl").read_text().splitlines()))
    pd.testing.assert_frame_equal(streamed.sort_values("id", ignore_index=True), decisions)

    risks = pd.read_csv("risks.csv")
    assert ",".join(risks) == "id,time,risk,alarm" and 0 < risks["alarm"].mean() < 0.2
    assert "time since admission" in Path("ward.html").read_text(encoding="utf-8")

    triage = pd.read_csv("triage.csv", index_col="id")
    assert list(triage) == ["label", "p_admit", "p_home"]
    assert triage.loc["n601", "label"] == "home"  # an itchy rash, comfortable, walking
    assert "n608" in Path("triage.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    broken = []
    for link in re.findall(r"\]\(<?(?!https?:)([^)>]+)>?\)", text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_library_page(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))
    names = {}
    exec(blocks("library.md", "python"), names)
    assert names["later"].auroc > 0.8
    assert names["pipeline"].score(names["notes"]["text"], names["notes"]["label"]) > 0.8
    assert names["images"].score(names["digits"].images, names["digits"].target) > 0.7
