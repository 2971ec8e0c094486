"""Stop&Hop training per model: the study's λ populations against the one-model loop.

The real data sets are matched in shape by generated series, so no download is needed.
Where CONTIME_STOP_AND_HOP names a clone of the authors' release, that is a second baseline.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml

from benchmarks.peers import stop_and_hop_release as release
from contime.data.series import SeriesSet
from contime.early.contract import Task
from contime.early.policy.autograd import AutogradLearner
from contime.early.policy.population import GriddedTask, TrainedMember, Training, train
from contime.early.policy.rules import Member, Rule
from contime.study.workflow.grid import Design

LOOP_BATCHES = 12  # timed per member; the loop's cost for a whole training is scaled from these
AUTHORS_STEP_S = 1.2e-3  # the released code's cost per time step for a batch of 32


@dataclass(frozen=True)
class Like:
    dataset: str  # whose settings in config.yaml apply
    series: int
    variables: int
    observations: int  # per series
    drift: float  # class difference in every value; 0 plants one ±1 among zeros instead


WORKS = {
    "stop-and-hop-synthetic": Like("uniform", 4050, 1, 10, 0.0),
    "stop-and-hop-physionet": Like("physionet", 3240, 41, 430, 0.04),
    "stop-and-hop-extrasensory": Like("walking", 1494, 3, 150, 0.08),
}


def generated(like: Like) -> Task:
    rng, count = np.random.default_rng(0), like.series + like.series // 9
    labels, size = rng.integers(2, size=count), (count, like.observations)
    sign = 2.0 * labels[:, None] - 1
    if like.drift:
        value = rng.normal(sign * like.drift, 1, size)
    else:
        value = sign * (np.arange(like.observations) == 0)
    times = rng.random(size)
    variable = rng.integers(like.variables, size=size).ravel()
    owner, names = np.arange(count).repeat(size[1]), tuple(map(str, range(like.variables)))
    ids = np.arange(count).astype(str)
    series = SeriesSet.build(ids, owner, times.ravel(), variable, value.ravel(), names, end=1.0)
    first, rest = np.split(np.arange(count), [like.series])
    return Task(series.take(first), labels[first], series.take(rest), labels[rest], 2, 1.0)


def compile_once() -> None:
    training = Training(2, 2, 1)
    train(
        GriddedTask.of(generated(Like("", 18, 1, 2, 0.0)), training), [Member(Rule.HOPS)], training
    )


def _compile_seconds() -> float:
    code = (
        "import time; from benchmarks.stop_and_hop import compile_once; "
        "start = time.process_time(); compile_once(); print(time.process_time() - start)"
    )
    with tempfile.TemporaryDirectory() as empty:
        env = os.environ | {"NUMBA_CACHE_DIR": empty}
        return float(subprocess.check_output([sys.executable, "-c", code], env=env))


def _loop_seconds_per_batch(
    problem: GriddedTask, trained: TrainedMember, training: Training
) -> float:
    model, size = trained.model, training.batch_size
    loop, data = AutogradLearner(model, size), (problem.train, problem.train_labels)
    loop.epoch(*data, np.arange(size), 0, 0.0)
    start = time.process_time()
    loop.epoch(*data, np.arange(LOOP_BATCHES * size), 0, 0.0)
    return (time.process_time() - start) / LOOP_BATCHES


def _release_seconds(
    problem: GriddedTask, results: list[TrainedMember], training: Training
) -> np.ndarray:
    """[members] per batch. Their loop ends when a whole batch has halted, so it is charged only
    for the steps that our member's batches of validation series need."""
    theirs, last = release.Release(problem, training, 0.0), training.epochs - 1
    theirs.train(last, 2)
    timings = []
    for _ in range(3):  # one this short can be half as long again on a busy machine
        start = time.process_time()
        steps = theirs.train(last, LOOP_BATCHES)
        timings.append((time.process_time() - start) / steps)
    per_step = float(np.median(timings))
    size, needed = training.batch_size, []
    for result in results:
        halts = result.model.sample(problem.validation).halt_time
        needed.append(halts[: len(halts) // size * size].reshape(-1, size).max(1).mean())
    print(
        f"  the release costs {per_step * 1e3:.2f} ms a step, on {np.mean(needed):.2f} of the steps"
    )
    return per_step * training.steps * np.array(needed)


def study_config() -> dict[str, Any]:
    with open("config.yaml") as file:
        return yaml.safe_load(file)


def population(like: Like, config: dict[str, Any]) -> tuple[list[Member], Training]:
    """The λ sweep of the study's data set."""
    (sweep,) = Design(config).holding(like.dataset, "stop-and-hop", "main", 0)
    tuning = sweep.needs[0].params
    training = Training(**sweep.params["training"])
    first_hop, sigma = tuning["points"][-1]["first_hop"], tuning["member"]["sigma"]
    members = [
        Member(Rule.HOPS, knob, 1e-2, 1e-4, sigma=sigma, first_hop=first_hop)
        for knob in sweep.params["points"]
    ]
    return members, training


def _per_model(like: Like, config: dict[str, Any]) -> tuple[dict[str, float], float]:
    """Each baseline's seconds, by the suffix of its work's name, and ours."""
    task, (members, training) = generated(like), population(like, config)
    start = time.process_time()
    problem = GriddedTask.of(task, training)
    results = train(problem, members, training)
    ours = time.process_time() - start
    per_batch = np.array([_loop_seconds_per_batch(problem, r, training) for r in results])
    batches = (
        np.array([len(r.curves["train_loss"]) for r in results]) * like.series / training.batch_size
    )
    print(
        f"  {like.dataset}: {len(members)} members; the loop costs "
        f"{per_batch.mean() / training.steps * 1e3:.2f} ms a step; "
        f"ours {ours / batches.sum() * 1e3:.3f} ms "
        f"a batch; mean halt {np.mean([r.halt_time for r in results]):.2f}"
    )
    # A baseline dearer than the authors' code would flatter the ratio.
    per_batch = np.minimum(per_batch, AUTHORS_STEP_S * training.steps)
    baselines = {"": per_batch}
    if release.FOLDER:
        baselines["-vs-authors"] = _release_seconds(problem, results, training)
    return {name: float(np.mean(each * batches)) for name, each in baselines.items()}, ours / len(
        members
    )


def measure() -> list[tuple[str, float, float]]:
    config = study_config()
    jobs = [job for job in Design(config).jobs.values() if job.key.method == "stop-and-hop"]
    models = sum(len(job.params["points"]) for job in jobs)
    compiling = _compile_seconds()
    print(
        f"  compiling takes {compiling:.1f} s once, shared by the study's {models} Stop&Hop models"
    )
    compile_once()
    rows = []
    for work, like in WORKS.items():
        baselines, ours = _per_model(like, config)
        rows += [(work + name, each, ours + compiling / models) for name, each in baselines.items()]
    return rows
