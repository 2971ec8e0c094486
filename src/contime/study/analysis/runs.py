"""Read the jobs' run records, and score each from its stored predictions."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from contime.study.analysis.metrics import observed
from contime.study.train.context import Run

__all__ = ["Run", "read_runs"]

PARTS = {"validation": "validation.parquet", "test": "predictions.parquet"}


def read_runs(
    folders: Iterable[Path], parts: Collection[str] = PARTS, added: Sequence[str] = ()
) -> list[Run]:
    """Read these jobs' models, with their `validation_*` and `test_*` scores.

    Tuning candidates have no test scores. `added` names a study's own metrics.
    """
    return [run for folder in folders for run in _scored(Path(folder), parts, added)]


def _scored(folder: Path, parts: Collection[str], added: Sequence[str]) -> list[Run]:
    runs = [Run(**fields) for fields in json.loads((folder / "runs.json").read_bytes())]
    for part in parts:
        table = pd.read_parquet(path) if (path := folder / PARTS[part]).exists() else pd.DataFrame()
        for (index, variant), rows in table.groupby(["run", "variant"]) if len(table) else ():
            if (run := runs[index]).variant == variant:  # not, say, its rows on shuffled notes
                scores = observed(rows.dropna(axis="columns", how="all"), added)
                found = {f"{part}_{name}": value for name, value in scores.items()}
                runs[index] = replace(run, metrics=run.metrics | found)
    return runs
