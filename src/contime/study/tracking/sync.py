"""Making an MLflow store hold each record exactly once, whatever happened to earlier tries."""

import getpass
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from contime.study.pipeline.execute import NO_TELEMETRY

# MLflow reads these on import. Its default would retry a dead server for minutes.
os.environ.update(NO_TELEMETRY)
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, ViewType
from mlflow.exceptions import MlflowException
from mlflow.utils.uri import is_http_uri

from contime.study.tracking import sqlite
from contime.study.tracking.records import CONTENT, IDENTITY, USER, Record, Stored


class Unreachable(Exception):
    """The tracking server did not take the runs."""


def synchronise(records: list[Record], uri: str, protocol: str, complete: bool) -> tuple[int, int]:
    """Add what is new and retire what it replaces. Returns those two counts.

    There is one experiment per data set. With `complete`, `records` is all that the protocol
    has, and this user's other runs in its experiments are retired too.
    """
    by_dataset: dict[str, dict[str, Record]] = defaultdict(dict)
    for record in records:
        by_dataset[record.dataset][record.tags[IDENTITY]] = record
    sqlite.create(uri)
    added = retired = 0
    try:
        client = MlflowClient(uri)
        if complete:
            for known in client.search_experiments(filter_string=f"name LIKE '{protocol}/%'"):
                if known.name.startswith(f"{protocol}/"):  # LIKE takes _ for any character
                    by_dataset.setdefault(known.name.removeprefix(f"{protocol}/"), {})
        for dataset, wanted in by_dataset.items():
            experiment = _experiment(client, f"{protocol}/{dataset}")
            stored = _own_runs(client, uri, experiment.experiment_id)
            new, stale = _compare(stored, wanted, complete)
            for run in stale:
                if run.status == "RUNNING":
                    client.set_terminated(run.run_id, "KILLED")
                client.delete_run(run.run_id)
            if sqlite.path(uri):
                sqlite.insert(uri, experiment, new, getpass.getuser())
            else:
                for record in new:
                    _upload(client, experiment.experiment_id, record)
            added, retired = added + len(new), retired + len(stale)
    except MlflowException as error:
        if not is_http_uri(uri):
            raise
        # The error's own text can repeat a password from the address.
        raise Unreachable(
            f"the server of MLFLOW_TRACKING_URI did not answer or refused ({error.error_code})"
        ) from error
    return added, retired


def _experiment(client: MlflowClient, name: str) -> Any:
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return client.get_experiment(client.create_experiment(name))
    if experiment.lifecycle_stage != "active":
        client.restore_experiment(experiment.experiment_id)
    return experiment


def _compare(
    stored: Iterable[Stored], wanted: dict[str, Record], complete: bool
) -> tuple[list[Record], list[Stored]]:
    """The records that the experiment lacks, and its runs that should go."""
    lacking, stale = dict(wanted), []
    for run in stored:
        record = lacking.get(run.identity)
        if record and (record.tags[CONTENT], record.status) == (run.content, run.status):
            del lacking[run.identity]
        elif complete or run.identity in wanted:
            stale.append(run)
    return list(lacking.values()), stale


def _own_runs(client: MlflowClient, uri: str, experiment: str) -> Iterator[Stored]:
    """The runs that this user's workflow made. Those of colleagues on a server are left alone."""
    token, user = None, getpass.getuser()
    if sqlite.path(uri):
        yield from sqlite.own_runs(uri, experiment, user)
        return
    while True:
        page = client.search_runs(
            [experiment], run_view_type=ViewType.ACTIVE_ONLY, page_token=token
        )
        for run in page:
            tags = run.data.tags
            if IDENTITY in tags and tags.get(USER) == user:
                yield Stored(run.info.run_id, run.info.status, tags[IDENTITY], tags.get(CONTENT))
        if not (token := page.token):
            return


def _upload(client: MlflowClient, experiment: str, record: Record) -> None:
    tags = record.tags | {USER: getpass.getuser()}
    run = client.create_run(experiment, record.start_ms, tags, record.name).info.run_id
    metrics = [Metric(name, value, record.end_ms, step) for name, value, step in record.points]
    params = [Param(key, value) for key, value in record.params.items()]
    client.log_batch(run, metrics, params)  # the client cuts it into batches of the allowed size
    # Last, so that a run which a kill cut short is known by its status.
    client.set_terminated(run, record.status, record.end_ms)
