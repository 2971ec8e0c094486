"""Group short training jobs into one process, which spares each its imports."""

from collections import defaultdict
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter

from contime.errors import InputError
from contime.study.workflow.grid.job import ALL, Job, JobKey


def makers(jobs: dict[str, Job], groups: dict[str, list[str]]) -> dict[str, Job]:
    """Map each job's folder to the job that fills it: its group, or else itself.

    Its group is the first that matches, or its own `process`.
    In `jobs`, each comes after those that it needs.
    """
    found, parts = dict(jobs), defaultdict(list)
    for folder, job in jobs.items():
        matching = (name for name in groups if any(fnmatchcase(folder, p) for p in groups[name]))
        if name := next(matching, job.process):
            parts[name].append(job)
    for name, each in parts.items():
        if len(each) > 1:
            found |= dict.fromkeys((job.folder for job in each), _joined(name, each))
    needs = {
        job.folder: {found[need.folder].folder for need in job.needs} for job in found.values()
    }
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        circle = " → ".join(error.args[1])
        raise InputError(f"config: together: {circle} wait for each other; join them") from None
    return found


def _joined(name: str, parts: list[Job]) -> Job:
    own = {job.folder for job in parts}
    return Job(
        "together",
        JobKey(name, ALL, ALL, ALL),
        parts[0].entry,
        {},
        tuple(dict.fromkeys(dataset for job in parts for dataset in job.datasets)),
        needs=tuple(need for job in parts for need in job.needs if need.folder not in own),
        encoders=tuple(sorted({encoder for job in parts for encoder in job.encoders})),
        minutes=max(job.minutes for job in parts),
        mem_mb=max(job.mem_mb for job in parts),
        gpu=any(job.gpu for job in parts),
        parts=tuple(parts),
    )
