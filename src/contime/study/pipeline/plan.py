"""From a config to every step of the workflow."""

import json
import os
from collections.abc import Iterator
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any

from contime.data import catalog, layout, stamps
from contime.errors import InputError
from contime.study.job import Job
from contime.study.pipeline import machine
from contime.study.pipeline.code import CodeIndex
from contime.study.pipeline.manifest import NAME, checksum, digest
from contime.study.pipeline.report_plan import report_steps
from contime.study.pipeline.step import DATA, HALVES, RESULTS, Plan, Step, results_folder

HERE = "contime.study.pipeline"
JOB_RULES = ("tune", "sweep", "fit", "embed", "measure")
SHARED = RESULTS / ".data"  # manifests of the data steps, which all protocols share


def build(config: dict[str, Any], code: CodeIndex) -> Plan:
    jobs = {half: import_module(f"contime.study.{half}.plan").jobs(config) for half in HALVES}
    every_job = [job for half in HALVES for job in jobs[half]]
    _check_names(every_job)
    names = sorted({name for job in every_job for name in job.datasets})
    sources = {name: catalog.describe(name, config["data"]).source for name in names}
    keys = {job.key: "/".join(_step_name(job)) for job in every_job}
    results = results_folder(config)
    training = [
        _job_step(job, half, keys, sources, results, code) for half in HALVES for job in jobs[half]
    ]
    steps = [
        *_data_steps(sorted(set(sources.values())), config, results),
        *training,
        _track_step(training, results, code),
        *report_steps(training, config, code),
    ]
    by_key = {step.key: step for step in steps}
    order = TopologicalSorter({step.key: step.needs for step in steps}).static_order()
    return Plan(config, {key: by_key[key] for key in order}, sources, *machine.code_version())


def _check_names(jobs: list[Job]) -> None:
    keys = {job.key for job in jobs}
    if len(keys) < len(jobs):
        twice = next(job.key for job in jobs if sum(job.key == other.key for other in jobs) > 1)
        raise InputError(f"the job {twice} is planned twice")
    for job in jobs:
        if job.rule not in JOB_RULES:
            raise InputError(f"{job.key}: the rule must be one of {', '.join(JOB_RULES)}")
        if outer := keys.intersection(map(str, PurePosixPath(job.key).parents)):
            raise InputError(f"{job.key}: its folder would lie inside that of {outer.pop()}")
        if unknown := set(job.needs) - keys:
            raise InputError(f"{job.key} needs {unknown.pop()}, which is not planned")


def _step_name(job: Job) -> tuple[str, str]:
    # Compute nodes may have no network, so such a job gets a rule that runs on the login node.
    return ("download", job.key) if job.params.get("network") else (job.rule, job.name)


def _job_step(
    job: Job,
    half: str,
    keys: dict[str, str],
    sources: dict[str, str],
    results: Path,
    code: CodeIndex,
) -> Step:
    rule, name = _step_name(job)
    folder = f"{results}/jobs/{job.key}"
    data = sorted({f"prepare/{sources[dataset]}" for dataset in job.datasets})
    return Step(
        rule,
        name,
        action=f"{HERE}.train:run",
        code=code.hash([job.runner.partition(":")[0], *job.code]),
        manifest=f"{folder}/{NAME}",
        outputs=(folder,),
        params={
            "job": job.key,
            "runner": job.runner,
            "params": json.loads(json.dumps(job.params)),  # as the job will read them
            "datasets": job.datasets,
        },
        needs=(*data, *(keys[need] for need in job.needs)),
        probe=f"{HERE}.train:hub_is_back" if rule == "download" else None,
        half=half,
        threads=job.threads,
        mem_mb=job.mem_mb,
        minutes=job.minutes,
        gpu=job.gpu,
    )


def _data_steps(names: list[str], config: dict[str, Any], results: Path) -> Iterator[Step]:
    # Whole files, as DVC sees them, so that the two agree on what is current.
    code = {}
    for name in names:
        source = catalog.source(name, config["data"])
        code[name] = digest([checksum(path) for path in stamps.code_files(source)])
        yield Step(
            "fetch",
            name,
            action=f"{HERE}.data:fetch",
            code=stamps.raw_origin(source),
            manifest=f"{SHARED}/fetch/{name}.json",
            outputs=(str(layout.raw_folder(name, DATA)),) if source.files else (),
            watches=source.inputs,
            probe=f"{HERE}.data:is_obtainable",
            minutes=60,
        )
        yield Step(
            "prepare",
            name,
            action=f"{HERE}.data:prepare",
            code=code[name],
            manifest=f"{SHARED}/prepare/{name}.json",
            outputs=(str(layout.processed_folder(name, DATA, source.private)),),
            params={"own": catalog.own_entries(config["data"]).get(name)},
            needs=(f"fetch/{name}",),
            watches=source.inputs,
            mem_mb=8000 if source.private else 1000 if source.embedded else 3000,
            minutes=120 if source.private else 10,
        )
    yield Step(
        "version",
        "data",
        action=f"{HERE}.data:version",
        code=digest(code),  # DVC must hear of an edit even if the data came out the same
        manifest=f"{results}/manifests/version.json",
        needs=tuple(f"prepare/{name}" for name in names),
        partial=True,
    )


def _track_step(training: list[Step], results: Path, code: CodeIndex) -> Step:
    return Step(
        "track",
        "MLflow",
        action=f"{HERE}.track:run",
        code=code.hash(["contime.study.tracking.records"]),
        manifest=f"{results}/manifests/track.json",
        # Hashed, since the address may hold a password.
        params={"store": digest(os.environ.get("MLFLOW_TRACKING_URI") or None)},
        needs=tuple(step.key for step in training),
        partial=True,
        probe=f"{HERE}.track:is_due",
        mem_mb=1500,
        minutes=60,
    )
