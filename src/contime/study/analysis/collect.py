"""The workflow's steps that turn the jobs' folders into the tables that the report reads."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from contime.atomic import write_text
from contime.study.analysis.tables import FORMAT, concatenate
from contime.study.workflow.provenance import provenance


def predictions(files: list[Path], model: dict[str, Any], out: Path) -> None:
    """Write one model's rows, from the job that it shared or from the parts of its population."""
    rows = pd.concat(map(pd.read_parquet, files))
    for name, value in model.items() if len(rows) else ():
        rows = rows[rows[name] == value]
    rows.drop(columns="run", errors="ignore").to_parquet(out, index=False)


def collect(halves: list[Path], results: Path, tables: list[str], **made: Any) -> None:
    """Merge the halves, and record how the results were made."""
    for name in ("metrics.csv", "claims.csv"):
        concatenate([half / name for half in halves], results / name)
    for path in (results / "figure-data").glob("*.csv"):
        if path.stem not in tables:  # another release's, which would pass for one of this run
            path.unlink()
    text = json.dumps({"format": FORMAT} | provenance(results, **made), indent=1)
    write_text(results / "provenance.json", text + "\n")
