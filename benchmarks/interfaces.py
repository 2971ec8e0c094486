"""Timings of what a practitioner runs: fitting, loading, predicting and streaming.

    python -m benchmarks.interfaces [OBS LABELS] [--scaling | --quality]

times each command, start-up included, and the library's calls, on the tutorial's files and on large
ones. OBS is a long CSV with numeric times, and LABELS has two classes. Without them, the large
series are PhysioNet's set A, or simulated at its size. `make bench` runs only `measure`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks.node import notes, seconds
from contime import EarlyClassifier, TextClassifier
from contime.data.readers import read_new
from contime.data.sources.physionet import read_outcomes, read_records
from contime.early.predictor import EarlyPredictor

EXAMPLES = Path(__file__).parents[1] / "examples"
ROWS_PER_STAY, VARIABLES, HOURS = 437, 41, 48  # as in PhysioNet 2012, set A
STAYS, NOTES, FOLDS = 4000, 5000, 5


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


def stays(folder: Path) -> tuple[Path, Path]:
    """A long CSV and its labels: PhysioNet's set A from CONTIME_DATA, or else simulated."""
    mirror = Path(os.environ.get("CONTIME_DATA", folder), "physionet2012")
    if (mirror / "set-a.tar.gz").is_file():
        rows = read_records(mirror / "set-a.tar.gz").query("variable != 'RecordID' and value != -1")
        rows = rows.assign(id=rows["stay"], time=(rows["minute"] / 60).round(4))
        died = read_outcomes(mirror / "Outcomes-a.txt").rename_axis("id").reset_index(name="label")
        tables = rows[["id", "time", "variable", "value"]], died
    else:
        tables = simulated(STAYS)
    files = folder / "observations.csv", folder / "outcomes.csv"
    for table, path in zip(tables, files, strict=True):
        table.to_csv(path, index=False)
    return files


def measure() -> list[tuple[str, float, float]]:
    """Reading beside pandas with no checks; the stream beside deciding afresh at each new time."""
    observations, labels = simulated(STAYS)
    fitted = EarlyClassifier(holdout=0).fit(observations[observations["id"] < 400], labels[:400])
    predictor = fitted.predictor_
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "obs.csv")
        observations.to_csv(path, index=False)
        reading = (
            seconds(lambda: pd.read_csv(path, dtype={"id": str}), 3),
            seconds(lambda: read_new(predictor.schema, path), 3),
        )
    live = observations[observations["id"].between(400, 419)]

    def afresh() -> None:
        series = read_new(predictor.schema, live).series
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
    return [("read-long-csv", *reading), ("stream", seconds(afresh), seconds(streamed))]


def _command(name: str, *arguments: object, source: Path = Path(os.devnull)) -> float:
    """Run contime, print what it took, and give its CPU seconds."""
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
    print(f"  {name:<36}{cpu:8.2f} s CPU {wall:7.2f} s wall {megabytes:6.0f} MB", flush=True)
    return cpu


def _call(name: str, work: Callable[[], object]) -> None:
    print(f"  {name:<36}{seconds(work, repeats=2):8.4f} s CPU", flush=True)


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"id": str})


def _early(table: Path, labels: Path, folder: Path) -> None:
    model, out, lines = folder / "model", folder / "decisions.csv", folder / "live.jsonl"
    rows = _read(table).sort_values("time", kind="stable")
    print(f"{rows['id'].nunique():,} series, {len(rows):,} observations")
    _command("early fit", "early", "fit", table, labels, "--out", model)
    _command("early predict", "early", "predict", model, table, "--out", out)
    page, other = folder / "page.html", folder / "other"
    _command("early evaluate", "early", "evaluate", model, table, labels, "--out", page)
    _command("early explain", "early", "explain", model, table, "--out", folder / "parts.csv")
    _command("early tune", "early", "tune", model, "--earliness", 0.5, "--out", other)
    _command("inspect", "inspect", model)
    # Lines of decided series cost less, so they would flatter the rate.
    rows = rows[rows["time"] <= rows["id"].map(_read(out).set_index("id")["halt_time"])]
    rows.to_json(lines, orient="records", lines=True)
    cpu = _command("early stream", "early", "stream", model, source=lines)
    print(f"    {len(rows):,} observations of undecided series, {len(rows) / cpu:,.0f} a second")
    _call("EarlyClassifier.load", partial(EarlyClassifier.load, model))
    loaded = EarlyClassifier.load(model)
    _call("decide, from the file", partial(loaded.decide, table))
    _call("evaluate", partial(loaded.evaluate, table, labels))
    _call("explain", partial(loaded.explain, table))


