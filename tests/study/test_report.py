"""Figures, notebooks, the snapshot and the comparison, on a small made-up folder of results."""

import json
import re
import shutil
import sys
from pathlib import Path

import nbformat
import pandas as pd
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from contime.errors import InputError
from contime.study import theme
from contime.study.analysis.tables import read_table, write_table
from contime.study.analysis.verdicts import FAILS, HOLDS, NOT_RUN
from contime.study.papers.stop_and_hop.figures import tradeoff
from contime.study.report import frames, pages, quotes
from contime.study.report.__main__ import app
from contime.study.report.comparison import compare
from contime.study.report.drawing import draw, draw_targets
from contime.study.report.markdown import escape
from contime.study.report.notebooks import run_notebook
from contime.study.report.page import Page
from contime.study.report.prose import filled
from contime.study.report.publishing import build, copy_public, publish
from contime.study.report.registry import figure_files
from contime.study.report.results_folder import ResultsFolder

NOTEBOOKS = Path(__file__).parents[2] / "reports" / "notebooks"
SECRET = "ward-seven"
AWKWARD = "<script>x()</script> | *a* [b](c) ![d](e) &amp; `f` {{ 7 * 7 }}"
PARAMETERS = '# %% tags=["parameters"]\nresults = "nowhere"\n'


def make(folder, auroc=0.8, verdict=HOLDS, protocol="paper"):
    rows = [
        {"dataset": name, "method": "preset", "variant": "main", "knob": knob, "metric": "auroc"}
        for name in ("physionet", SECRET)
        for knob in (0.5, 1.0)
    ]
    points = pd.DataFrame(rows).assign(value=auroc)
    metrics = points.assign(split=0, seed=0, mean_low=auroc - 0.02, mean_high=auroc + 0.02)
    curves = points.assign(halt_time=points["knob"], low=auroc - 0.02, high=auroc + 0.02)
    curves = curves.assign(encoder="gru-d")
    shared = {"paper": "", "data": "", "test": "", "figure": "early-real", "ours_check": False}
    shared |= {"ours": 0.02, "low": 0.01, "high": 0.03, "measure": "lead", "variant": "main"}
    shared |= {"stand_in": True, "level": 0.975}
    claims = [
        {"id": "S1", "claim": "Best (Fig. 4)", "verdict": verdict}
        | {"evidence": AWKWARD, "datasets": "physionet walking"},
        {"id": "N7", "claim": "A check", "verdict": FAILS}
        | {"evidence": f"On {SECRET}.", "datasets": SECRET},
    ]
    write_table(folder / "metrics.csv", metrics)
    write_table(folder / "claims.csv", pd.DataFrame(shared | claim for claim in claims))
    write_table(folder / "figure-data" / "early-curves.csv", curves)
    part = {"variant": "", "value": 0.02, "low": 0.01, "high": 0.03, "level": 0.95}
    part |= {"needs": "above 0", "verdict": HOLDS}
    parts = [part | {"id": "S1", "measure": "lead"}, part | {"id": "N7", "measure": SECRET}]
    write_table(folder / "figure-data" / "early-evidence.csv", pd.DataFrame(parts))
    leads = points.iloc[::2].assign(
        metric="area", low=0.7, high=0.9, lead=0, lead_low=0, lead_high=0
    )
    write_table(folder / "figure-data" / "early-leaderboard.csv", leads.assign(normalised=False))
    own = {SECRET: {"observations": "/private/o.csv", "labels": "/private/l.csv"}}
    job = {"rule": "sweep", "seconds": 1, "cpu_seconds": 1, "peak_mb": 1}
    provenance = {
        "format": 3,
        "protocol": protocol,
        "config": {"splits": 1, "bootstrap": 10, "seed": 0, "data": {"mimic": None, "own": own}}
        | {"leaderboard": {"reference": "preset"}},
        "commit": "0" * 40,
        "dirty": False,
        "data": {"physionet": "a", SECRET: "b"},
        "missing": dict.fromkeys(["walking", "running"], "No mirror: set CONTIME_DATA."),
        "versions": {},
        "hardware": {"cpu": "any", "cores": 2},
        "jobs": [job | {"key": f"sweep/{name}/preset"} for name in ("physionet", SECRET)],
    }
    (folder / "provenance.json").write_text(json.dumps(provenance))
    return folder


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.text("ab1 \n\\`*_<>|~$#[]():!&;-+=", min_size=1).filter(str.strip))
def test_escaped_text_reads_back_as_itself_in_a_table(text):
    tokens = MarkdownIt("commonmark").enable("table").parse(f"| {escape(text)} |\n| --- |")
    (cell,) = (token for token in tokens if token.type == "inline")
    assert {child.type for child in cell.children} == {"text"}
    assert "".join(child.content for child in cell.children) == " ".join(text.split())


