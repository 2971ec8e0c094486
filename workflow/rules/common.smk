# What the rules share. Each rule's job is one call of a function in contime.study.
import atexit
import json
import os
import re
import shlex
import sys
from pathlib import Path

from contime.codehash import PACKAGE, CodeIndex, digest, file_hash
from contime.data import layout
from contime.data.pipeline import stamps
from contime.errors import InputError
from contime.study.workflow import obtain
from contime.study.workflow import receipts
from contime.study.workflow import session
from contime.study.workflow.grid import DATA, HALVES, Design
from contime.study.workflow.grid.job import SHORT_MINUTES
from contime.study.workflow.missing import why_missing
from contime.study.papers import TABLES
from contime.study.report import registry

try:
    grid = Design(config)
except InputError as error:
    sys.exit(f"error: {error}")

RESULTS = grid.results
NOTEBOOKS = Path("reports/notebooks")
FETCHED = "data/fetched/{source}.json"
ENCODER = f"{RESULTS}/encoders/{{encoder}}.json"
TRACKED = RESULTS / "mlflow.json"
PREPARED = {name: grid.prepared(info.source) for name, info in grid.datasets.items()}
ENCODERS = {name: Path(ENCODER.format(encoder=name)) for name in grid.encoders}
# Longest chain first keeps the cores busy.
ORDER = "prepare", "compile", "embed", "fit", "tune", "measure", "sweep", "track", "analyse"
PRIORITY = {name: len(ORDER) - place for place, name in enumerate(ORDER)}
# Each module's first job goes early and fills Numba's cache, or several would compile at once.
COMPILING = {job.module: job.folder for job in reversed(grid.scheduled.values())}.values()
# Training calls AUROC to choose among models. Its meaning is fixed, and the tests hold it to that.
NOT_TRAINING = ["contime.evaluation.scores"]
# Else glibc hands each large temporary array back to the system, and faults the next one in.
KEEP_MEMORY = "MALLOC_MMAP_THRESHOLD_=32000000 MALLOC_TRIM_THRESHOLD_=256000000"

code = CodeIndex(cache=Path(".snakemake/code.json"))
atexit.register(code.save)
atexit.register(
    session.say_what_is_missing,
    {Path(FETCHED.format(source=name)): name for name in grid.sources}
    | {path: name for name, path in ENCODERS.items()}
    | {TRACKED: "MLflow"},
)
session.cancel_timers_at_exit()


wildcard_constraints:
    dataset="[^/]+",
    method="[^/]+",
    variant="[^/]+",
    split="[^/]+",
    source="[^/]+",
    figure="[^/]+",


def call(function, **arguments):
    """A rule's `params.call`. Snakemake reruns the job when this changes."""
    paths = lambda path: {"$path": str(path)}
    return json.dumps([f"contime.study.{function}", arguments], default=paths, sort_keys=True)


def run(**untracked):
    """The shell command that makes the call, with further arguments that outdate nothing."""
    python = [sys.executable, "-m", "contime.study", "run", "--untracked", json.dumps(untracked)]
    start = shlex.join([*python, str(RESULTS)]).replace("{", "{{").replace("}", "}}")
    rest = "{output:q} --threads {threads} > {log:q} 2>&1 <<< {params.call:q}"
    return f"{KEEP_MEMORY} {start} {rest}"


def hashed(*modules):
    """A rule's `params.code`: these modules of contime.study and all that they import."""
    return code.hash(f"contime.study.{module}" for module in modules)


def outputs(rule, wildcards):
    return [Path(str(path).format(**wildcards)) for path in getattr(rules, rule).output]


def doubted(rule, retry=lambda wildcards: False):
    """An input that is there only if the job's outputs are damaged, or it is due another try."""
    return lambda wildcards: receipts.doubt(outputs(rule, wildcards), retry(wildcards))


def fetched(wildcards):
    return Path(FETCHED.format(source=wildcards.source))


def fetch_is_due(wildcards):
    source = wildcards.source
    download = source in grid.may_download()
    return obtain.should_fetch_again(
        source, grid.data_config(source), fetched(wildcards), grid.prepared(source), download
    )


def hidden_by_private_data(wildcards):
    """Once the config no longer names a full set, `prepare` must remove what came from it."""
    private = layout.processed_folder(wildcards.source, DATA, private=True)
    return wildcards.store == "processed" and private.exists()


def checkpoint_of(wildcards):
    return grid.config["node"][wildcards.encoder]["checkpoint"]


def sizes_in(folder):
    return sorted((path.name, path.stat().st_size) for path in Path(folder).glob("*.*"))


def tracking_is_due(wildcards):
    """Whether runs still wait for a server, or the local store was deleted."""
    local = not os.environ.get("MLFLOW_TRACKING_URI")
    return bool(why_missing(TRACKED)) or (local and not os.path.exists("mlflow.db"))


