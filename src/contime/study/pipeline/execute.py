"""Running one step. Every job starts here, so this imports only the standard library."""

import os
import resource
import sys
import time
from pathlib import Path
from pkgutil import resolve_name

from contime.study.pipeline import status
from contime.study.pipeline.lock import locked
from contime.study.pipeline.manifest import Manifest, inventory
from contime.study.pipeline.step import Outcome, Plan, Step

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
NO_TELEMETRY = {
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DVC_NO_ANALYTICS": "true",
}


def set_environment(threads: int) -> None:
    """Libraries read these when they are first imported."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)) | NO_TELEMETRY)


def execute(step: Step, plan: Plan) -> None:
    """Make the step's result, unless a whole one from the same params, code and inputs exists."""
    # A job can outlive a killed Snakemake, and meet its successor.
    with locked(_lock_path(step), step.key):
        needs = {key: Manifest.require(plan.steps[key].manifest) for key in step.needs}
        made_from = status.made_from(step, needs)
        if status.change(step, plan, Manifest.read(step.manifest), made_from) is None:
            print(f"{step.key} is up to date: its inputs came out the same.")
            return
        Path(step.manifest).unlink(missing_ok=True)
        started = time.time()
        lacking = [need.notice for need in needs.values() if need.skipped and need.notice]
        outcome: Outcome | None
        if lacking and not step.partial:
            outcome = Outcome(lacking[0], skipped=True)
        else:
            outcome = resolve_name(step.action)(step, plan)
        if outcome:
            print(outcome.notice)
        skipped = bool(outcome and outcome.skipped)
        cpu_seconds, peak_mb = _usage()
        Manifest(
            made_from=made_from,
            files={} if skipped else inventory(step.outputs),
            notice=outcome.notice if outcome else None,
            skipped=skipped,
            commit=plan.commit + ("-dirty" if plan.dirty else ""),
            started=started,
            seconds=time.time() - started,
            cpu_seconds=cpu_seconds,
            peak_mb=peak_mb,
        ).write(step.manifest)


def _lock_path(step: Step) -> Path:
    # Outside the output folder, which is replaced, and shared where protocols share a step.
    return Path(".snakemake/step-locks") / f"{step.manifest}.lock"


def _usage() -> tuple[float, float]:
    """CPU seconds and peak memory in MB, of this process and of those that it waited for."""
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return (
        sum(usage.ru_utime + usage.ru_stime for usage in usages),
        max(usage.ru_maxrss for usage in usages) / unit,
    )
