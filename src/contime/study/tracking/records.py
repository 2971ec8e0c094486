"""A trained model as MLflow shows it: name, parameters, tags and metrics."""

import json
import re
from dataclasses import dataclass
from typing import Any

from contime.study.context import Run
from contime.study.pipeline.manifest import digest

IDENTITY = "contime.identity"  # the tag that says which model a run is
CONTENT = "contime.content"  # the tag that says which result of training it
USER = "mlflow.user"


@dataclass(frozen=True)
class Stored:
    """A run that the workflow has put into a store."""

    run_id: str
    status: str
    identity: str
    content: str | None


@dataclass(frozen=True)
class Origin:
    """The job that trained a model."""

    job: str
    commit: str
    code_hash: str
    data_hash: str
    started: float
    seconds: float


@dataclass(frozen=True)
class Record:
    dataset: str
    name: str
    params: dict[str, str]
    tags: dict[str, str]
    points: list[tuple[str, float, int]]  # metric, value, step
    status: str  # FINISHED or FAILED
    start_ms: int
    end_ms: int


def record(run: Run, origin: Origin) -> Record:
    own = {_name(key): _text(value) for key, value in run.params.items()}
    fields = ("dataset", "method", "variant", "stage", "split", "seed")
    params = own | {name: str(getattr(run, name)) for name in fields}
    points = [
        (_name(name), float(value), epoch)
        for name, curve in run.curves.items()
        for epoch, value in enumerate(curve)
    ]
    # MLflow shows a metric's last step, so a final value that shares a curve's name goes last.
    points += [
        (_name(name), float(value), len(run.curves.get(name, ())))
        for name, value in run.metrics.items()
        if value is not None
    ]
    tags = {
        IDENTITY: digest(params),
        CONTENT: digest([points, run.failure, origin.code_hash, origin.data_hash]),
        "job": origin.job,
        "code_hash": origin.code_hash,
        "data_hash": origin.data_hash,
        "mlflow.source.git.commit": origin.commit,
    }
    if run.failure:
        tags["failure"] = run.failure[:5000]
    variant = "" if run.variant == "main" else f" ({run.variant})"
    settings = " ".join(f"{key}={value}" for key, value in own.items())
    return Record(
        dataset=run.dataset,
        name=f"{run.method}{variant} {run.stage} split {run.split} {settings}"[:200].strip(),
        params=params,
        tags=tags,
        points=points,
        status="FAILED" if run.failure else "FINISHED",
        start_ms=int(origin.started * 1000),
        end_ms=int((origin.started + origin.seconds) * 1000),
    )


def _name(key: str) -> str:
    # A class name from a user's file may hold signs that MLflow refuses.
    return re.sub(r"[^\w.\- ]", "_", key)[:250]


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value))[:6000]
