"""Turning a run's results into the committed snapshot."""

import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from contime.atomic import write_text
from contime.errors import InputError
from contime.study.report.assembly import as_markdown, blocks_of, build
from contime.study.report.redaction import copy_public, private_datasets
from contime.study.report.results import Results

_PARTS = {"metrics.csv", "claims.csv", "provenance.json", "figure-data", "figures", "README.md"}


def publish(
    results: Path, snapshot: Path, notebooks: Path, allow: Collection[str] = ()
) -> set[str]:
    """Replace the snapshot, and return the private data sets that were left out.

    The figures and the report are made anew from the public tables, since the run's own may
    show private data.
    """
    source = Results(results)
    private = private_datasets(source)
    if unknown := sorted(set(allow) - private):
        raise InputError(f"{results}: {unknown[0]!r} is not a private data set of this run")
    _check_replaceable(snapshot)
    snapshot.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=snapshot.parent) as scratch:
        draft = Path(scratch) / "new"
        copy_public(source, private - set(allow), draft)
        build(draft, notebooks)
        write_text(draft / "README.md", as_markdown(blocks_of(draft), "figures"))
        for working in ("notebooks", "report"):
            shutil.rmtree(draft / working)
        if snapshot.exists():
            snapshot.rename(Path(scratch) / "old")
        draft.rename(snapshot)
    return private - set(allow)


def _check_replaceable(snapshot: Path) -> None:
    if not snapshot.exists():
        return
    if not snapshot.is_dir():
        raise InputError(f"{snapshot}: not a folder")
    names = {path.name for path in snapshot.iterdir()}
    # A lone README.md is someone's own; a snapshot may also have been rebuilt in place.
    ours = _PARTS | {"notebooks", "report"} if "claims.csv" in names else set()
    if names - ours:
        other = min(names - ours)
        raise InputError(f"{snapshot}: holds {other}, which is no part of a snapshot; move it")