def test_prose_computes_its_numbers_and_leaves_formulas_alone():
    assert filled("$x^{{2}}$ {#a} is {{ x ** 2 }}", {"x": 3}) == "$x^{{2}}$ {#a} is 9"


def test_text_in_a_table_survives_a_spreadsheet_and_a_round_trip(tmp_path):
    words = ["=1+1", "@x", "-a", "'=b", "null", "NA", "007"]
    write_table(tmp_path / "t.csv", pd.DataFrame({"word": words, "value": -1.5}))
    assert not re.search(r"^[=@+-]", (tmp_path / "t.csv").read_text(), re.MULTILINE)
    assert read_table(tmp_path / "t.csv").to_dict("list") == {"word": words, "value": [-1.5] * 7}


def test_a_bound_just_below_zero_keeps_its_sign():
    lead = pd.Series({"value": 0.0035, "low": -0.00049, "high": 0.0073})
    assert frames.interval(lead, signed=True) == "+0.0035 [−0.0005, +0.0073]"


@pytest.mark.parametrize(
    ("lead", "words"),
    [
        ((0.02, 0.01, 0.03), "leads B by 0.020 [0.010, 0.030]"),
        ((-0.02, -0.04, -0.01), "trails B by 0.020 [0.010, 0.040]"),
        ((0.01, -0.01, 0.03), "is not shown to differ from B (a lead of +0.010 [−0.010, +0.030])"),
    ],
)
def test_a_numbers_sign_agrees_with_its_sentence(lead, words):
    assert frames.compared(pd.Series(lead, ["value", "low", "high"]), "B") == words


@pytest.mark.parametrize(("level", "told"), [(0.95, ""), (0.975, " at 97.5%")])
def test_a_claims_value_names_an_unusual_level(level, told):
    row = pd.Series({"ours": 0.02, "low": 0.01, "high": 0.03, "level": level})
    assert frames.claim_value(row) == f"+0.020 [+0.010, +0.030]{told}"


def test_a_verdict_links_to_its_test_and_its_figure(tmp_path):
    (row,) = Page(make(tmp_path)).verdicts(checks=False).head(1).to_numpy().tolist()
    assert row == ["[S1](#claim-s1)", "[Best](#early-real)‡", "**holds**"]


ADDED = f"""{PARAMETERS}
# %%
import sys, warnings
import matplotlib.pyplot as plt, pandas as pd
from contime.study.report.page import Page
page, text = Page(results), {AWKWARD!r}

# %% [markdown]
# ## My own section
# Computed: {{{{ page.results.claims | length }}}} claims in {{{{ sys.executable }}}}.
# {{{{ text }}}}

# %%
print(text)
warnings.warn("from this machine")
page.claims(["S1"])

# %%
pd.DataFrame({{text: [text]}})

# %%
plt.plot([1, 2]);
"""


def test_whatever_a_researcher_adds_is_in_the_report_and_text_stays_text(tmp_path, monkeypatch):
    other = tmp_path / "jupyter" / "kernels" / "python3"
    other.mkdir(parents=True)
    (other / "kernel.json").write_text('{"argv": ["false"], "display_name": "", "language": ""}')
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("MPLBACKEND", "Agg")
    (source := tmp_path / "paper.py").write_text(ADDED, encoding="utf-8")
    kept = nbformat.read(run_notebook(source, run := make(tmp_path / "run")), as_version=4)
    assert any(c.cell_type == "markdown" and "Computed: 2" in c.source for c in kept.cells)
    page = pages.render(run, ["paper"]).read_text(encoding="utf-8")
    markdown = (run / "report" / "README.md").read_text(encoding="utf-8")
    for html in page, MarkdownIt("commonmark").enable("table").render(markdown):
        assert f"Computed: 2 claims in {sys.executable}" in html and "this machine" not in html
        assert not re.search(r'<script|<em>|<code>|href="c"|src="e"', html)
        assert html.count("&lt;script&gt;x()&lt;/script&gt; | *a* [b](c)") >= 4
        assert "{{ 7 * 7 }}" in html and "<th>&lt;script" in html
    assert '<h2 id="my-own-section">' in page and page.count('src="data:image/png') == 1
    assert (run / "report" / re.findall(r"\((plots/.+?)\)", markdown)[0]).is_file()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("# %%\nresults = 'elsewhere'\n", "no cell tagged"),
        (PARAMETERS + "\n# %% [markdown]\n# {{ mistyped }}\n", "'mistyped' is undefined"),
    ],
)
def test_a_faulty_notebook_is_refused_with_its_cause(tmp_path, source, cause):
    (tmp_path / "n.py").write_text(source)
    with pytest.raises(InputError, match=f"n.py: .*{cause}"):
        run_notebook(tmp_path / "n.py", make(tmp_path))


