"""Run training jobs, and write their models' records and predictions."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import pandas as pd

from contime.hashing import digest
from contime.study.train.context import Context, Product
from contime.study.workflow import machine
from contime.study.workflow.missing import why_missing

if TYPE_CHECKING:  # a job depends on its own params, and not on the code that lists all jobs
    from contime.study.workflow.grid import Design
    from contime.study.workflow.grid.job import Job


def run(jobs: list["Job"], design: "Design") -> list[Path]:
    """Run the jobs in turn, and return their outputs."""
    beside = digest([[design.code_hash(job), job.params] for job in jobs]) if jobs[1:] else ""
    for job in jobs:
        print(job.folder)
        # Snakemake deletes the old outputs only of a job that it starts itself.
        shutil.rmtree(folder := design.results / job.folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        given = context(job, design, beside)
        products = list(resolve_name(job.entry)(given) or ()) if given else []
        _write(design.outputs(job), products, design.code_hash(job))
    return [path for job in jobs for path in design.outputs(job)]


def context(job: "Job", design: "Design", beside: str = "") -> Context | None:
    """Return what a job's entry is given, or None if the data set to train on is missing."""
    had = {name: path for name, path in design.obtained([job]).items() if not why_missing(path)}
    if (trained_on := job.datasets[0]) not in had:
        return None
    noted = {name: json.loads(path.read_bytes()) for name, path in had.items()}
    return Context(
        params=job.params,
        out=design.results / job.folder,
        needs=[design.results / need.folder for need in job.needs],
        encoders={name: noted[name]["folder"] for name in job.encoders if name in had},
        datasets=[name for name in job.datasets if name in had],
        cache=design.results / "cache" / job.key.dataset / job.key.method,
        fingerprint=digest([design.code_hash(job), noted[trained_on]["files"]]),
        device=design.device(job),
        beside=beside,
    )


def _write(outputs: list[Path], products: list[Product], code: str) -> None:
    """Write each output that the entry did not. Without products they are empty."""
    commit, dirty = machine.code_version()
    origin: dict[str, Any] = {"commit": commit + "-dirty" * dirty, "code_hash": code}
    for path in outputs:
        if path.name == "runs.json":
            _write_json(path, (vars(replace(product.run, **origin)) for product in products))
        elif path.name == "fits.json":
            _write_json(path, (product.record for product in products if product.record))
        elif path.exists():
            continue
        elif path.suffix == ".parquet":
            _rows(products, path.stem).to_parquet(path, index=False)
        elif path.suffix:
            path.touch()
        else:
            path.mkdir()


def _rows(products: list[Product], name: str) -> pd.DataFrame:
    tables = [each.rows[name].assign(run=n) for n, each in enumerate(products) if name in each.rows]
    return pd.concat(tables) if tables else pd.DataFrame()


def _write_json(path: Path, entries: Iterable[Any]) -> None:
    # NumPy's scalars and arrays are welcome in a record.
    text = json.dumps(list(entries), default=lambda value: value.tolist())
    path.write_text(text, encoding="utf-8")
