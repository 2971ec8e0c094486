"""The step that brings MLflow up to date with the jobs' run records."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from contime.data.stamps import data_hash
from contime.study.context import Run
from contime.study.pipeline import status
from contime.study.pipeline.lock import locked
from contime.study.pipeline.manifest import Manifest
from contime.study.pipeline.step import DATA, Outcome, Plan, Step
from contime.study.pipeline.train import RUNS, job_folder
from contime.study.tracking.records import Origin, Record, record

DATABASE = Path("mlflow.db")


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{DATABASE}"


def run(step: Step, plan: Plan) -> Outcome | None:
    return load(plan, complete=True)


def is_due(step: Step, plan: Plan, manifest: Manifest) -> bool:
    """Whether runs are still waiting for a server, or the local database was deleted."""
    local = not os.environ.get("MLFLOW_TRACKING_URI")
    return bool(manifest.notice) or (local and not DATABASE.exists())


def load(plan: Plan, complete: bool) -> Outcome | None:
    """Load the runs of the finished jobs. If that is all of them, retire runs no longer planned."""
    from contime.study.tracking.sync import Unreachable, synchronise

    try:
        # Protocols share the store, and SQLite takes one writer.
        with locked(Path(".snakemake/step-locks/mlflow.lock"), "MLflow"):
            added, retired = synchronise(
                list(_records(plan)), tracking_uri(), plan.config["protocol"], complete
            )
    except Unreachable as why:
        return Outcome(f"{why}. The runs are kept, and the next call loads them.")
    print(f"MLflow: {added} runs added, {retired} retired.")
    return None


def _records(plan: Plan) -> Iterator[Record]:
    manifests = status.read_manifests(plan)
    hashes: dict[str, str] = {}
    for step in plan.jobs():
        manifest = manifests.get(step.key)
        if manifest is None or manifest.skipped or manifest.damaged():
            continue
        for fields in json.loads((job_folder(step) / RUNS).read_bytes()):
            name = fields["dataset"]
            if name in plan.sources and name not in hashes:
                hashes[name] = data_hash(name, DATA)
            origin = Origin(
                job=step.params["job"],
                commit=manifest.commit,
                code_hash=manifest.made_from["code"],
                data_hash=hashes.get(name, ""),
                started=manifest.started,
                seconds=manifest.seconds,
            )
            yield record(Run(**fields), origin)
