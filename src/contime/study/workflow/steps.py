"""The steps that the rules run, each as `python -m contime.study STEP RESULTS --option ...`.

A step's parameters after `design` are its options, and it returns the files that it wrote. Each
imports what it needs when it runs, so that no job waits for another's libraries.
"""

import shutil
from pathlib import Path

from contime.data.layout import ROOT
from contime.errors import InputError
from contime.hashing import checksums
from contime.study.papers import TABLES
from contime.study.report import registry
from contime.study.workflow.grid import HALVES, Design
from contime.study.workflow.grid.job import Job
from contime.study.workflow.missing import record, why_missing

NOTEBOOKS = Path("reports/notebooks")


def fetch(design: Design, source: str) -> list[Path]:
    """Get a source into data/raw/, or note why it cannot be had."""
    from contime.data.pipeline.fetch import Unavailable, fetch

    try:
        fetch(source, ROOT, design.config["data"], source in design.may_download())
    except Unavailable as why:
        record(design.fetched(source), str(why))
    else:
        record(design.fetched(source))
    return [design.fetched(source)]


def prepare(design: Design, source: str) -> list[Path]:
    """Turn a source's raw files into its data sets."""
    from contime.data.pipeline.prepare import prepare

    manifest = design.prepared(source)
    if design.sources[source].files and (why := why_missing(design.fetched(source))):
        record(manifest, why)
    else:
        prepare(source, ROOT, design.config["data"])
    return [manifest.parent, manifest]


def version(design: Design) -> list[Path]:
    """Record the prepared data in DVC."""
    from contime.data.pipeline import dvc_stages

    dvc_stages.record(design.sources, ROOT)
    record(out := design.results / "dvc.json")
    return [out]


def download(design: Design, encoder: str) -> list[Path]:
    """Get a text encoder's pretrained weights, or note why they cannot be had."""
    from contime.node.contract import EncoderUnavailableError
    from contime.node.text import pretrained

    try:
        folder = pretrained.folder(design.checkpoint(encoder))
        # Loading them here finds broken weights before any job depends on them.
        pretrained.load_tokenizer(str(folder))
        pretrained.load_encoder(str(folder))
    except EncoderUnavailableError as why:
        record(design.weights(encoder), str(why))
    else:
        record(design.weights(encoder), folder=str(folder), files=checksums(folder))
    return [design.weights(encoder)]


def compare_engines(design: Design, version: str) -> list[Path]:
    """Fail unless the compiled engine and the PyTorch equations train alike."""
    from contime.early.policy.agreement import check_engines

    check_engines()
    record(out := design.results / "engines" / f"{version}.json")
    return [out]


def train(design: Design, dataset: str, method: str, variant: str, split: str) -> list[Path]:
    """Run the job that tunes, sweeps or fits these models."""
    return run(design, f"models/{dataset}/{method}/{variant}/{split}")


def run(design: Design, *folders: str) -> list[Path]:
    """Run the training jobs that write these folders, in one process."""
    from contime.study.train import job

    if unknown := [folder for folder in folders if folder not in design.jobs]:
        raise InputError(f"{design.results}: no job of this protocol writes {unknown[0]}")
    return job.run([design.jobs[folder] for folder in folders], design)


def predictions(design: Design, dataset: str, method: str, variant: str, split: str) -> list[Path]:
    """Gather one model's predictions from the job that it shared, or from several."""
    import pandas as pd

    jobs = design.holding(dataset, method, variant, int(split))
    files = [folder / "predictions.parquet" for folder in _folders(design, jobs)]
    model = {"dataset": dataset, "method": method, "variant": variant, "split": int(split)}
    out = design.results / "models" / dataset / method / variant / split / "predictions.parquet"
    rows = pd.concat(map(pd.read_parquet, files))
    for name, value in model.items() if len(rows) else ():
        rows = rows[rows[name] == value]
    rows.drop(columns="run", errors="ignore").to_parquet(out, index=False)
    return [out]


