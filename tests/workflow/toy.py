"""A study whose jobs take milliseconds, for testing the workflow around them.

conftest.py puts this module into a copy of the package, in place of the real plans, analyses and
report. Each job adds a line to events.txt. TOY_FAULT, such as "hold:sweep/b", injects a fault.
"""

import os
import resource
import signal
import time
from pathlib import Path

from contime.study.context import Run
from contime.study.job import Job


def event(name):
    fault, _, place = os.environ.get("TOY_FAULT", "").partition(":")
    if place == name and fault == "hold":
        Path("holding").touch()
        while not Path("released").exists():
            time.sleep(0.05)
    if place == name and fault == "full":  # writes past 5 kB now fail, as on a full disk
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
    with open("events.txt", "a") as events:
        events.write(f"{name}\n")


def jobs(config):
    toy = config["early"]
    return [
        job
        for dataset, method in toy["models"]
        for job in (
            Job(
                "tune",
                method,
                "contime.toy:train",
                {"name": f"tune/{method}", "dataset": dataset, "knobs": [0]},
                datasets=(dataset,),
                code=(f"contime.toy_{method}",),
            ),
            Job(
                "sweep",
                method,
                "contime.toy:train",
                {"name": f"sweep/{method}", "dataset": dataset, "knobs": toy["knobs"]},
                datasets=(dataset,),
                needs=(f"tune/{method}",),
                mem_mb=toy.get("mem_mb", 100),
                gpu=True,
            ),
        )
    ]


def train(context):
    name, dataset, knobs = (context.params[key] for key in ("name", "dataset", "knobs"))
    stage, method = name.split("/")
    (context.out / "threads.txt").write_text(os.environ["NUMBA_NUM_THREADS"])
    event(name)
    (context.out / "scores.txt").write_text(f"{context.fingerprint}\n" * 100)
    return [
        Run(dataset, method, "main", 0, stage, 1, {"knob": knob}, {"auroc": 0.5}, {"loss": [2, 1]})
        for knob in knobs
    ]


def analyse(config, jobs, data, missing, out):
    rows = [f"{key},{(folder / 'scores.txt').read_text()[:8]}" for key, folder in jobs.items()]
    (out / "metrics.csv").write_text("\n".join(["job,value", *sorted(rows)]))
    (out / "claims.csv").write_text("\n".join(["missing", *missing]))


def draw(results):
    event("figures")
    (results / "figures").mkdir(exist_ok=True)
    (results / "figures/curve.png").write_text("a picture")


def assemble(results):
    (results / "report/index.html").write_text("<html>")
    event("report")
    text = (results / "metrics.csv").read_text() + (results / "claims.csv").read_text()
    (results / "report/index.html").write_text(f"<html>{text}</html>")
    (results / "report/README.md").write_text(text)