def test_one_figure_is_drawn_alike_every_time(tmp_path):
    first = [path.read_bytes() for path in draw(make(tmp_path), ["early-real"])]
    assert (
        first[0].startswith(b"\x89PNG")
        and b"/CIDFontType2" in first[1]
        and b"/Type3" not in first[1]
    )
    assert [path.read_bytes() for path in draw(tmp_path, ["early-real"])] == first
    for name, cause in {"early-sigma": "no data for", "nothing": "choose from"}.items():
        with pytest.raises(InputError, match=cause):
            draw(tmp_path, [name])


def test_a_figure_target_needs_only_its_table_and_is_always_written(tmp_path):
    config = ResultsFolder(make(tmp_path)).config
    for name in ("metrics.csv", "claims.csv", "provenance.json"):
        (tmp_path / name).unlink()
    for name, drawn in {"early-real": True, "node-field": False}.items():
        draw_targets(tmp_path, [name], config)
        wide, pdf, narrow = (tmp_path / file for file in figure_files(name))
        assert pdf.is_file() and narrow.is_file()
        assert bool(PIL.Image.open(wide).info.get("Source")) == drawn


def test_a_chord_across_a_gap_is_dashed_and_panels_stack_on_a_phone(tmp_path):
    results = ResultsFolder(make(tmp_path))
    points = results.table("early-curves", dataset="physionet").iloc[[0, 0, 1]]
    points = points.assign(halt_time=[0.3, 0.5, 1.0])
    curves = pd.concat([points, points.assign(dataset="walking")])
    for width, grid in (theme.WIDE, (1, 2)), (theme.NARROW, (2, 1)):
        with theme.applied(width):
            ax = tradeoff.real(results, curves).axes[1]
        assert ax.get_gridspec().get_geometry() == grid and ax.get_title() == "Walking‡"
        assert [line.get_linestyle() for line in ax.lines[:2]] == ["--", "-"]
        assert pd.isna(ax.lines[1].get_xdata()).tolist() == [False, False, True, False]


def test_any_data_set_and_any_method_reach_a_figure(tmp_path):
    results = ResultsFolder(make(tmp_path))
    curves = results.table("early-curves", dataset="physionet")
    curves = curves.assign(dataset="ucr-GunPoint", method="my-rule")
    (ax,) = tradeoff.other(results, curves).axes
    assert ax.get_title() == "GunPoint" and ax.get_legend_handles_labels()[1] == ["my-rule"]
    assert tradeoff.other_activity(results, curves) is None