def export(design: Design, dataset: str, method: str, variant: str, split: str) -> list[Path]:
    """Write one of the study's models as ordinary model files."""
    from contime.study.train.job import context

    model = {"dataset": dataset, "method": method, "variant": variant, "split": int(split)}
    out = design.results / "exported" / dataset / method / variant / split
    out.mkdir(parents=True, exist_ok=True)
    for job in design.holding(dataset, method, variant, int(split)):
        if not (trained_with := context(job, design)):
            raise InputError(f"{dataset} is not available, so nothing was trained on it")
        if job.rule == "fit":
            from contime.study.train import export_classifier

            export_classifier.export(trained_with.out, dataset, method, variant, int(split), out)
        else:
            from contime.study.train.early import export as export_halting

            export_halting.export(job.entry, trained_with, model, out)
    return [out]


def analyse(design: Design, half: str) -> list[Path]:
    """Turn one half's predictions into metrics, verdicts and tables."""
    from contime.study.papers.analysis import analyse

    jobs = design.select(*HALVES[half])
    obtained = design.obtained(jobs)
    analyse(
        half=half,
        config=design.config,
        models=_folders(design, [job for job in jobs if job.rule != "measure"]),
        probes=_folders(design, [job for job in jobs if job.rule == "measure"]),
        data=ROOT,
        missing={name: why for name, path in obtained.items() if (why := why_missing(path))},
        out=(out := design.results / "analysis" / half),
    )
    return [out]


def tables(design: Design, half: str) -> list[Path]:
    """Copy one half's tables out of its analysis."""
    files = [Path("figure-data", f"{name}.csv") for name in TABLES[half]]
    source = design.results / "analysis" / half
    return [shutil.copyfile(source / file, design.results / file) for file in files]


def collect(design: Design) -> list[Path]:
    """Merge the halves and record the provenance."""
    from contime.study.analysis.collect import collect

    halves = [design.results / "analysis" / half for half in HALVES]
    collect(halves, design.results, [name for h in HALVES for name in TABLES[h]], design=design)
    return [design.results / name for name in ("metrics.csv", "claims.csv", "provenance.json")]


def leaderboard(design: Design) -> list[Path]:
    """Write the leaderboard as CSV, Markdown and LaTeX."""
    from contime.study.report.leaderboard import FILES, write

    write(design.results, design.config)
    return [design.results / name for name in FILES]


def scores(design: Design) -> list[Path]:
    """Write the headline scores for `dvc metrics show`."""
    from contime.data.pipeline.dvc_stages import SCORES
    from contime.study.workflow.headline import write_scores

    public = [name for name, info in design.datasets.items() if not info.private]
    write_scores(design.results, public, out := SCORES / design.results.name)
    return [out]


def mlflow(design: Design) -> list[Path]:
    """Bring MLflow up to date with the protocol's models."""
    from contime.study.workflow import tracking

    jobs = {name: design.model_folders(name) for name in design.trained_on}
    tracking.track(design.results, jobs, out := design.results / "mlflow.json")
    return [out]


def draw(design: Design, *figures: str) -> list[Path]:
    """Draw the named figures."""
    from contime.study.report.drawing import draw_targets

    draw_targets(design.results, figures, design.config)
    return [design.results / file for name in figures for file in registry.figure_files(name)]


def notebook(design: Design, name: str) -> list[Path]:
    """Run one of the report's notebooks."""
    from contime.study.report.notebooks import run_notebook

    return [run_notebook(NOTEBOOKS / f"{name}.py", design.results)]


def report(design: Design) -> list[Path]:
    """Turn the executed notebooks into pages."""
    from contime.study.report.pages import render

    render(design.results, names := registry.notebooks(NOTEBOOKS))
    files = [file for name in names for file in registry.page_files(name)]
    return [design.results / file for file in (*files, "report/plots")]


def _folders(design: Design, jobs: list[Job]) -> list[Path]:
    return [design.results / job.folder for job in jobs]


STEPS = (
    *(fetch, prepare, version, download, compare_engines, train, run),
    *(predictions, export, analyse, tables, collect, leaderboard, scores, mlflow),
    *(draw, notebook, report),
)
