"""Load the study's run records into MLflow, so that its store holds each model once."""

import getpass
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from contime.study.workflow.machine import NO_TELEMETRY

# MLflow reads these on import. Its default would retry a dead server for minutes.
os.environ.update(NO_TELEMETRY)
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")

import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, ViewType
from mlflow.exceptions import MlflowException

from contime.atomic import atomic_path
from contime.data.catalog import DatasetInfo, describe
from contime.data.pipeline.manifest import data_hash
from contime.errors import InputError
from contime.hashing import digest
from contime.study.analysis.metrics import observed
from contime.study.names import model_name
from contime.study.theme import style
from contime.study.train.context import Run, read_runs
from contime.study.workflow.lock import locked
from contime.study.workflow.missing import record
from contime.study.workflow.provenance import Benchmark

DATABASE = Path("mlflow.db")
IDENTITY = "contime.identity"  # the tag that says which model a run is
CONTENT = "contime.content"  # the tag that says which result of training it
USER = "mlflow.user"
TABLES = {"validation": "validation.parquet", "test": "predictions.parquet"}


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
        fields, own = ("dataset", "method", "variant", "stage", "split", "seed"), {}
        for key, value in run.params.items():  # an added method may take a `method` or a `seed`
            text = value if isinstance(value, str) else json.dumps(value)
            own[f"model_{key}" if key in fields else _name(key)] = text[:6000]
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
        points += [(shown, value, epoch) for epoch, value in enumerate(curve, start=1)]
    for name, value in run.metrics.items():
        names = [name, f"best_{name}"] if name in run.curves else [name]
        points += [(each, value, 0) for each in names]
    return [(_name(name), float(value), step) for name, value, step in points]


def track(results: Path, jobs: dict[str, dict[str, str]], out: Path) -> None:
    """Load each data set's runs, and retire those of data sets that have left the protocol.

    If the server is down, `out` says so and the next call does it.
    """
    loaded = results / "mlflow"  # has a file for each data set that was ever loaded
    try:
        for dataset in sorted({*jobs, *(path.stem for path in loaded.glob("*.json"))}):
            added, retired = load(results, dataset, jobs.get(dataset, {}), complete=True)
            record(loaded / f"{dataset}.json", added=added, retired=retired)
    except Unreachable as why:
        record(out, f"{why}. The runs are kept, and the next call loads them.")
    else:
        record(out, experiments=[f"{results.name}/{name}" for name in jobs])


def load(results: Path, dataset: str, jobs: dict[str, str], complete: bool) -> tuple[int, int]:
    """Load a data set's runs from `Design.model_folders`; count those added, and those retired."""
    records = []
    config = json.loads((results / "config.json").read_bytes()) if jobs else {}
    for job, maker in jobs.items():
        if runs := [r for r in scored(results / job, *config["metrics"]) if r.dataset == dataset]:
            benchmark = Benchmark.read(results, maker) or Benchmark()
            times = int(1000 * benchmark.started), int(1000 * benchmark.ended)
            data = data_hash(dataset, Path("data"))
            info = describe(dataset, config["data"])
            records += [Record.of(run, job, info, data, times) for run in runs]
    with connected() as client:
        return synchronise(client, f"{results.name}/{dataset}", records, complete)


@lru_cache(maxsize=1)  # the tasks of one source can share a job
def scored(folder: Path, *added_metrics: str) -> list[Run]:
    """Read a job's models, with the `validation_*` and `test_*` scores of their stored rows."""
    runs = read_runs([folder])
    for part, name in TABLES.items():
        table = pd.read_parquet(folder / name) if (folder / name).exists() else pd.DataFrame()
        for (index, variant), rows in table.groupby(["run", "variant"]) if len(table) else ():
            if (run := runs[index]).variant == variant:  # not, say, its rows on shuffled notes
                scores = observed(rows.dropna(axis="columns", how="all"), added_metrics)
                run.metrics.update({f"{part}_{metric}": value for metric, value in scores.items()})
    return runs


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
            client = MlflowClient(uri)
        except Exception as error:  # each kind of store has errors of its own
            raise InputError(
                f"MLFLOW_TRACKING_URI is no address that MLflow can open ({type(error).__name__}); "
                "give one such as https://host:5000 or sqlite:///runs.db, or unset it"
            ) from None
        try:
            yield client
        except MlflowException as error:
            if not uri.startswith(("http://", "https://")):
                raise
            raise Unreachable(
                f"the server of MLFLOW_TRACKING_URI did not answer or refused ({error.error_code})"
            ) from error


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


def _own_runs(client: MlflowClient, experiment: str) -> list[Any]:
    """List the runs that this user's workflow made, and none of a colleague's."""
    search = partial(client.search_runs, [experiment], run_view_type=ViewType.ALL)
    runs = [*(page := search())]
    while page.token:
        runs += (page := search(page_token=page.token))
    user = getpass.getuser()
    return [run for run in runs if IDENTITY in run.data.tags and run.data.tags.get(USER) == user]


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
