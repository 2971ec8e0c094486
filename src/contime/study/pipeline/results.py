"""The steps from the jobs' folders to the report.

Each loads its code by name, so that it pays for no other's imports and reruns for no other's edits.
"""

import json
import shutil
from importlib import import_module
from pathlib import Path

from contime.atomic import atomic_path, write_text
from contime.errors import InputError
from contime.study.pipeline import status
from contime.study.pipeline.folder import atomic_folder
from contime.study.pipeline.provenance import missing_data, provenance
from contime.study.pipeline.step import DATA, Plan, Step
from contime.study.pipeline.train import job_folder
from contime.study.report.notebooks import run_notebook


def analyse(step: Step, plan: Plan) -> None:
    """One half's metrics, claims and figure data."""
    manifests = status.read_manifests(plan)
    jobs = plan.jobs(step.name)
    wanted = {name for job in jobs for name in job.params["datasets"]}
    missing = {name: why for name, why in missing_data(plan, manifests).items() if name in wanted}
    folders = {job.params["job"]: job_folder(job) for job in jobs if not manifests[job.key].skipped}
    analysis = import_module(f"contime.study.{step.name}.analysis")
    with atomic_folder(Path(step.outputs[0])) as out:
        analysis.analyse(plan.config, folders, DATA, missing, out)


def collect(step: Step, plan: Plan) -> None:
    """Merge the halves, and record how the results were made."""
    halves = [Path(plan.steps[key].outputs[0]) for key in step.needs]
    for name in ("metrics.csv", "claims.csv"):
        _stack([half / name for half in halves], plan.results / name)
    with atomic_folder(plan.results / "figure-data") as out:
        for table in (table for half in halves for table in sorted(half.glob("figure-data/*"))):
            if (out / table.name).exists():
                raise InputError(f"{table}: the other half has a table of this name")
            shutil.copyfile(table, out / table.name)
    write_text(plan.results / "provenance.json", json.dumps(provenance(plan), indent=1) + "\n")


def figures(step: Step, plan: Plan) -> None:
    import_module("contime.study.report.drawing").draw(plan.results)


def notebook(step: Step, plan: Plan) -> None:
    run_notebook(Path(step.params["source"]), plan.results)


def report(step: Step, plan: Plan) -> None:
    import_module("contime.study.report.assembly").assemble(plan.results)


def _stack(tables: list[Path], target: Path) -> None:
    import pandas as pd

    # As text, so that no number is rounded and no name is taken for a missing value.
    frames = [pd.read_csv(table, dtype=str, keep_default_na=False) for table in tables]
    with atomic_path(target) as scratch:
        pd.concat(frames).to_csv(scratch, index=False)