def test_a_run_that_tests_no_claim_gets_a_benchmark_report(tmp_path):
    claims = read_table(make(tmp_path, protocol="ucr") / "claims.csv").assign(verdict=NOT_RUN)
    write_table(tmp_path / "claims.csv", claims)
    pages.render(tmp_path, build(tmp_path, NOTEBOOKS))
    texts = [(tmp_path / "report" / name).read_text() for name in ("README.md", "supplement.md")]
    assert texts[0].startswith("# The ucr protocol") and "## Leaderboard" in texts[1]
    assert not any(re.search("ExtraSensory|Verdicts|Neural ODE|<!--", text) for text in texts)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The real notebooks, on a quick run that lacks nearly everything."""
    root = tmp_path_factory.mktemp("publishing")
    snapshot = make(root / "a snapshot")
    (snapshot / "figure-data" / "stale.csv").write_text("a\n")
    assert publish(make(root / "run", protocol="quick"), snapshot, NOTEBOOKS) == {SECRET}
    return snapshot


def test_publishing_leaves_out_private_data_and_replaces_the_snapshot(published):
    files = [path for path in published.rglob("*") if path.is_file()]
    for path in files:
        assert not re.search(f"{SECRET}|/private/".encode(), path.read_bytes()), path
    assert not {"stale.csv", "own-series.png"} & {path.name for path in files}
    withheld = ResultsFolder(published).claims.loc["N7"]
    assert withheld["verdict"] == NOT_RUN and pd.isna(withheld["ours"])


def test_the_paper_names_the_protocol_and_the_gaps_and_describes_only_what_is_drawn(published):
    paper = (published / "README.md").read_text(encoding="utf-8")
    opening = paper.partition("## Verdicts")[0]
    assert "reports/published/README.md" in opening and "1 split of each" in paper.replace(
        "\n", " "
    )
    assert "quick protocol" in opening and "**Not run: walking and running.** No mirror" in opening
    assert "**Stop&Hop beats both EARLIEST and E-GRU on ICU stays**" in paper
    assert re.findall(r'<img .*src="(.+?)"', paper) == ["figures/early-real.png"]
    assert "not shown, as this run lacks its data" in paper and "green band" not in paper


def test_the_readme_and_the_pages_follow_the_snapshot(tmp_path, published, monkeypatch):
    documents(tmp_path)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(published, snapshot := tmp_path / "reports" / "published")
    assert len(CliRunner().invoke(app, ["quote"]).output.split()) == 4
    assert not quotes.outdated(tmp_path, snapshot)
    for text in ((tmp_path / name).read_text() for name in quotes.DOCUMENTS.values()):
        assert text.startswith("Before\n") and text.endswith("\nAfter\n") and "\nold\n" not in text
    assert "(lead: +0.020 [+0.010, +0.030] at 97.5%‡)." in (tmp_path / "README.md").read_text()


def test_allowed_private_data_is_published_without_its_paths(tmp_path):
    copy_public(ResultsFolder(make(tmp_path / "run")), set(), tmp_path / "out")
    copy = ResultsFolder(tmp_path / "out")
    assert SECRET in set(copy.metrics["dataset"]) and copy.own == [SECRET]
    assert "/private/" not in json.dumps(copy.provenance)


def test_a_snapshot_keeps_the_names_of_data_sets_that_the_study_has_since_dropped(tmp_path):
    copy_public(ResultsFolder(make(tmp_path / "run")), {SECRET}, tmp_path / "out")
    path = tmp_path / "out" / "provenance.json"
    path.write_text(path.read_text().replace("physionet", "dropped"))
    assert ResultsFolder(tmp_path / "out").title("dropped") == "PhysioNet"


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


@pytest.mark.parametrize(
    ("fresh", "metrics", "claims"),
    [({"auroc": 0.81}, 0, []), ({"auroc": 0.83}, 4, []), ({"verdict": FAILS}, 0, ["S1"])],
)
def test_comparison_lists_what_left_its_interval(tmp_path, fresh, metrics, claims):
    old, new = make(tmp_path / "old"), make(tmp_path / "new", **fresh)
    found = compare(ResultsFolder(new), ResultsFolder(old))
    assert (len(found.metrics), list(found.claims["id"])) == (metrics, claims)
    outcome = CliRunner().invoke(app, ["compare", str(new), "--snapshot", str(old)])
    assert outcome.exit_code == bool(metrics or claims) and f"{metrics} of 4" in outcome.output


def test_a_run_that_lacks_metrics_does_not_agree(tmp_path):
    old, new = make(tmp_path / "old"), make(tmp_path / "new")
    write_table(new / "metrics.csv", read_table(new / "metrics.csv").head(0))
    assert not compare(ResultsFolder(new), ResultsFolder(old)).agrees


def documents(root):
    for name, document in quotes.DOCUMENTS.items():
        (root / document).parent.mkdir(parents=True, exist_ok=True)
        (root / document).write_text(
            f"Before\n{quotes.START.format(name)}\nold\n{quotes.END}\nAfter\n"
        )


def test_a_page_without_its_block_stops_publishing_before_it_starts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    documents(tmp_path)
    (tmp_path / "docs/methods/lookahead.md").write_text("No block.")
    outcome = CliRunner().invoke(app, ["publish", str(make(tmp_path / "run"))])
    assert "lookahead.md: needs the lines" in str(outcome.exception)
    assert not (tmp_path / "reports").exists()
