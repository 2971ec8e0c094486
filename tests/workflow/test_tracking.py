"""Run records arrive in MLflow whole and once, and what a user deleted stays deleted."""

import math
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from contime.data.catalog import describe
from contime.errors import InputError
from contime.study.train.context import Run
from contime.study.workflow import tracking
from contime.study.workflow.missing import why_missing

RUN = Run(
    "physionet",
    "stop-and-hop",
    "main",
    split=0,
    stage="sweep",
    seed=7,
    params={"knob": 0.001, "hidden": [8, 8], "note": "'); DROP TABLE runs; --"},
    metrics={
        "test_auroc": 0.8,
        "loss": 0.4,
        "best_epoch": 2,
        "f1 <café>": math.nan,
        "gap": -math.inf,
    },
    commit="abc123",
    curves={"loss": [0.9, 0.4, 0.5], "long": [float(step) for step in range(1100)]},
)
DIVERGED = replace(RUN, params={"knob": 1}, metrics={}, curves={}, failure="the loss is NaN")


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("mlflow") / "empty.db"
    tracking.MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture
def client(empty_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tracking.MlflowClient(f"sqlite:///{shutil.copy(empty_store, tmp_path / 'a store.db')}")


def load(client, *runs, complete=True):
    info = replace(describe("physionet"), stand_in="a survey")
    records = [tracking.Record.of(run, "a/job", info, "data", (1000, 3000)) for run in runs]
    return tracking.synchronise(client, "paper/physionet", records, complete)


def shown(client, where=""):
    experiment = client.get_experiment_by_name("paper/physionet").experiment_id
    return client.search_runs([experiment], where, order_by=["params.knob"])


def test_a_run_holds_what_is_needed_to_compare_and_repeat_it(client):
    load(client, RUN, DIVERGED)
    query = "params.method = 'stop-and-hop' AND params.stage = 'sweep' AND metrics.test_auroc > 0.7"
    (run,) = shown(client, query)
    assert (run.data.params["knob"], run.data.params["seed"]) == ("0.001", "7")
    assert run.data.tags["mlflow.source.git.commit"] == "abc123"
    assert run.data.tags["mlflow.source.name"]
    curve = {
        point.step: point.value
        for point in client.get_metric_history(run.info.run_id, "curve_loss")
    }
    assert curve == {1: 0.9, 2: 0.4, 3: 0.5}
    assert curve[run.data.metrics["best_epoch"]] == run.data.metrics["best_loss"]
    (failed,) = shown(client, "attributes.status = 'FAILED'")
    assert failed.data.tags["failure"] == "the loss is NaN"


def test_a_run_describes_the_kept_model_its_data_and_whose_method_it_is(client):
    kept, curves = {"validation_halt_time": 0.15}, {"validation_halt_time": [0.1, 0.15, 1.0]}
    load(
        client,
        replace(RUN, variant="time-priced", metrics=kept, curves=curves, replicate=2),
        DIVERGED,
    )
    ours, theirs = shown(client)
    assert ours.data.metrics["validation_halt_time"] == 0.15
    assert ours.info.run_name.startswith(
        "stop-and-hop knob=0.001 (time-priced) sweep split 0 seed 2"
    )
    assert [run.data.tags["ours"] for run in (ours, theirs)] == ["yes", "no"]
    assert ours.data.tags["stand_in"] == "a survey"
    (used,) = ours.inputs.dataset_inputs
    assert (used.dataset.name, used.dataset.digest) == ("physionet", "data")


def test_a_method_s_keyword_may_have_the_name_of_a_field(client):
    assert load(client, *(replace(RUN, params={"method": name}) for name in "ab")) == (2, 0)
    found = {(run.data.params["method"], run.data.params["model_method"]) for run in shown(client)}
    assert found == {("stop-and-hop", "a"), ("stop-and-hop", "b")}


def test_only_what_is_new_or_was_cut_short_is_loaded(client):
    assert load(client, RUN, RUN) == (1, 0)
    assert load(client, RUN, DIVERGED) == (1, 0)
    assert load(client, RUN, DIVERGED) == (0, 0)
    retrained = replace(RUN, metrics={"test_auroc": 0.9})
    assert load(client, retrained, complete=False) == (1, 1)
    assert load(client, retrained) == (0, 1)
    assert load(client, RUN) == (1, 1)
    client.update_run(shown(client)[0].info.run_id, "RUNNING")
    assert load(client, RUN) == (1, 1)
    assert [run.data.metrics["test_auroc"] for run in shown(client)] == [0.8]


def test_what_the_user_deleted_stays_deleted(client):
    load(client, RUN, DIVERGED)
    deleted, _ = shown(client)
    by_hand = client.create_run(deleted.info.experiment_id)
    for run in deleted, by_hand:
        client.delete_run(run.info.run_id)
    assert load(client, RUN, DIVERGED) == (0, 0)
    client.delete_experiment(deleted.info.experiment_id)
    assert load(client, DIVERGED) == (1, 0) and len(shown(client)) == 1
    for run in deleted, by_hand:
        assert client.get_run(run.info.run_id).info.lifecycle_stage == "deleted"


def test_other_users_and_runs_logged_by_hand_stay(client, monkeypatch):
    load(client, RUN)
    (run,) = shown(client)
    client.create_run(run.info.experiment_id, tags={tracking.USER: run.data.tags[tracking.USER]})
    assert load(client, RUN) == (0, 0)
    monkeypatch.setenv("LOGNAME", "a colleague")
    assert load(client, DIVERGED) == (1, 0)
    assert len(shown(client)) == 3


def test_a_data_set_that_left_the_protocol_is_retired(client, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    results, out = tmp_path / "paper", tmp_path / "out.json"
    tracking.track(results, {"physionet": {}}, out)
    load(client, RUN)
    tracking.track(results, {"bimodal": {}}, out)
    assert shown(client) == [] and not why_missing(out)


def test_a_bad_address_is_one_line_without_its_password(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "htp://me:secret@127.0.0.1")
    with pytest.raises(InputError, match=r"^MLFLOW_TRACKING_URI is no address.*$") as error:
        tracking.track(tmp_path, {"physionet": {}}, tmp_path / "out.json")
    assert "secret" not in str(error.value)


def test_a_server_that_is_down_is_noted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as reserved:  # ours, and not listening
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{reserved.getsockname()[1]}")
        tracking.track(tmp_path, {"physionet": {}}, tmp_path / "out.json")
    assert "did not answer" in why_missing(tmp_path / "out.json")


TELEMETRY_CHECK = """
import sys

def refuse_the_network(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        print(event)
        raise OSError("no network in this test")

sys.addaudithook(refuse_the_network)
from contime.study.workflow.tracking import MlflowClient, synchronise
from mlflow.telemetry.utils import is_telemetry_disabled
synchronise(MlflowClient(sys.argv[1]), "paper/none", [], True)
print(is_telemetry_disabled())
"""


def test_mlflow_runs_with_its_telemetry_off(client):
    # MLflow is quiet by itself under pytest and in CI, so the child gets neither's variables.
    command = [sys.executable, "-c", TELEMETRY_CHECK, client.tracking_uri]
    assert subprocess.check_output(command, env={}) == b"True\n"
