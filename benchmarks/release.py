"""The commands beside those of release 0.3.0: on the clock, with all cores, start-up included.

The release's source comes from this repository's history. Each side reads the model that it wrote.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.interfaces import EXAMPLES, repeated, stays
from contime.study.workflow.machine import THREAD_VARIABLES

RELEASE = "183dfcf"
ROOT = Path(__file__).parents[1]
ALL_CORES = {key: text for key, text in os.environ.items() if key not in THREAD_VARIABLES}


def _many_classes(folder: Path) -> tuple[Path, Path]:
    """240 series of 100 steps, around 30 random walks."""
    random = np.random.default_rng(0)
    label = np.arange(240) % 30
    value = random.normal(size=(30, 100)).cumsum(axis=1)[label] + random.normal(size=(240, 100))
    series, step = np.divmod(np.arange(value.size), 100)
    files = folder / "classes.csv", folder / "classes-labels.csv"
    pd.DataFrame({"id": series, "time": step, "x": value.ravel()}).to_csv(files[0], index=False)
    pd.DataFrame({"label": label}).to_csv(files[1], index_label="id")
    return files


def _reading(model: Path, table: Path) -> tuple[str, float, float]:
    """Beside a plain `pandas.read_csv`, in a process that may use all cores."""
    script = (
        "import sys, timeit, pandas, contime; from contime.data.readers import read_new; "
        "schema = contime.EarlyClassifier.load(sys.argv[1]).predictor_.schema; "
        "sides = lambda: pandas.read_csv(sys.argv[2]), lambda: read_new(schema, sys.argv[2]); "
        "print(*(min(timeit.repeat(side, number=1, repeat=3)) for side in sides))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, model, table], env=ALL_CORES)
    theirs, ours = map(float, printed.split())
    return "read-long-csv-all-cores", theirs, ours


def _seconds(source: Path, folder: Path, words: list, cold: bool, lines: Path | None) -> float:
    cache = tempfile.mkdtemp(dir=folder) if cold else str(folder / "cache")
    environment = ALL_CORES | {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": cache}
    command = [sys.executable, "-m", "contime.cli", *map(str, words)]
    with open(lines or os.devnull, "rb") as given:
        start = time.perf_counter()
        subprocess.run(
            command, stdin=given, capture_output=True, check=True, cwd=folder, env=environment
        )
    return time.perf_counter() - start


def measure() -> list[tuple[str, float, float]]:
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        print(f"  skipped: this copy's history lacks commit {RELEASE}")
        return []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(scratch, filter="data")
        sides = {scratch / "src": scratch / "old", ROOT / "src": scratch / "new"}
        for folder in sides.values():
            folder.mkdir()

        def both(*words: object, cold: bool = False, lines: Path | None = None, tries: int = 1):
            return [
                min(_seconds(*side, list(words), cold, lines) for _ in range(tries))
                for side in sides.items()
            ]

        table, labels = stays(scratch)
        live = scratch / "live.jsonl"
        rows = pd.read_csv(table, dtype={"id": str}).query("time < 12")
        rows.sort_values("time", kind="stable").to_json(live, orient="records", lines=True)
        fit, predict = ("early", "fit", "--out"), ("early", "predict", "--out", "out.csv")
        examples = (*fit, "small", EXAMPLES / "vitals.csv", EXAMPLES / "outcomes.csv")
        few = (*predict, "small", EXAMPLES / "new-vitals.csv")
        notes = ("text", "predict", "notes", EXAMPLES / "new-notes.csv", "--out", "out.csv")
        both(*examples)  # compiles
        both(*few)
        times = {
            "early-fit-examples": both(*examples, tries=2),
            "early-fit-30-classes": both(*fit, "many", *_many_classes(scratch), "--no-refit"),
            "early-fit-4000-stays": both(*fit, "large", table, labels),
            "early-predict-first": both(*few, cold=True, tries=2),
            "early-predict-40000-stays": both(
                *predict, "large", repeated(table, scratch / "ten.csv")
            ),
            "early-stream-first-12-hours": both("early", "stream", "large", lines=live, tries=2),
            "text-fit-examples": both(
                "text", "fit", EXAMPLES / "notes.csv", "--out", "notes", tries=2
            ),
            "text-predict-8-notes": both(*notes, tries=2),
        }
        reading = _reading(scratch / "new/large", table)
    return [reading, *((f"{work}-vs-0.3.0", *pair) for work, pair in times.items())]
