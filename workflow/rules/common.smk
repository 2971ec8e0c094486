# What the rules share. Each rule's command runs one function of contime/study/workflow/steps.py,
# which finds the job's settings in the config that the run saved when it started.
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
# Not a param, or moving the environment would outdate every result.
STUDY = f"{shlex.quote(sys.executable)} -m contime.study"
# Longest chain first keeps the cores busy.
ORDER = "prepare", "compile", "fit", "tune", "measure", "sweep", "track", "analyse"
PRIORITY = {name: len(ORDER) - index for index, name in enumerate(ORDER)}
MODEL = "models/{dataset}/{method}/{variant}/{split}"
# Several rules write under models/. Snakemake passes over one whose input does not exist.
NO_SUCH_JOB = "(this protocol has no such job)"
EXPORTERS = {"sweep": "contime.study.train.early.export", "fit": "contime.study.train.export_classifier"}
BOTH_ENGINES = "contime.early.policy.population"
# Each module's first job goes early and fills Numba's cache, or several would compile at once.
COMPILING = set({job.module: job.folder for job in reversed(design.scheduled.values())}.values())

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


def source_files(wildcards):
    """Hash the sources' code by its bytes, as DVC does."""
    modules = (name for each in design.sources.values() for name in manifest.code_modules(each))
    return digest({name: file_hash(code.file(name)) for name in code.closure(modules)})


def engine_checks(jobs):
    """Name the comparison of this version of the two engines, if any of the jobs trains with them."""
    modules = {name for job in jobs for each in job.parts or [job] for name in (each.module, *each.modules)}
    if BOTH_ENGINES not in code.closure(modules):
        return []
    return [f"{RESULTS}/engines/{code.hash([BOTH_ENGINES], NOT_TRAINING)}.json"]


class Training:
    """The directives of a training rule, each a function of the wildcards that name its job."""

    def __init__(self, rule, folder):
        self.rule, self.folder = rule, folder
        self.log = f"{RESULTS}/logs/{folder}.log"
        self.benchmark = f"{RESULTS}/benchmarks/{folder}.tsv"

    def job(self, wildcards):
        job = design.scheduled.get(self.folder.format(**wildcards))
        return job if job and job.rule == self.rule else None

    def inputs(self, wildcards):
        if not (job := self.job(wildcards)):
            return NO_SUCH_JOB
        return [
            rerun_trigger(design.outputs(job)),
            *dict.fromkeys(design.obtained([job]).values()),
            *outputs_of(job.needs),
            *map(ancient, engine_checks([job])),  # comparing them again retrains nothing
        ]

    def settings(self, wildcards):
        job = self.job(wildcards)
        return json.dumps([[each.entry, each.params] for each in job.parts or [job]], sort_keys=True)

    def code(self, wildcards):
        job = self.job(wildcards)
        return [design.code_hash(each) for each in job.parts or [job]]

    def priority(self, wildcards):
        job = self.job(wildcards)
        return PRIORITY["compile" if job.folder in COMPILING else (job.parts or [job])[0].rule]

    def mem_mb(self, wildcards, attempt):
        return self.job(wildcards).mem_mb * 2 ** (attempt - 1)

    def runtime(self, wildcards, attempt):
        return self.job(wildcards).minutes * attempt

    def gpu(self, wildcards):
        job = self.job(wildcards)
        return int(any(each.gpu and design.device(each) == "cuda" for each in job.parts or [job]))

    def group(self, wildcards):
        job = self.job(wildcards)
        short = job and job.minutes <= SHORT_MINUTES and not self.gpu(wildcards)
        return f"short-{self.rule}" if short else None


def holding(w):
    """Return the jobs that train the model that the wildcards name."""
    return design.holding(w.dataset, w.method, w.variant, int(w.split))


def shared_predictions(w):
    if MODEL.format(**w) in design.jobs or not (jobs := holding(w)):
        return NO_SUCH_JOB
    return [if_damaged("predictions")(w), *(RESULTS / job.folder / "predictions.parquet" for job in jobs)]


def figure_outputs(name):
    """List a figure's files. The one for a screen also goes into Snakemake's own report."""
    screen, *others = (f"{RESULTS}/{file}" for file in registry.figure_files(name))
    return [report(screen, category="Figures", labels={"figure": name}), *others]


def notebook_source(wildcards):
    return steps.NOTEBOOKS / f"{wildcards.notebook}.py"
