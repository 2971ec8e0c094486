"""Write and read the note of why an output could not be made, so that the study can go on."""

import json
from pathlib import Path

from contime.atomic import read_json, write_text


def record(path: Path, missing: str | None = None, **found: object) -> None:
    """Write a JSON output. `missing` is one line: why, and how to get it."""
    if missing:
        print(missing)
    write_text(path, json.dumps({"missing": missing, **found}) + "\n")


def why_missing(path: str | Path) -> str | None:
    """Return the reason that a JSON output gives for being missing, if it gives one."""
    return read_json(path).get("missing")