def outputs_of(jobs):
    """Less the saved models: a folder has no checksum, so touching one would rerun its readers."""
    paths = (path for job in jobs for path in outputs(job.rule, job.place._asdict()))
    return [str(path) for path in paths if path.name != "saved"]


def declared_outputs(job):
    folder = lambda path: path.name == "saved" or job.rule == "measure"
    paths = outputs(job.rule, job.place._asdict())
    return [directory(str(path)) if folder(path) else str(path) for path in paths]


def priority_of(job):
    first = job.parts[0] if job.parts else job
    return PRIORITY["compile" if job.folder in COMPILING else first.rule]


def arguments_of(job):
    """Those of `contime.study.train.job.run`."""
    modules = ["contime.study.train.job", job.module, *job.modules]
    return dict(
        entry=job.entry,
        params=job.params,
        code=code.hash(modules, without=NOT_TRAINING),
        out=RESULTS / job.folder,
        outputs=outputs(job.rule, job.place._asdict()),
        needs=folders(job.needs),
        data=[(name, PREPARED[name]) for name in job.datasets],
        encoders={name: ENCODERS[name] for name in job.encoders},
        cache=RESULTS / "cache" / job.place.dataset / job.place.method,
    )


class Training:
    """The directives of a training rule, each a function of the wildcards that name its job."""

    def __init__(self, rule, folder):
        self.rule, self.folder = rule, folder
        self.log = f"{RESULTS}/logs/{folder}.log"
        self.benchmark = f"{RESULTS}/benchmarks/{folder}.tsv"
        # As a constraint on {dataset}, this lets the rule match its own jobs' folders and no other.
        made = [folder for folder, job in grid.makers.items() if job.rule == rule]
        own = "|".join(re.escape(folder.partition("/")[2]) for folder in made)
        self.datasets = f"(?=(?:{own})(?:/|$))[^/]+"

    def job(self, wildcards):
        return grid.scheduled[self.folder.format(**wildcards)]

    def inputs(self, wildcards):
        job = self.job(wildcards)
        return {
            "data": sorted({str(PREPARED[name]) for name in job.datasets}),
            "needs": outputs_of(job.needs),
            "weights": [str(ENCODERS[name]) for name in job.encoders],
            "doubted": doubted(self.rule)(wildcards),
        }

    def call(self, wildcards):
        if (job := self.job(wildcards)).parts:
            return call("train.job:run_together", jobs=[*map(arguments_of, job.parts)])
        return call("train.job:run", **arguments_of(job))

    def priority(self, wildcards):
        return priority_of(self.job(wildcards))

    def mem_mb(self, wildcards, attempt):
        return self.job(wildcards).mem_mb * 2 ** (attempt - 1)

    def runtime(self, wildcards, attempt):
        return self.job(wildcards).minutes * attempt

    def gpu(self, wildcards):
        return int(self.job(wildcards).gpu and grid.config["device"] == "cuda")

    def group(self, wildcards):
        short = self.job(wildcards).minutes <= SHORT_MINUTES and not self.gpu(wildcards)
        return f"short-{self.rule}" if short else None


def model(wildcards):
    return dict(wildcards) | {"split": int(wildcards.split)}


def shared_predictions(wildcards):
    if not (jobs := grid.holding(**model(wildcards))):
        raise InputError(f"this protocol has no model {'/'.join(wildcards)}")
    return [RESULTS / job.folder / "predictions.parquet" for job in jobs]


def obtained_for(half):
    """The files that say whether each of a half's data sets and encoders could be had."""
    jobs = grid.select(*HALVES[half])
    datasets = {name: PREPARED[name] for job in jobs for name in job.datasets}
    return datasets | {name: ENCODERS[name] for job in jobs for name in job.encoders}


def folders(jobs):
    return [RESULTS / job.folder for job in jobs]


def timed_jobs():
    """For provenance.json: each job up to the analysis, named as its benchmark is."""

    def entry(key, rule, priority, jobs=(), data=()):
        needs = {*data, *(grid.makers[job.folder].folder for job in jobs)}
        return {"key": key, "rule": rule, "priority": priority, "needs": sorted(needs)}

    prepare = {name: str(path.parent.relative_to(DATA)) for name, path in PREPARED.items()}
    for key in dict.fromkeys(prepare.values()):
        yield entry(key, "prepare", PRIORITY["prepare"])
    for key, job in grid.scheduled.items():
        yield entry(key, job.rule, priority_of(job), job.needs, map(prepare.get, job.datasets))
    for half, names in HALVES.items():
        yield entry(f"analyse/{half}", "analyse", PRIORITY["analyse"], grid.select(*names))


def figure_outputs(name):
    """The one for a screen also goes into Snakemake's own report."""
    screen, *others = (f"{RESULTS}/{file}" for file in registry.figure_files(name))
    return [report(screen, category="Figures", labels={"figure": name}), *others]


def notebook_code(wildcards):
    source = NOTEBOOKS / f"{wildcards.notebook}.py"
    return code.hash(["contime.study.report.notebooks", *code.imported_by(source)])
