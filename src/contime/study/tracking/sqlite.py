"""The fast way into and out of a SQLite store.

MLflow's client commits five times for each run and builds an object for each point of a curve.
Here an experiment's runs go into the same tables in one transaction, which a kill cannot split.
A test holds the two ways to the same result.
"""

import math
import sqlite3
import sys
import uuid
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from sqlalchemy import make_url

from contime.atomic import atomic_path
from contime.study.tracking.records import CONTENT, IDENTITY, USER, Record, Stored

COLUMNS = {
    "runs": "run_uuid, name, experiment_id, user_id, status, start_time, end_time, artifact_uri, "
    "lifecycle_stage, source_type, source_name, entry_point_name, source_version",
    "tags": "run_uuid, key, value",
    "params": "run_uuid, key, value",
    "metrics": "run_uuid, key, value, is_nan, step, timestamp",
    "latest_metrics": "run_uuid, key, value, is_nan, step, timestamp",
}


def path(uri: str) -> Path | None:
    """The database file, if the address names one."""
    database = make_url(uri).database if uri.startswith("sqlite:") else None
    return Path(database) if database else None


def create(uri: str) -> None:
    """Make a new store aside, since one killed amid its migrations cannot be opened again."""
    target = path(uri)
    if target and not target.exists():
        for leftover in target.parent.glob(f".partial-*-{target.name}*"):
            leftover.unlink()
        with atomic_path(target) as scratch:
            MlflowClient(f"sqlite:///{scratch}").search_experiments()


def own_runs(uri: str, experiment: str, user: str) -> list[Stored]:
    """MLflow's own search would load every parameter and metric of each run."""
    tag = "(SELECT value FROM tags WHERE key = ? AND tags.run_uuid = runs.run_uuid)"
    query = (
        f"SELECT run_uuid, status, {tag} AS identity, {tag} FROM runs WHERE experiment_id = ? "
        f"AND lifecycle_stage = 'active' AND identity IS NOT NULL AND {tag} = ?"
    )
    with _connected(uri) as connection:
        rows = connection.execute(query, (IDENTITY, CONTENT, experiment, USER, user))
        return [Stored(*row) for row in rows]


def insert(uri: str, experiment: Any, records: list[Record], user: str) -> None:
    rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for record in records:
        run = uuid.uuid4().hex
        artifacts = f"{experiment.artifact_location}/{run}/artifacts"
        about = (run, record.name, experiment.experiment_id, user, record.status)
        times = (record.start_ms, record.end_ms)
        rows["runs"].append((*about, *times, artifacts, "active", "UNKNOWN", "", "", ""))
        tags = record.tags | {USER: user, "mlflow.runName": record.name}
        rows["tags"] += [(run, *tag) for tag in tags.items()]
        rows["params"] += [(run, *param) for param in record.params.items()]
        points = [
            (run, name, *_stored(value), step, record.end_ms) for name, value, step in record.points
        ]
        rows["metrics"] += points
        rows["latest_metrics"] += {point[1]: point for point in points}.values()
    with _connected(uri) as connection, connection:
        connection.execute("PRAGMA cache_size = -200000")  # kB: the indexes grow all over
        for table, columns in COLUMNS.items():
            marks = ", ".join("?" for _ in columns.split(","))
            connection.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows[table])


def _connected(uri: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(str(path(uri)), timeout=60))


def _stored(value: float) -> tuple[float, bool]:
    """MLflow's encoding of NaN and infinity."""
    if math.isnan(value):
        return 0.0, True
    return max(-sys.float_info.max, min(value, sys.float_info.max)), False
