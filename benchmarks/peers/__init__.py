"""`lookahead` beside other tools, in quality and in speed. docs/benchmarks.md has the method.

CONTIME_DATA names the data mirror, and CONTIME_PEERS the Python of an environment that holds ml_edm
and aeon. Whatever needs one of them is skipped without it. Tables go to results/peers/.
"""

import os
from pathlib import Path

from benchmarks.peers import icu, ucr

RESULTS = Path("results/peers")


def measure() -> list[tuple[str, float, float]]:
    if not (mirror := os.environ.get("CONTIME_DATA")):
        print("  skipped: set CONTIME_DATA")
        return []
    RESULTS.mkdir(parents=True, exist_ok=True)
    icu.compare(Path(mirror), RESULTS)
    return ucr.compare(Path(mirror), RESULTS, os.environ.get("CONTIME_PEERS"))
