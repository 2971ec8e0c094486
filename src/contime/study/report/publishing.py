"""Turn a run's results into the committed snapshot."""

import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from contime.data import catalog
from contime.errors import InputError
from contime.study.report import drawing, leaderboard, pages, registry
from contime.study.report.notebooks import run_notebook
from contime.study.report.redaction import copy_public
from contime.study.report.results_folder import ResultsFolder

_PARTS = {"metrics.csv", "claims.csv", "provenance.json", "figure-data", "figures", "plots"}
_PARTS |= {"notebooks", "report"}  # which `build` leaves in a snapshot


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
    known = catalog.datasets(source.config.get("data"))
    private = {name for name, info in known.items() if info.private}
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
    names = {path.name for path in snapshot.iterdir()} if snapshot.exists() else set()
    ours = {*_PARTS, *leaderboard.FILES, *map(pages.markdown_file, registry.notebooks(notebooks))}
    # A README.md without a claims.csv is someone's own.
    if others := names - ours if "claims.csv" in names else names:
        raise InputError(
            f"{snapshot}: holds {min(others)}, which is no part of a snapshot; move it"
        )
