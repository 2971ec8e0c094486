"""Load the study's run records into MLflow, so that its store holds each model once."""

import getpass
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from contime.study.workflow.machine import NO_TELEMETRY

# MLflow reads these on import. Its default would retry a dead server for minutes.
os.environ.update(NO_TELEMETRY)
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, ViewType
from mlflow.exceptions import MlflowException

from contime.atomic import atomic_path
from contime.data.catalog import DatasetInfo, describe
from contime.data.pipeline.manifest import data_hash
from contime.errors import InputError
from contime.hashing import digest
from contime.study.analysis.runs import Run, read_runs
from contime.study.names import model_name
from contime.study.theme import style
from contime.study.workflow.lock import locked
from contime.study.workflow.missing import record
from contime.study.workflow.provenance import Benchmark

DATABASE = Path("mlflow.db")
IDENTITY = "contime.identity"  # the tag that says which model a run is
CONTENT = "contime.content"  # the tag that says which result of training it
USER = "mlflow.user"


class Unreachable(Exception):
    """The tracking server did not take the runs."""


@dataclass(frozen=True)
class Record:
    """A trained model as MLflow shows it."""

    name: str
    params: dict[str, str]
    tags: dict[str, str]
    points: list[tuple[str, float, int]]  # metric, value, step
    times: tuple[int, int]  # the start and end of its job, in milliseconds

    @classmethod
    def of(
        cls, run: Run, job: str, info: DatasetInfo, data: str, times: tuple[int, int]
    ) -> "Record":
        """Describe a run that `job` trained on the data set whose hash is `data`."""
        own = {_name(key): _text(value) for key, value in run.params.items()}
        fields = ("dataset", "method", "variant", "stage", "split", "seed")
        params = own | {name: str(getattr(run, name)) for name in fields}
        points = _points(run)
        tags = {
            IDENTITY: digest(params),
            CONTENT: digest([points, run.failure, run.code_hash, data]),
            USER: getpass.getuser(),
            "job": job,
            "code_hash": run.code_hash,
            "data_hash": data,
            "stand_in": info.stand_in or "no",
            "ours": "yes" if "(ours)" in model_name(run.method, run.variant) else "no",
            "mlflow.runColor": style(run.method)["color"],
            "mlflow.source.name": "Snakefile",  # without it, a run's page hides the commit
            "mlflow.source.type": "LOCAL",
            "mlflow.source.git.commit": run.commit,
        }
        if run.failure:
            tags["failure"] = run.failure[:5000]
        # MLflow's lists cut a name short, so what tells a sweep's runs apart comes first.
        words = [run.method, *([f"knob={own.pop('knob')}"] if "knob" in own else [])]
        words += [f"({run.variant})"] * (run.variant != "main") + [run.stage, f"split {run.split}"]
        words += [f"seed {run.replicate}"] * (run.replicate > 0)
        words += [f"{key}={value}" for key, value in own.items()]
        return cls(" ".join(words)[:200], params, tags, points, times)


def _points(run: Run) -> list[tuple[str, float, int]]:
    """List a run's learning curves by epoch, and the scores of the model that was kept.

    MLflow shows a metric's last step, so a curve may not share its name with one of those scores.
    """
    points = []
    for name, curve in run.curves.items():
        shown = f"curve_{name}" if name.startswith("validation_") or name in run.metrics else name
        points += [
            (_name(shown), float(value), epoch) for epoch, value in enumerate(curve, start=1)
        ]
    for name, value in run.metrics.items():
        names = [name, f"best_{name}"] if name in run.curves else [name]
        points += [(_name(each), float(value), 0) for each in names]
    return points


def track(results: Path, jobs: dict[str, dict[str, str]], out: Path) -> None:
    """Load each data set's runs, and retire those of data sets that have left the protocol.

    If the server is down, `out` says so and the next call does it.
    """
    loaded = results / "mlflow"
    left = {path.stem: path for path in loaded.glob("*.json") if path.stem not in jobs}
    try:
        for dataset, folders in jobs.items():
            added, retired = load(results, dataset, folders, complete=True)
            record(loaded / f"{dataset}.json", added=added, retired=retired)
        for dataset, path in left.items():
            load(results, dataset, {}, complete=True)
            path.unlink()
    except Unreachable as why:
        record(out, f"{why}. The runs are kept, and the next call loads them.")
    else:
        record(out, experiments=[f"{results.name}/{name}" for name in jobs])


def load(results: Path, dataset: str, jobs: dict[str, str], complete: bool) -> tuple[int, int]:
    """Load a data set's runs from `Design.model_folders`; count those added, and those retired."""
    records = []
    config = json.loads((results / "config.json").read_bytes()) if jobs else {}
    for job, maker in jobs.items():
        runs = [run for run in _runs(results / job, *config["metrics"]) if run.dataset == dataset]
        if runs:
            benchmark = Benchmark.read(results, maker) or Benchmark()
            times = int(1000 * benchmark.started), int(1000 * benchmark.ended)
            data = data_hash(dataset, Path("data"))
            info = describe(dataset, config["data"])
            records += [Record.of(run, job, info, data, times) for run in runs]
    with connected() as client:
        return synchronise(client, f"{results.name}/{dataset}", records, complete)


