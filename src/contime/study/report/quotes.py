"""Write the snapshot's results into the README and the methods' pages."""

import os
import re
from pathlib import Path

import pandas as pd

from contime.errors import InputError
from contime.study.analysis.tables import stack
from contime.study.names import method_name
from contime.study.papers.neural_ode.roles import Roles
from contime.study.report import frames
from contime.study.report.markdown import markdown_table
from contime.study.report.results_folder import ResultsFolder

HALTING = ("stop-and-hop", "lookahead")
RIVALS = ["stop-and-hop", "earliest", "e-gru", "preset"]
MODELS = ["neural-ode", "latent-ode", "logistic-regression", "svm"]
DOCUMENTS = {"summary": "README.md"} | {n: f"docs/methods/{n}.md" for n in (*HALTING, "neural-ode")}
START, END = "<!-- results:{} -->", "<!-- /results -->"


def around(document: Path, name: str) -> tuple[str, str]:
    """Return a document's text before and after its block of results, with the markers."""
    start = START.format(name)
    text = document.read_text(encoding="utf-8") if document.is_file() else ""
    if not (match := re.match(f"(.*?{start}).*?({END}.*)", text, re.DOTALL)):
        raise InputError(f"{document}: needs the lines {start} and {END}")
    return match[1], match[2]


def _summary(results: ResultsFolder, way: str) -> str:
    """Count the verdicts, and quote the paper's own findings without their links."""
    theirs = results.claims[~results.claims["ours_check"]]
    paper = (results.folder / "README.md").read_text(encoding="utf-8")
    findings = paper.partition("## Findings")[2].partition("\n## ")[0].strip().replace("\n  ", " ")
    parts = [
        f"[![Verdicts and trade-off curves](<{way}/figures/overview.png>)](<{way}/README.md>)",
        f"Of the papers' {len(theirs)} claims in the published run, "
        f"{frames.tally(theirs)}. [The report](<{way}/README.md>) names each, and adds "
        f"{len(results.claims) - len(theirs)} checks of our own. A method's *area* is its mean "
        "score over halting times, and ‡ marks stand-in data.",
        re.sub(r";? ?\[\w+\]\([\w.]*#[\w-]+\)", "", findings),
    ]
    return "\n\n".join(parts)


def _halting(results: ResultsFolder, method: str) -> tuple[str, pd.DataFrame]:
    """Tabulate the lead of the page's own method over each other one."""
    public = [name for name in results.metrics["dataset"].unique() if name not in results.own]
    chosen = {"method": method, "variant": "main", "against_variant": "main"}
    leads = results.table("early-areas", dataset=public, **chosen, against=RIVALS)
    caption = (
        f"Each cell is the lead of {method_name(method)} over the column's method in area: the "
        "mean height of the curve of AUROC, or on the synthetic sets of accuracy, against halting "
        "time."
    )
    return caption, frames.crossed(results, leads, ["dataset"], "against", signed=True)


def _models(results: ResultsFolder) -> tuple[str, pd.DataFrame]:
    scored = set(results.table("node-scores").get("dataset", []))
    shown = {
        "auroc": [*Roles(scored, results.config["data"]).tasks(), "goemotions"],
        "balanced_accuracy": ["alzheimer", "mnist"],
    }
    models = {"method": MODELS, "variant": ["main", "by-subject"]}
    scores = stack(
        results.table("node-scores", dataset=datasets, metric=metric, **models)
        for metric, datasets in shown.items()
    )
    caption = (
        "The score is AUROC on text and balanced accuracy on images, where `by-subject` holds "
        "whole subjects out. The report has the other baselines."
    )
    return caption, frames.crossed(results, scores, ["dataset", "variant"], "method")


def _quote(name: str, snapshot: Path, document: Path) -> str:
    results = ResultsFolder(snapshot)
    way = Path(os.path.relpath(snapshot, document.parent)).as_posix()
    if name == "summary":
        return _summary(results, way)
    caption, table = _halting(results, name) if name in HALTING else _models(results)
    if table.empty:
        return "The published run has no results for this page."
    lead = f"Test means of [the published run](<{way}/README.md>), with 95% intervals."
    return f"{lead} ‡ marks stand-in data. {caption}\n\n{markdown_table(table)}"


def outdated(root: Path, snapshot: Path) -> dict[Path, str]:
    """Find the documents that disagree with the snapshot, and the text that each should have."""
    texts = {}
    for name, document in DOCUMENTS.items():
        before, after = around(path := root / document, name)
        texts[path] = "\n\n".join([before, _quote(name, snapshot, path), after])
    return {path: text for path, text in texts.items() if text != path.read_text(encoding="utf-8")}
