"""Turn a run's results into the committed snapshot."""

import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from contime.errors import InputError
from contime.study.report import drawing, leaderboard, pages, registry
from contime.study.report.notebooks import run_notebook
from contime.study.report.redaction import copy_public, private_datasets
from contime.study.report.results_folder import ResultsFolder

_PARTS = {"metrics.csv", "claims.csv", "provenance.json", "figure-data", "figures", "plots"}
_PARTS |= {*leaderboard.FILES}


def build(results: Path, notebooks: Path) -> list[str]:
    """Make the figures, leaderboard and notebooks outside Snakemake, and name the notebooks."""
    if not (names := registry.notebooks(notebooks)):
        raise InputError(f"{notebooks}: no notebooks; run this from the study's folder")
    drawing.draw(results)
    leaderboard.write(results)
    for name in names:
        run_notebook(notebooks / f"{name}.py", results)
    return names


def publish(
    results: Path, snapshot: Path, notebooks: Path, allow: Collection[str] = ()
) -> set[str]:
    """Replace the snapshot, and return the private data sets that were left out.

    The figures and the report are made anew from the public tables, since the run's own may
    show private data.
    """
    source = ResultsFolder(results)
    source.require_current("publishing")
    private = private_datasets(source)
    if unknown := sorted(set(allow) - private):
        raise InputError(f"{results}: {unknown[0]!r} is not a private data set of this run")
    _check_replaceable(snapshot, notebooks)
    snapshot.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=snapshot.parent) as scratch:
        draft = Path(scratch) / "new"
        copy_public(source, private - set(allow), draft)
        pages.write_markdown(draft, build(draft, notebooks), draft, figures="figures")
        shutil.rmtree(draft / "notebooks")
        if snapshot.exists():
            snapshot.rename(Path(scratch) / "old")
        draft.rename(snapshot)
    return private - set(allow)


def _check_replaceable(snapshot: Path, notebooks: Path) -> None:
    if not snapshot.exists():
        return
    if not snapshot.is_dir():
        raise InputError(f"{snapshot}: not a folder")
    names = {path.name for path in snapshot.iterdir()}
    # A lone README.md is someone's own; a snapshot may also have been rebuilt in place.
    texts = {Path(registry.page_files(name)[1]).name for name in registry.notebooks(notebooks)}
    ours = {*_PARTS, *texts, "notebooks", "report"} if "claims.csv" in names else set()
    if names - ours:
        other = min(names - ours)
        raise InputError(f"{snapshot}: holds {other}, which is no part of a snapshot; move it")
