"""Timings of what a practitioner runs: reading, fitting, predicting and streaming.

    python -m benchmarks.interfaces [OBS LABELS]

prints the wall time and peak memory of each command, start-up included, on a long CSV with numeric
times and two classes. Without files it simulates one of PhysioNet's size. `measure` is the short
part that `make bench` runs.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from contime import EarlyClassifier
from contime.data.readers import read_observations
from contime.early.predictor import Predictor
from contime.holdout import set_aside

ROWS_PER_STAY, VARIABLES, HOURS = 437, 41, 48  # as in PhysioNet 2012, set A


def simulated(stays: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    random = np.random.default_rng(0)
    label = (random.random(stays) < 0.14).astype(int)
    stay = np.repeat(np.arange(stays), ROWS_PER_STAY)
    moments = random.integers(0, HOURS * 60 + 1, (stays, 75)) / 60
    when = np.sort(np.take_along_axis(moments, random.integers(0, 75, (stays, ROWS_PER_STAY)), 1))
    variable = random.integers(0, VARIABLES, len(stay))
    value = random.normal(80 + 5 * label[stay] * (variable < 8), 10).round(1)
    names = np.array([f"v{index}" for index in range(VARIABLES)])[variable]
    observations = pd.DataFrame(
        {"id": stay, "time": when.ravel(), "variable": names, "value": value}
    )
    return observations, pd.DataFrame({"id": np.arange(stays), "label": label})


def measure() -> list[tuple[str, float, float]]:
    """Reading beside pandas with no checks; the stream beside deciding afresh at each new time."""
    observations, labels = simulated(4000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "obs.csv")
        observations.to_csv(path, index=False)
        reading = (
            _seconds(lambda: pd.read_csv(path, dtype={"id": str})),
            _seconds(lambda: read_observations(path)),
        )
    fitted = EarlyClassifier(holdout=0).fit(observations[observations["id"] < 400], labels[:400])
    live = observations[observations["id"].between(400, 419)]

    def afresh() -> None:
        predictor = fitted.predictor_
        series = predictor.timeline.series(read_observations(live), predictor.variables)
        for index in range(len(series)):
            one = series.take(np.array([index]))
            for now in np.unique(one.time):
                seen = one.time <= now
                known = (one.time[seen], one.variable[seen], one.value[seen], one.variables)
                prefix = one.build(one.ids, one.owner[seen], *known)
                if predictor.model.decide(prefix).stopped[0]:
                    break

    def streamed() -> None:
        stream = fitted.stream()
        for row in live.itertuples(index=False):
            stream.push(*row)
        stream.close()

    streamed()  # compiles or loads what both use
    return [("read-long-csv", *reading), ("stream", _seconds(afresh), _seconds(streamed))]


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _command(name: str, *arguments: object, source: Path = Path(os.devnull)) -> tuple[float, float]:
    """Run contime, and give its wall seconds and peak megabytes."""
    # A child's peak memory starts at its parent's, so a small process stands between the two.
    launcher = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "usage = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, "-m", "contime.cli"]
    with source.open("rb") as lines:
        start = time.perf_counter()
        printed = subprocess.check_output([*command, *map(str, arguments)], stdin=lines)
        wall = time.perf_counter() - start
    cpu, megabytes = map(float, printed.split())
    print(f"{name}: {wall:.2f} s ({cpu:.2f} s of CPU), {megabytes:.0f} MB", flush=True)
    return wall, megabytes


def _repeated(table: pd.DataFrame, copies: int, path: Path) -> Path:
    with path.open("w") as file:
        for copy in range(copies):
            renamed = table.assign(id=f"{copy}-" + table["id"].astype(str))
            renamed.to_csv(file, index=False, header=copy == 0)
    return path


def _unseen_quality(observations: pd.DataFrame, labels: pd.DataFrame, folder: Path) -> None:
    classes, codes = np.unique(labels["label"], return_inverse=True)
    seen, unseen = (labels.iloc[rows] for rows in set_aside(codes, 0.2, seed=1))
    train, test, known, model, out = (folder / name for name in "abcde")
    observations[observations["id"].isin(seen["id"])].to_csv(train, index=False)
    observations[observations["id"].isin(unseen["id"])].to_csv(test, index=False)
    seen.to_csv(known, index=False)
    _command("fit on four fifths", "early", "fit", train, known, "--out", model)
    _command("predict the other fifth", "early", "predict", model, test, "--out", out)
    made = pd.read_csv(out, dtype={"id": str}).merge(unseen, on="id", suffixes=("_given", ""))
    score = roc_auc_score(made["label"] == classes[1], made[f"p_{classes[1]}"])
    halt = made["halt_time"].mean() / Predictor.load(model)[0].timeline.horizon
    print(f"unseen series: AUROC {score:.3f}, mean halt {halt:.3f} of the horizon (0.25 wanted)")


def _timings(observations: pd.DataFrame, labels: pd.DataFrame, folder: Path) -> None:
    model, out = folder / "model", folder / "decisions.csv"
    _command("--help", "--help")
    for copies in (1, 10):
        table = _repeated(observations, copies, folder / "obs.csv")
        known = _repeated(labels, copies, folder / "labels.csv")
        _command(f"fit, input × {copies}", "early", "fit", table, known, "--out", model)
        _command(f"predict, input × {copies}", "early", "predict", model, table, "--out", out)
        if copies == 1:
            _stream_and_long_series(observations, model, folder)


def _stream_and_long_series(observations: pd.DataFrame, model: Path, folder: Path) -> None:
    table, out, lines = folder / "obs.csv", folder / "decisions.csv", folder / "live.jsonl"
    halt = ("0-" + observations["id"]).map(pd.read_csv(out, index_col="id")["halt_time"])
    # Lines of decided series cost almost nothing, so the second rate leaves them out.
    for name, rows in (("all", observations), ("open", observations[observations["time"] <= halt])):
        rows.sort_values("time", kind="stable").to_json(lines, orient="records", lines=True)
        wall, _ = _command(f"stream, {name} series", "early", "stream", model, source=lines)
        print(f"  {len(rows) / wall:,.0f} observations a second")

    moments = np.linspace(0, observations["time"].max(), 200_000)
    long = observations.sample(len(moments), replace=True, random_state=0)
    long.assign(id="long", time=moments).to_csv(table, mode="a", header=False, index=False)
    _command(
        "predict, plus one series of 200,000 times", "early", "predict", model, table, "--out", out
    )


def main(paths: list[str]) -> None:
    tables = [pd.read_csv(path, dtype={"id": str}) for path in paths] or simulated(4000)
    observations, labels = (table.astype({"id": str}) for table in tables)
    with tempfile.TemporaryDirectory() as folder:
        _unseen_quality(observations, labels, Path(folder))
        _timings(observations, labels, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