@lru_cache(maxsize=1)  # the tasks of one source can share a job
def _runs(folder: Path, *added_metrics: str) -> list[Run]:
    return read_runs([folder], added=added_metrics)


@contextmanager
def connected() -> Iterator[MlflowClient]:
    """Open the store. No error repeats its address, which may hold a password."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{DATABASE}"
    with locked("MLflow"):  # SQLite takes one writer, and protocols share the store
        if uri == f"sqlite:///{DATABASE}" and not DATABASE.exists():
            # Made aside, since a store that was killed amid its migrations cannot be opened.
            for leftover in Path().glob(f".partial-*-{DATABASE}*"):
                leftover.unlink()
            with atomic_path(DATABASE) as scratch:
                MlflowClient(f"sqlite:///{scratch}").search_experiments()
        try:
            yield _client(uri)
        except MlflowException as error:
            if not uri.startswith(("http://", "https://")):
                raise
            raise Unreachable(
                f"the server of MLFLOW_TRACKING_URI did not answer or refused ({error.error_code})"
            ) from error


def _client(uri: str) -> MlflowClient:
    try:
        return MlflowClient(uri)
    except Exception as error:  # each kind of store has errors of its own
        raise InputError(
            f"MLFLOW_TRACKING_URI is no address that MLflow can open ({type(error).__name__}); "
            "give one such as https://host:5000 or sqlite:///runs.db, or unset it"
        ) from None


def synchronise(
    client: MlflowClient, name: str, records: list[Record], complete: bool
) -> tuple[int, int]:
    """Add what the experiment lacks, and retire what that replaces.

    With `complete`, `records` is all that the experiment should show of this user's workflow.
    """
    if not records and client.get_experiment_by_name(name) is None:
        return 0, 0
    experiment = _experiment(client, name)
    wanted = {each.tags[IDENTITY]: each for each in records}
    lacking, retired = dict(wanted), 0
    # Active runs first. One that is deleted and still current was deleted by the user.
    for run in sorted(_own_runs(client, experiment), key=lambda run: run.info.lifecycle_stage):
        tags, info = run.data.tags, run.info
        match = lacking.get(tags[IDENTITY])
        if match and match.tags[CONTENT] == tags.get(CONTENT) and info.status != "RUNNING":
            del lacking[tags[IDENTITY]]
        elif info.lifecycle_stage == "active" and (complete or tags[IDENTITY] in wanted):
            client.set_tag(info.run_id, CONTENT, "retired")
            if info.status == "RUNNING":
                client.set_terminated(info.run_id, "KILLED")
            client.delete_run(info.run_id)
            retired += 1
    for each in lacking.values():
        _upload(client, experiment, each)
    return len(lacking), retired


def _experiment(client: MlflowClient, name: str) -> str:
    found = client.get_experiment_by_name(name)
    if found and found.lifecycle_stage == "active":
        return found.experiment_id
    if found:
        # Restoring it would revive every run that was ever deleted, so it only gives up its name.
        client.restore_experiment(found.experiment_id)
        client.rename_experiment(found.experiment_id, f"{name} (deleted {found.experiment_id})")
        client.delete_experiment(found.experiment_id)
    return client.create_experiment(name)


def _own_runs(client: MlflowClient, experiment: str) -> Iterator[Any]:
    """Yield the runs that this user's workflow made, and none of a colleague's."""
    token = None
    while True:
        page = client.search_runs([experiment], run_view_type=ViewType.ALL, page_token=token)
        for run in page:
            if IDENTITY in run.data.tags and run.data.tags.get(USER) == getpass.getuser():
                yield run
        if not (token := page.token):
            return


def _upload(client: MlflowClient, experiment: str, each: Record) -> None:
    start, end = each.times
    run = client.create_run(experiment, start, each.tags, each.name).info.run_id
    metrics = [Metric(name, value, end, step) for name, value, step in each.points]
    client.log_batch(run, metrics, [Param(key, value) for key, value in each.params.items()])
    name, short_hash = each.params["dataset"], each.tags["data_hash"][:32]
    dataset = Dataset(name, short_hash, "code", json.dumps({"tags": {"contime.dataset": name}}))
    client.log_inputs(run, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])])
    # Last, so that a run which a kill cut short is known by its status.
    client.set_terminated(run, "FAILED" if "failure" in each.tags else "FINISHED", end)


def _name(key: str) -> str:
    # A class name from a user's file may hold signs that MLflow refuses.
    return re.sub(r"[^\w.\- ]", "_", key)[:250]


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value))[:6000]
