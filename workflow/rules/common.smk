# What the rules share. Each rule's command runs one function of contime/study/workflow/steps.py,
# which finds the job's settings in the plan that the run saved when it started.
#
# Snakemake reruns a job when its command, its inputs or its params change. It cannot see imports,
# nor a file that was replaced by an older one, so the params hold hashes of code and of such files.
import atexit
import json
import os
import shlex
import sys
from pathlib import Path

from contime.data.pipeline import manifest
from contime.errors import InputError
from contime.hashing import PACKAGE, checksums, digest, file_hash
from contime.study.papers import TABLES
from contime.study.report import registry
from contime.study.workflow import retries, session, steps
from contime.study.workflow.grid import HALVES, NOT_TRAINING, Design
from contime.study.workflow.grid.job import SHORT_MINUTES
from contime.study.workflow.outputs import rerun_trigger

try:
    design = Design(config)
    METRICS = design.metric_modules()
except InputError as error:
    sys.exit(f"error: {error}")

code = design.code
RESULTS = design.results
STUDY = f"{shlex.quote(sys.executable)} -m contime.study"
# Longest chain first keeps the cores busy.
ORDER = "prepare", "compile", "embed", "fit", "tune", "measure", "sweep", "track", "analyse"
PRIORITY = {name: len(ORDER) - index for index, name in enumerate(ORDER)}

session.set_job_environment(design.config)
session.cancel_timers_at_exit()
atexit.register(code.save)
atexit.register(
    session.say_what_is_missing,
    {design.fetched(name): name for name in design.sources}
    | {design.weights(name): name for name in design.encoders}
    | {RESULTS / "mlflow.json": "MLflow"},
)


wildcard_constraints:
    dataset="[^/]+",
    method="[^/]+",
    variant="[^/]+",
    split="[^/]+",
    source="[^/]+",


def hashed(*modules):
    """Hash the code of a step that calls these modules."""
    return digest([code.own_hash(steps.__name__), code.hash(modules)])[:16]


def if_damaged(rule, retry=lambda wildcards: False):
    """Give a rule an input that changes when one of its outputs is damaged, or `retry` holds."""

    def trigger(wildcards):
        paths = [Path(str(path).format(**wildcards)) for path in getattr(rules, rule).output]
        return rerun_trigger(paths, retry(wildcards))

    return trigger


def outputs_of(jobs):
    """List the jobs' outputs but for saved models: Snakemake has no checksum of a folder."""
    return [str(path) for job in jobs for path in design.outputs(job) if path.name != "saved"]
