"""Record the checksums of each job's outputs, and rerun a job whose outputs no longer match.

Snakemake trusts any output that exists and is new enough, even one that was cut short or replaced.
So each job has one more input, a small file that changes whenever the job has to run again.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from contime.atomic import read_json, write_text
from contime.hashing import checksums

FOLDER = Path(".snakemake/checksums")


def record(output: Path) -> None:
    """Keep the checksums of a file or folder that a job has just written."""
    write_text(FOLDER / output / "sha256.json", json.dumps({"files": checksums(output)}))


def is_intact(output: Path) -> bool:
    """Say whether an output is as its job left it."""
    return read_json(FOLDER / output / "sha256.json") == {"files": checksums(output)}


def rerun_trigger(outputs: Sequence[Path], retry: bool = False) -> str:
    """Return the job's extra input, having changed it if an output is damaged or if `retry`."""
    trigger = FOLDER / outputs[0] / "rerun"
    times = "".join(f"{path} {path.stat().st_mtime_ns}\n" for path in outputs if path.exists())
    rerun = bool(times) and (retry or not all(map(is_intact, outputs)))
    if not trigger.exists() or (rerun and trigger.read_text(encoding="utf-8") != times):
        write_text(trigger, times)
    return str(trigger)
