"""Kills, full disks, damaged files and servers that are down."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

RAW = b"0123456789" * 20_000
LOOPBACK = {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}


@pytest.fixture
def slow_publisher():
    """Serves RAW, but falls silent halfway through its first answer."""
    halfway, release = threading.Event(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(RAW)))
            self.end_headers()
            self.wfile.write(RAW[:100_000])
            if not halfway.is_set():
                halfway.set()
                release.wait()
            with suppress(ConnectionError):
                self.wfile.write(RAW[100_000:])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/raw.bin", halfway
        release.set()
        server.shutdown()


def test_a_run_killed_at_every_stage_ends_with_the_same_results(
    unrun_toy, finished_toy, slow_publisher, tmp_path
):
    toy = unrun_toy.copy(tmp_path / "killed again and again")
    url, halfway = slow_publisher
    shutil.rmtree(toy.root / "mirror/right")
    toy.add_source("right", RAW, url, mirrored=False)
    toy.env |= LOOPBACK | {"CONTIME_OFFLINE": "0"}
    holding = toy.root / "holding"

    with toy.running():  # fetch
        toy.wait_for(halfway.is_set)
    assert not (toy.root / "data/raw/right").exists()

    with toy.running(TOY_FAULT="hold:sweep/b"):  # training
        toy.wait_for(holding.exists)
        toy.wait_for((toy.root / "results/toy/jobs/sweep/a/manifest.json").exists)
    holding.unlink()
    assert not (toy.root / "results/toy/jobs/sweep/b").exists()

    with toy.running(TOY_FAULT="hold:report"):  # the report, and tracking as it makes its store
        toy.wait_for(holding.exists)
        toy.wait_for(lambda: any(toy.root.glob("*mlflow.db*")))

    toy.run()
    trained = [event for event in toy.events() if "/" in event]
    assert trained == ["sweep/a", "sweep/b", "tune/a", "tune/b"]
    for name in ("metrics.csv", "report/index.html"):
        assert toy.read(f"results/toy/{name}") == finished_toy.read(f"results/toy/{name}")
    assert toy.tracked() == finished_toy.tracked()
    assert not list(toy.root.glob("results/toy/jobs/**/.partial*"))
    assert not list(toy.root.glob(".partial*"))


def test_a_second_run_waits_for_a_live_one_and_for_the_job_that_outlived_it(toy):
    toy.configure("early", knobs=[1, 2, 3])
    target = ("--until", "sweep")
    with toy.running(*target, TOY_FAULT="hold:sweep/a") as first:
        toy.wait_for((toy.root / "holding").exists)
        with toy.running(*target) as second:
            toy.wait_for(lambda: "Waiting for another process" in toy.read("background.log"))
            first.kill()  # Snakemake alone: its job goes on
            log = toy.root / "results/toy/logs/sweep/a.log"
            toy.wait_for(lambda: log.exists() and "Waiting for another" in log.read_text())
            (toy.root / "released").touch()
            assert second.wait(timeout=300) == 0
    assert toy.events() == ["sweep/a", "sweep/b"]


def test_a_full_disk_fails_that_job_alone_and_leaves_no_result(toy):
    toy.configure("early", knobs=[1, 2, 3])
    progress = [sys.executable, "-m", "contime.study", "progress", "--", "all", "--cores", "2"]
    output = toy.run(command=progress, ok=False, TOY_FAULT="full:sweep/a")
    assert "File too large" in output and "results/toy/logs/sweep/a.log" in output
    assert toy.events() == ["sweep/a", "sweep/b"]
    assert not (toy.root / "results/toy/jobs/sweep/a/manifest.json").exists()
    assert {step for step in toy.planned() if step.startswith("sweep")} == {"sweep/a"}


def test_damaged_files_never_pass_for_results(toy):
    jobs = toy.root / "results/toy/jobs"
    os.truncate(jobs / "sweep/a/scores.txt", 10)
    os.truncate(jobs / "tune/b/manifest.json", 10)
    same_size = jobs / "sweep/b/scores.txt"
    same_size.write_bytes(bytes(same_size.stat().st_size))
    toy.run("--until", "sweep")
    assert toy.events() == ["sweep/a", "sweep/b", "tune/b"]


def test_a_truncated_report_is_made_again(toy):
    os.truncate(toy.root / "results/toy/report/index.html", 6)
    assert toy.planned() == {"report/page"}


@contextmanager
def mlflow_server(toy, port):
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri"]
    command += ["sqlite:///mlflow.db", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (toy.root / "background.log").open("a") as log:
        server = subprocess.Popen(
            command,
            cwd=toy.root,
            env=toy.env | quiet,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        toy.wait_for(lambda: "Application startup complete" in toy.read("background.log"))
        yield
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_runs_reach_a_server_that_was_down_once_each_despite_a_kill(toy):
    toy.configure("early", knobs=list(range(1, 21)))
    with socket.socket() as reserved:  # ours, and not listening
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        toy.env |= LOOPBACK | {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}"}
        assert "MLflow is not available" in toy.run()
    assert toy.events() == ["figures", "report", "sweep/a", "sweep/b"]

    with mlflow_server(toy, port):
        with toy.running():
            toy.wait_for(lambda: any(status == "RUNNING" for _, status in toy.tracked()))
        assert len(toy.tracked()) < 42
        assert "not available" not in toy.run()
    runs = toy.tracked()
    assert len(runs) == len(set(runs)) == 42
    assert {status for _, status in runs} == {"FINISHED"}
    assert toy.events() == []
