"""Merge the two halves' tables into the run's metrics.csv and claims.csv, with its provenance."""

import json
from pathlib import Path
from typing import Any

from contime.atomic import write_text
from contime.study.analysis.tables import FORMAT, concatenate
from contime.study.workflow.provenance import provenance


def collect(halves: list[Path], results: Path, tables: list[str], **made: Any) -> None:
    """Merge the halves, and record how the results were made."""
    for name in ("metrics.csv", "claims.csv"):
        concatenate([half / name for half in halves], results / name)
    for path in (results / "figure-data").glob("*.csv"):
        if path.stem not in tables:  # another release's, which would pass for one of this run
            path.unlink()
    text = json.dumps({"format": FORMAT} | provenance(results, **made), indent=1)
    write_text(results / "provenance.json", text + "\n")
