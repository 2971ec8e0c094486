"""Record what made a set of results, as the content of provenance.json."""

import csv
import platform
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from contime.data.catalog import PATH_KEYS
from contime.data.layout import ROOT
from contime.data.pipeline.manifest import data_hash
from contime.study.train.context import read_runs
from contime.study.train.fit import ENCODERS
from contime.study.workflow import machine
from contime.study.workflow.grid import HALVES, Design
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
        """Read a job's benchmark. It has none if another protocol ran it, as one may for data."""
        path = results / "benchmarks" / f"{job}.tsv"
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        for row in csv.DictReader(lines, delimiter="\t"):
            values = (row[name] for name in ("s", "cpu_time", "max_rss"))
            return cls(
                path.stat().st_mtime, *(0.0 if v in ("NA", "-") else float(v) for v in values)
            )
        return None


def provenance(results: Path, design: Design) -> dict[str, Any]:
    """Return the config, versions, data hashes, hardware and job times of a finished run."""
    config = design.config
    prepared = {name: design.prepared(info.source) for name, info in design.datasets.items()}
    missing = {name: why for name, path in prepared.items() if (why := why_missing(path))}
    models = [results / job.folder for job in design.select("tune", "sweep", "fit")]
    rules = {str(path.parent.relative_to(ROOT)): "prepare" for path in prepared.values()}
    rules |= {folder: job.rule for folder, job in design.scheduled.items()}
    rules |= {f"analyse/{half}": "analyse" for half in HALVES}
    timed = {key: found for key in rules if (found := Benchmark.read(results, key))}
    commit, dirty = machine.code_version()
    study_commit, study_dirty = machine.study_version()
    return {
        "protocol": config["protocol"],
        "config": _without_paths(config),
        "commit": commit,
        "dirty": dirty,
        "study_commit": study_commit,
        "study_dirty": study_dirty,
        "job_commits": sorted({run.commit for run in read_runs(models)}),
        "data": {name: data_hash(name, ROOT) for name in prepared if name not in missing},
        "missing": missing,
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in PACKAGES},
        "hardware": machine.hardware(),
        "wall_seconds": round(covered((each.started, each.ended) for each in timed.values())),
        "core_seconds": round(sum(each.seconds for each in timed.values())),
        "cpu_seconds": round(sum(each.cpu_seconds for each in timed.values())),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "jobs": [
            {"key": key, "rule": rules[key]} | {name: getattr(each, name) for name in MEASURED}
            for key, each in timed.items()
        ],
    }


def covered(spans: Iterable[tuple[float, float]]) -> float:
    """Return the length of the union of time spans: a run's wall time, without its pauses."""
    total, reached = 0.0, float("-inf")
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def _without_paths(config: dict[str, Any]) -> dict[str, Any]:
    # This file is published, and a path to private data can say too much.
    data = {k: "(a local folder)" if isinstance(v, str) else v for k, v in config["data"].items()}
    own = {
        name: {key: "(a local file)" if key in PATH_KEYS else value for key, value in entry.items()}
        for name, entry in config["data"]["own"].items()
    }
    node = dict(config["node"])
    for name in ENCODERS:
        checkpoint = node[name]["checkpoint"]
        if checkpoint.startswith((".", "~", "/")) or Path(checkpoint).is_dir():
            node[name] = node[name] | {"checkpoint": "(a local folder)"}
    return config | {"data": data | {"own": own}, "node": node}