def _text(table: Path, folder: Path) -> None:
    model, texts = folder / "model", _read(table)["text"]
    print(f"{len(texts):,} notes")
    _command("text fit", "text", "fit", table, "--out", model)
    _command("text predict", "text", "predict", model, table, "--out", folder / "labels.csv")
    _command("text evaluate", "text", "evaluate", model, table, "--out", folder / "page.html")
    _call("TextClassifier.load", partial(TextClassifier.load, model))
    _call("predict_proba", partial(TextClassifier.load(model).predict_proba, texts))


def _timings(table: Path, labels: Path, folder: Path) -> None:
    _command("--help", "--help")
    _early(EXAMPLES / "vitals.csv", EXAMPLES / "outcomes.csv", folder)
    _early(table, labels, folder)
    many = notes(NOTES, seed=0)
    generated = pd.DataFrame({"text": many.inputs, "label": many.labels})
    generated.to_csv(folder / "notes.csv", index_label="id")
    _text(EXAMPLES / "notes.csv", folder)
    _text(folder / "notes.csv", folder)


def repeated(path: Path, target: Path, copies: int = 10) -> Path:
    """Copies of a CSV whose first column is the id, under new ids."""
    header, *rows = path.read_text(encoding="utf-8").splitlines()
    with target.open("w", encoding="utf-8") as file:
        print(header, file=file)
        for copy in range(copies):
            file.writelines(f"{copy}-{row}\n" for row in rows)
    return target


def _scaling(table: Path, labels: Path, folder: Path) -> None:
    def fit_and_predict(title: str, table: Path, labels: Path) -> None:
        print(title)
        model = folder / "model"
        _command("early fit", "early", "fit", table, labels, "--out", model)
        out = folder / "out.csv"
        _command("early predict", "early", "predict", model, table, "--out", out)
        _command("early evaluate", "early", "evaluate", model, table, labels)
        _command("early explain", "early", "explain", model, table, "--out", out)

    more, more_labels = folder / "more.csv", folder / "more-labels.csv"
    fit_and_predict("The input", table, labels)
    fit_and_predict("Ten copies", repeated(table, more), repeated(labels, more_labels))

    rows = _read(table)
    moments = np.linspace(0, rows["time"].max(), 200_000)
    long = rows.sample(len(moments), replace=True, random_state=0)
    pd.concat([rows, long.assign(id=rows["id"][0], time=moments)]).to_csv(more, index=False)
    fit_and_predict(f"One series with {len(moments):,} more times", more, labels)


def _quality(table: Path, labels: Path, folder: Path) -> None:
    """Cross-validation through the commands, on series that the model never saw."""
    rows, truth = _read(table), _read(labels)
    event = truth["label"].max()
    train, test, known, model, out = (folder / name for name in "abcde")
    scores = []
    for seen, _ in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(
        truth, truth["label"]
    ):
        truth.iloc[seen].to_csv(known, index=False)
        used = rows["id"].isin(truth["id"].iloc[seen])
        rows[used].to_csv(train, index=False)
        rows[~used].to_csv(test, index=False)
        _command("early fit", "early", "fit", train, known, "--out", model)
        _command("early predict", "early", "predict", model, test, "--out", out)
        made = _read(out).drop(columns="label").merge(truth, on="id")
        halt = made["halt_time"].mean() / EarlyPredictor.load(model).horizon
        scores.append((roc_auc_score(made["label"] == event, made[f"p_{event}"]), halt))
        print("    AUROC {:.3f}, mean halt {:.3f}".format(*scores[-1]))
    print("Mean of the folds: AUROC {:.3f}, mean halt {:.3f}".format(*np.mean(scores, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.interfaces")
    parser.add_argument("files", nargs="*", type=Path, metavar="OBS LABELS")
    instead = partial(parser.add_argument, dest="run", action="store_const")
    instead("--scaling", const=_scaling, help="ten times the input, and one very long series")
    instead("--quality", const=_quality, help="five-fold AUROC and mean halt at earliness 0.25")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (arguments.run or _timings)(*arguments.files or stays(folder), folder)


if __name__ == "__main__":
    main()
