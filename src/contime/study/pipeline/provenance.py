"""What made a set of results: the content of provenance.json."""

import platform
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from contime.data.stamps import data_hash
from contime.study.pipeline import machine, status
from contime.study.pipeline.directives import priorities
from contime.study.pipeline.manifest import Manifest
from contime.study.pipeline.step import DATA, Plan

PACKAGES = (
    *("contime", "numpy", "pandas", "scipy", "scikit-learn", "numba", "torch", "torchdiffeq"),
    *("lightgbm", "transformers", "snakemake", "mlflow", "dvc", "papermill", "seaborn"),
)
TIMED = ("fetch", "prepare", "analyse")  # besides the jobs: all that runs before this is written


def provenance(plan: Plan) -> dict[str, Any]:
    manifests = status.read_manifests(plan)
    missing = missing_data(plan, manifests)
    steps = [step for step in plan.steps.values() if step.half or step.rule in TIMED]
    done = {step.key: manifests[step.key] for step in steps if not manifests[step.key].skipped}
    priority = priorities(plan)
    return {
        "protocol": plan.config["protocol"],
        "config": _without_paths(plan.config),
        "commit": plan.commit,
        "dirty": plan.dirty,
        "job_commits": sorted({done[job.key].commit for job in plan.jobs() if job.key in done}),
        "data": {name: data_hash(name, DATA) for name in plan.sources if name not in missing},
        "missing": missing,
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in PACKAGES},
        "hardware": machine.hardware(),
        "wall_seconds": round(covered((m.started, m.started + m.seconds) for m in done.values())),
        "cpu_seconds": round(sum(manifest.cpu_seconds for manifest in done.values())),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "jobs": [
            {
                "key": step.key,
                "rule": step.rule,
                "half": step.half,
                "seconds": round(done[step.key].seconds, 2),
                "cpu_seconds": round(done[step.key].cpu_seconds, 2),
                "peak_mb": round(done[step.key].peak_mb),
                "threads": step.threads,
                "priority": priority[step.key],
                "needs": [key for key in step.needs if key in done],
            }
            for step in steps
            if step.key in done
        ],
    }


def missing_data(plan: Plan, manifests: Mapping[str, Manifest]) -> dict[str, str]:
    """Data set → why it is missing and how to get it."""
    fetches = {name: manifests.get(f"fetch/{source}") for name, source in plan.sources.items()}
    return {name: fetch.notice for name, fetch in fetches.items() if fetch and fetch.notice}


def covered(spans: Iterable[tuple[float, float]]) -> float:
    """The length of the union of time spans: a run's wall time, without its pauses."""
    total, reached = 0.0, float("-inf")
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def _without_paths(config: dict[str, Any]) -> dict[str, Any]:
    # This file is published, and a path to private data can say too much.
    data = {key: value and "(a local folder)" for key, value in config["data"].items()}
    own = {
        name: {
            key: "(a local file)" if key in ("notes", "observations", "labels") else value
            for key, value in entry.items()
        }
        for name, entry in config["data"]["own"].items()
    }
    node = config["node"]
    if "bert" in node and Path(node["bert"]["checkpoint"]).is_dir():
        node = node | {"bert": node["bert"] | {"checkpoint": "(a local folder)"}}
    return config | {"data": data | {"own": own}, "node": node}
