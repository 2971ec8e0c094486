"""Running one training job, and writing what it gives."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from contime.codehash import digest
from contime.study.train.context import Context, Product
from contime.study.workflow import machine
from contime.study.workflow.missing import why_missing


def run(
    entry: str,
    params: dict[str, Any],
    code: str,
    out: Path,
    outputs: list[Path],
    needs: list[Path],
    data: list[tuple[str, Path]],
    encoders: dict[str, Path],
    cache: Path,
    device: str,
    beside: str = "",
) -> None:
    """Call `entry` and write the `outputs` in its folder. Without data they are empty.

    `data` has each data set's manifest. The first is the one to train on.
    """
    out.mkdir(parents=True, exist_ok=True)
    products: list[Product] = []
    had = [name for name, manifest in data if not why_missing(manifest)]
    if not why_missing(manifest := data[0][1]):
        weights = {
            method: json.loads(path.read_bytes())["folder"]
            for method, path in encoders.items()
            if not why_missing(path)
        }
        fingerprint = digest([code, json.loads(manifest.read_bytes())["files"]])
        context = Context(
            params, out, needs, weights, had, Path("data"), cache, fingerprint, device, beside
        )
        products += resolve_name(entry)(context) or ()
    commit, dirty = machine.code_version()
    origin: dict[str, Any] = {"commit": commit + "-dirty" * dirty, "code_hash": code}
    for path in outputs:
        if path.name == "runs.json":
            _write_json(path, (vars(replace(product.run, **origin)) for product in products))
        elif path.name == "fits.json":
            _write_json(path, (product.record for product in products if product.record))
        elif path.exists():
            continue  # the entry wrote it
        elif path.suffix == ".parquet":
            _rows(products, path.stem).to_parquet(path, index=False)
        elif path.suffix:
            path.touch()
        else:
            path.mkdir()


def run_together(jobs: list[dict[str, Any]], device: str) -> None:
    """Each of `jobs` has the arguments of a `run`."""
    asked = digest([[job["code"], job["params"]] for job in jobs])
    for job in jobs:
        print(job["out"])
        run(**job, device=device, beside=asked)


def _rows(products: list[Product], name: str) -> pd.DataFrame:
    tables = [each.rows[name].assign(run=n) for n, each in enumerate(products) if name in each.rows]
    return pd.concat(tables) if tables else pd.DataFrame()


def _write_json(path: Path, entries: Iterable[Any]) -> None:
    # NumPy's scalars and arrays are welcome in a record.
    text = json.dumps(list(entries), default=lambda value: value.tolist())
    path.write_text(text, encoding="utf-8")
