"""Run records arrive in MLflow whole, once, and the same by either way in."""

import math
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from contime.study.context import Run
from contime.study.tracking import sqlite, sync
from contime.study.tracking.records import USER, Origin, record

ORIGIN = Origin("sweep/x", "abc123", "code", "data", started=1000.0, seconds=2.0)
RUN = Run(
    "physionet",
    "stop-and-hop",
    "main",
    split=0,
    stage="sweep",
    seed=7,
    params={"knob": 0.001, "hidden": [8, 8], "note": "'); DROP TABLE runs; --"},
    metrics={"test_auroc": 0.8, "loss": 0.4, "f1 <café>": math.nan, "gap": -math.inf},
    curves={"loss": [0.9, 0.4, 0.5], "long": [float(step) for step in range(1100)]},
)
DIVERGED = replace(RUN, params={"knob": 1}, metrics={}, curves={}, failure="the loss is NaN")


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("mlflow") / "empty.db"
    sqlite.create(f"sqlite:///{path}")
    return path


@pytest.fixture
def uri(empty_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return f"sqlite:///{shutil.copy(empty_store, tmp_path / 'with space.db')}"


def load(uri, *runs, protocol="paper", complete=True):
    return sync.synchronise([record(run, ORIGIN) for run in runs], uri, protocol, complete)


def shown(uri, protocol="paper", where=""):
    client = sync.MlflowClient(uri)
    experiment = client.get_experiment_by_name(f"{protocol}/physionet").experiment_id
    return client.search_runs([experiment], where, order_by=["params.knob"])


def test_the_fast_way_and_the_client_store_the_same(uri, monkeypatch):
    load(uri, RUN, DIVERGED, protocol="fast")
    monkeypatch.setattr(sqlite, "path", lambda uri: None)
    load(uri, RUN, DIVERGED, protocol="client")

    def contents(run):
        info = run.info
        curves = [
            sorted((point.step, repr(point.value), point.timestamp) for point in history)
            for name in sorted(run.data.metrics)
            for history in [sync.MlflowClient(uri).get_metric_history(info.run_id, name)]
        ]
        metrics = {name: repr(value) for name, value in run.data.metrics.items()}
        about = info.run_name, info.status, info.start_time, info.end_time, info.user_id
        return about, run.data.params, run.data.tags, metrics, curves

    assert [*map(contents, shown(uri, "fast"))] == [*map(contents, shown(uri, "client"))]


def test_a_run_holds_what_is_needed_to_compare_and_repeat_it(uri):
    load(uri, RUN, DIVERGED)
    query = "params.method = 'stop-and-hop' AND params.stage = 'sweep' AND metrics.test_auroc > 0.7"
    (run,) = shown(uri, where=query)
    assert (run.data.params["knob"], run.data.params["seed"]) == ("0.001", "7")
    assert run.data.metrics["loss"] == 0.4
    assert run.data.tags["data_hash"] == "data"
    assert run.data.tags["mlflow.source.git.commit"] == "abc123"
    (failed,) = shown(uri, where="attributes.status = 'FAILED'")
    assert failed.data.tags["failure"] == "the loss is NaN"


def test_only_what_is_new_is_loaded(uri):
    assert load(uri, RUN, RUN) == (1, 0)
    assert load(uri, RUN, DIVERGED) == (1, 0)
    assert load(uri, RUN, DIVERGED) == (0, 0)
    retrained = replace(RUN, metrics={"test_auroc": 0.9})
    assert load(uri, retrained, complete=False) == (1, 1)
    assert len(shown(uri)) == 2
    assert load(uri, retrained) == (0, 1)
    assert [run.data.metrics["test_auroc"] for run in shown(uri)] == [0.9]


@pytest.mark.parametrize("way", ["fast", "client"])
def test_other_protocols_other_users_and_runs_logged_by_hand_stay(uri, way, monkeypatch):
    if way == "client":
        monkeypatch.setattr(sqlite, "path", lambda uri: None)
    load(uri, RUN, protocol="a-b")
    (run,) = shown(uri, "a-b")
    sync.MlflowClient(uri).create_run(run.info.experiment_id, tags={USER: run.data.tags[USER]})
    assert load(uri, RUN, protocol="a-b") == (0, 0)
    assert load(uri, protocol="a_b") == (0, 0)
    monkeypatch.setenv("LOGNAME", "a colleague")
    assert load(uri, DIVERGED, protocol="a-b") == (1, 0)
    assert len(shown(uri, "a-b")) == 3


TELEMETRY_CHECK = """
import sys

def refuse_the_network(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        print(event)
        raise OSError("no network in this test")

sys.addaudithook(refuse_the_network)
from contime.study.tracking.sync import synchronise
from mlflow.telemetry.utils import is_telemetry_disabled
synchronise([], sys.argv[1], "paper", True)
print(is_telemetry_disabled())
"""


def test_mlflow_runs_with_its_telemetry_off(uri):
    # MLflow is quiet by itself under pytest and in CI, so the child gets neither's variables.
    command = [sys.executable, "-c", TELEMETRY_CHECK, uri]
    assert subprocess.check_output(command, env={}) == b"True\n"
