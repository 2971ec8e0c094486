"""The checksum that each output had when its job ended.

Snakemake trusts any output that exists and is new enough. One that was cut short, or that another
release left, has no matching receipt; `doubt` then gives its job a new input, so it runs again.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from contime.atomic import write_text
from contime.codehash import digest, file_hash

RECEIPTS = Path(".snakemake/receipts")
DOUBTS = Path(".snakemake/doubted")


def keep(output: Path) -> None:
    write_text(RECEIPTS / f"{output}.json", json.dumps(_checksums(output)))


def is_whole(output: Path) -> bool:
    with suppress(FileNotFoundError, ValueError):
        return json.loads((RECEIPTS / f"{output}.json").read_bytes()) == _checksums(output)
    return False


def doubt(outputs: Iterable[Path], retry: bool = False) -> list[str]:
    """No file if a job's outputs are whole or were never made; else one newer than they are."""
    outputs = list(outputs)
    times = {str(path): path.stat().st_mtime_ns for path in outputs if path.exists()}
    if not times or (not retry and all(map(is_whole, outputs))):
        return []
    marker = DOUBTS / digest(times)[:16]
    if not marker.exists():
        write_text(marker, "\n".join(times))
    return [str(marker)]


def _checksums(output: Path) -> dict[str, str]:
    if not output.is_dir():
        return {"": file_hash(output)}
    files = filter(Path.is_file, output.rglob("[!.]*"))
    return {path.relative_to(output).as_posix(): file_hash(path) for path in files}
