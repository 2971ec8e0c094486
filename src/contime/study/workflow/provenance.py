"""What made a set of results: the content of provenance.json."""

import csv
import platform
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from contime.data.pipeline.stamps import data_hash
from contime.study.analysis.runs import read_runs
from contime.study.train.fit import ENCODERS
from contime.study.workflow import machine
from contime.study.workflow.missing import why_missing

PACKAGES = (
    *("contime", "numpy", "pandas", "scipy", "scikit-learn", "numba", "torch", "torchdiffeq"),
    *("lightgbm", "transformers", "snakemake", "mlflow", "dvc", "papermill", "seaborn"),
)
MEASURED = ("seconds", "cpu_seconds", "peak_mb")


@dataclass(frozen=True)
class Benchmark:
    """What Snakemake's `benchmark:` measured of a job."""

    ended: float = field(default_factory=time.time)
    seconds: float = 0.0
    cpu_seconds: float = 0.0  # up to its last sample, which may be 30 s before the end
    peak_mb: float = 0.0

    @property
    def started(self) -> float:
        return self.ended - self.seconds

    @classmethod
    def read(cls, results: Path, job: str) -> "Benchmark | None":
        """None where another protocol ran the job, as it may for the data."""
        path = results / "benchmarks" / f"{job}.tsv"
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        for row in csv.DictReader(lines, delimiter="\t"):
            values = (row[name] for name in ("s", "cpu_time", "max_rss"))
            return cls(
                path.stat().st_mtime, *(0.0 if v in ("NA", "-") else float(v) for v in values)
            )
        return None


def provenance(
    results: Path,
    config: dict[str, Any],
    prepared: dict[str, Path],
    models: list[Path],
    jobs: list[dict[str, Any]],
) -> dict[str, Any]:
    """`prepared` has each data set's manifest; `jobs` each job's key, rule, priority and needs."""
    missing = {name: why for name, path in prepared.items() if (why := why_missing(path))}
    timed = {job["key"]: found for job in jobs if (found := Benchmark.read(results, job["key"]))}
    commit, dirty = machine.code_version()
    return {
        "protocol": config["protocol"],
        "config": _without_paths(config),
        "commit": commit,
        "dirty": dirty,
        "job_commits": sorted({run.commit for run in read_runs(models, parts=())}),
        "data": {name: data_hash(name, Path("data")) for name in prepared if name not in missing},
        "missing": missing,
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in PACKAGES},
        "hardware": machine.hardware(),
        "wall_seconds": round(covered((each.started, each.ended) for each in timed.values())),
        "core_seconds": round(sum(each.seconds for each in timed.values())),
        "cpu_seconds": round(sum(each.cpu_seconds for each in timed.values())),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "jobs": [
            job
            | {name: getattr(timed[job["key"]], name) for name in MEASURED}
            | {"threads": 1, "needs": [key for key in job["needs"] if key in timed]}
            for job in jobs
            if job["key"] in timed
        ],
    }


def covered(spans: Iterable[tuple[float, float]]) -> float:
    """The length of the union of time spans: a run's wall time, without its pauses."""
    total, reached = 0.0, float("-inf")
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def _without_paths(config: dict[str, Any]) -> dict[str, Any]:
    # This file is published, and a path to private data can say too much.
    data = {k: "(a local folder)" if isinstance(v, str) else v for k, v in config["data"].items()}
    own = {
        name: {
            key: "(a local file)" if key in ("notes", "observations", "labels") else value
            for key, value in entry.items()
        }
        for name, entry in config["data"]["own"].items()
    }
    node = dict(config["node"])
    for name in ENCODERS:
        checkpoint = node[name]["checkpoint"]
        if checkpoint.startswith((".", "~", "/")) or Path(checkpoint).is_dir():
            node[name] = node[name] | {"checkpoint": "(a local folder)"}
    return config | {"data": data | {"own": own}, "node": node}
