"""Kills, a second run, full disks, damaged files, and data or weights that cannot be had."""

import os
import re
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

SWEEP = "results/tiny/models/toy/faulty/main/0"
FAULTY = """
import os, resource, signal, time
from pathlib import Path
import numpy as np
from contime.early.contract import Decisions

class Model:
    def decide(self, series):
        return Decisions(series.end, np.full((len(series), 2), 0.5), series.end > 0)

def fit(task, earliness, progress):
    with open("fits.txt", "a") as fits:
        fits.write("fit ")
    while os.environ.get("FAULT") == "hold" and not Path("released").exists():
        time.sleep(0.05)
    if os.environ.get("FAULT") == "full":  # writes past 5 kB now fail, as on a full disk
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
    return Model()
"""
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


@pytest.fixture
def toy(new_study):
    """One small data set, and one method that does as FAULT says."""
    study = new_study()
    study.add_source("toy")
    (study.root / "methods/faulty.py").write_text(FAULTY)
    study.configure("early", datasets=["toy"], methods=["faulty"], earliness=[0.5])
    study.configure("node", datasets=[])
    return study


def fits(study):
    path = study.root / "fits.txt"
    return len(path.read_text().split()) if path.exists() else 0


def test_a_killed_run_resumes_and_a_second_one_waits(toy, slow_publisher):
    url, halfway = slow_publisher
    (toy.root / "mirror/toy/raw.bin").unlink()
    toy.add_source("toy", RAW, url, mirrored=False)
    toy.env |= LOOPBACK | {"CONTIME_OFFLINE": "0"}
    with toy.running("early"):
        toy.wait_for(halfway.is_set)
    assert not (toy.root / "data/raw/toy").exists()

    with toy.running("early", FAULT="hold"):
        toy.wait_for(lambda: fits(toy) == 1)
    assert toy.planned("early") == {"models/toy/faulty/main/0"}

    with toy.running("early", FAULT="hold"):
        toy.wait_for(lambda: fits(toy) == 2)
        with toy.running("early") as second:
            toy.wait_for(lambda: "Waiting for another process" in toy.read("background.log"))
            (toy.root / "released").touch()
            assert second.wait(timeout=300) == 0
    assert fits(toy) == 2 and "Nothing to be done" in toy.read("background.log")
    assert len(pd.read_parquet(toy.root / SWEEP / "predictions.parquet")) == 20


def test_missing_data_and_a_full_disk_are_picked_up_later(toy):
    toy.add_source("far", mirrored=False)
    toy.configure("early", datasets=["toy", "far"])
    progress = [sys.executable, "-m", "contime.study", "progress", "--", "collect", "--cores", "2"]
    output = toy.run(command=progress, ok=False, FAULT="full")
    assert "File too large" in output and "logs/models/toy/faulty/main/0.log" in output
    assert not (toy.root / SWEEP / "predictions.parquet").exists()

    assert re.search("far is not available: .*CONTIME_DATA/far", toy.run("collect"))
    assert "CONTIME_DATA/far" in toy.provenance()["missing"]["far"]
    assert set(pd.read_csv(toy.root / "results/tiny/metrics.csv")["dataset"]) == {"toy"}
    again = toy.run("collect")
    assert "Nothing to be done" in again and "far is not available" in again

    toy.add_source("far")
    os.truncate(toy.root / "data/raw/toy/raw.bin", 10)  # what was prepared from it stands
    before = fits(toy)
    assert "not available" not in toy.run("early")
    assert fits(toy) == before + 1


def test_a_made_up_set_b_joins_the_test_rows_once_it_can_be_had(toy):
    toy.add_source("physionet")
    toy.add_source("physionet_b", mirrored=False)
    toy.configure("data", set_b=True)
    toy.configure("early", datasets=["physionet"], methods=["stop-and-hop"])
    sweep = toy.root / "results/tiny/models/physionet/stop-and-hop/main/0"
    assert "physionet_b is not available" in toy.run("early")
    assert not pd.read_parquet(sweep / "predictions.parquet")["fresh"].any()
    toy.add_source("physionet_b")
    assert "tuning" not in " ".join(toy.planned("early"))
    toy.run("results/tiny/analysis/early")
    rows = pd.read_parquet(sweep / "predictions.parquet")
    assert rows.groupby(["knob", "fresh"]).size().tolist() == [20, 200, 20, 200]


def test_weights_that_cannot_be_had_cost_only_the_encoder_s_rows(new_study):
    study = new_study()
    study.configure("early", datasets=[])
    rules = [{"grid": {}, "job_per": [], "subsample": 200}, {"variants": ["rich"], "skip": True}]
    bert = {"checkpoint": "./mistyped", "max_tokens": 16}
    study.configure(
        "node", methods=["bert", "logistic-regression"], bert=bert, training=rules, probes={}
    )
    assert re.search("bert is not available: .*mistyped", study.run("collect"))
    metrics = pd.read_csv(study.root / "results/tiny/metrics.csv")
    assert set(metrics["method"]) == {"logistic-regression"}
    assert study.planned("collect") == set()
