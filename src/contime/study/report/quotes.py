"""The blocks of the README and of the methods' pages that are written from the snapshot."""

import os
import re
from pathlib import Path

import pandas as pd

from contime.atomic import write_text
from contime.errors import InputError
from contime.study.analysis.verdicts import VERDICTS
from contime.study.names import listed, method_name
from contime.study.papers.neural_ode.roles import Roles
from contime.study.papers.stop_and_hop.figures.tradeoff import on_most_splits
from contime.study.report import frames
from contime.study.report.prose import markdown_table
from contime.study.report.results_folder import ResultsFolder

HALTING = ("stop-and-hop", "earliest", "e-gru", "preset", "lookahead")
MODELS = {
    "neural-ode": ["neural-ode"],
    "latent-ode": ["latent-ode", "mlp", "logistic-regression"],
    "baselines": ["logistic-regression", "lightgbm", "lstm", "minilm", "bert", "svm", "cnn", "vgg"],
}
DOCUMENTS = {"summary": "README.md"} | {n: f"docs/methods/{n}.md" for n in (*HALTING, *MODELS)}
START, END = "<!-- results:{} -->", "<!-- /results -->"


def _around(document: Path, name: str) -> tuple[str, str]:
    """The document's text up to its block, and from there on, each with its marker."""
    start = START.format(name)
    text = document.read_text(encoding="utf-8") if document.is_file() else ""
    if not (match := re.match(f"(.*?{start}).*?({END}.*)", text, re.DOTALL)):
        raise InputError(f"{document}: needs the lines {start} and {END}")
    return match[1], match[2]


def _summary(results: ResultsFolder, way: str) -> str:
    """The count of each verdict, and the paper's own findings without their links."""
    counts = results.claims["verdict"].value_counts()
    tally = listed([f'{counts[v]} "{v}"' for v in VERDICTS if v in counts])
    paper = (results.folder / "README.md").read_text(encoding="utf-8")
    findings = paper.partition("## Findings")[2].partition("\n## ")[0].strip().replace("\n  ", " ")
    parts = [
        f"[![Verdicts and trade-off curves](<{way}/figures/overview.png>)](<{way}/README.md>)",
        f"Of {len(results.claims)} claims, the verdicts are {tally}. "
        f"[The paper](<{way}/README.md>) names each. ‡ marks stand-in data.",
        re.sub(r";? ?\[\w+\]\([\w.]*#[\w-]+\)", "", findings),
    ]
    return "\n\n".join(parts)


def _halting(results: ResultsFolder, method: str) -> tuple[str, pd.DataFrame]:
    public = [d for d in results.metrics["dataset"].unique() if d not in results.own]
    curves = results.table("early-curves", dataset=public, method=method, variant="main")
    if curves.empty:
        return "", curves
    curves = pd.concat(on_most_splits(rows) for _, rows in curves.groupby("dataset", sort=False))
    latest = curves.loc[curves.groupby("dataset", sort=False)["halt_time"].idxmax()]
    latest["latest"] = [frames.interval(row) for _, row in latest.iterrows()]
    rival = "preset" if method == "stop-and-hop" else method
    pair = {"method": "stop-and-hop", "variant": "main", "against_variant": "main"}
    leads = results.table("early-areas", **pair, against=rival)
    latest["lead"] = latest["dataset"].map(
        {row["dataset"]: frames.interval(row, signed=True) for _, row in leads.iterrows()}
    )
    titles = {"dataset": "Data", "metric": "Score", "latest": "At the latest point"}
    titles |= {
        "halt_time": "Its halting time",
        "lead": f"Stop&Hop's lead over {method_name(rival)}",
    }
    caption = "Times are shares of the timeline, and leads are in area under the curve."
    return caption, frames.columns(results, latest, **titles)


def _models(results: ResultsFolder, page: str) -> tuple[str, pd.DataFrame]:
    scored = set(results.table("node-scores").get("dataset", []))
    datasets = [*Roles(scored, results.config["data"]).tasks(), "goemotions", "alzheimer", "mnist"]
    chosen = {
        "dataset": datasets,
        "method": MODELS[page],
        "variant": ["main", "by-subject", *["subsample"] * (page == "baselines")],
    }
    scores = results.table(
        "node-scores", **chosen, metric=["accuracy", "balanced_accuracy", "auroc"]
    )
    table = frames.crossed(results, scores, ["dataset", "method", "variant"], "metric")
    return (
        "A variant other than `main` says how its rows differ: `by-subject` holds subjects out.",
        table,
    )


def _quote(name: str, snapshot: Path, document: Path) -> str:
    results, way = (
        ResultsFolder(snapshot),
        Path(os.path.relpath(snapshot, document.parent)).as_posix(),
    )
    if name == "summary":
        return _summary(results, way)
    caption, table = (_models if name in MODELS else _halting)(results, name)
    if table.empty:
        return "The published run has no results for this page."
    lead = f"Test means of [the published run](<{way}/README.md>), with 95% intervals."
    return f"{lead} ‡ marks stand-in data. {caption}\n\n{markdown_table(table)}"


def check(root: Path) -> None:
    """Refuse a repository in which a document lacks its block."""
    for name, document in DOCUMENTS.items():
        _around(root / document, name)


def outdated(root: Path, snapshot: Path) -> dict[Path, str]:
    """The documents that disagree with the snapshot, each with the text that it should have."""
    texts = {}
    for name, document in DOCUMENTS.items():
        before, after = _around(path := root / document, name)
        texts[path] = "\n\n".join([before, _quote(name, snapshot, path), after])
    return {path: text for path, text in texts.items() if text != path.read_text(encoding="utf-8")}


def refresh(root: Path, snapshot: Path) -> list[Path]:
    """Rewrite the outdated documents, and return them."""
    texts = outdated(root, snapshot)
    for path, text in texts.items():
        write_text(path, text)
    return list(texts)
