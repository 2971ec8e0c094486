"""What the Snakefile holds: the checked plan, and which of its steps are out of date."""

import shlex
import shutil
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from contime.errors import InputError
from contime.study.pipeline import machine, status
from contime.study.pipeline.code import CodeIndex
from contime.study.pipeline.config import check
from contime.study.pipeline.directives import Directives, stamp
from contime.study.pipeline.lock import locked
from contime.study.pipeline.manifest import Manifest
from contime.study.pipeline.plan import build
from contime.study.pipeline.step import Plan, Step, results_folder
from contime.study.pipeline.train import cache_folder

STATE = Path(".snakemake")
MEMORY_SHARE = 0.85  # of the machine's; the rest is for Snakemake and the system


def _drop_default_rate_limit(scheduler: Any) -> None:
    """Under a rate limit, each finished job adds a scheduling pass per second, for good.

    After a hundred jobs Snakemake needs a core of its own, and no option turns its limit off.
    """
    limit = scheduler.job_rate_limiter
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        scheduler.job_rate_limiter = None


class Study:
    """`workflow` is Snakemake's object of that name."""

    def __init__(self, config: dict[str, Any], workflow: Any) -> None:
        self._workflow = workflow
        self._held = ExitStack()
        self._changed: dict[str, str] = {}
        if workflow.is_main_process:
            self._make_plan(config)
        else:  # a cluster job, which follows the plan that it was submitted under
            self.plan = Plan.load(results_folder(config))
        if "mem_mb" not in workflow.global_resources:
            workflow.register_resource("mem_mb", int(MEMORY_SHARE * machine.memory_mb()))
        self.memory_mb = int(workflow.global_resources["mem_mb"].value)
        self.results = self.plan.results.as_posix()
        self.command = shlex.join([sys.executable, "-m", "contime.study", "run", self.results])

    def _make_plan(self, config: dict[str, Any]) -> None:
        code = CodeIndex(cache=STATE / "code.json")
        try:
            check(config)
            self.plan = build(config, code)
        except InputError as error:
            raise SystemExit(f"error: {error}") from None
        code.save()
        manifests = status.read_manifests(self.plan)
        changes = status.outdated(self.plan, manifests)
        # Snakemake reruns a job whose input is new. So an outdated step gets one more input: a
        # file written just now and named after the cause, which a dry run shows as its reason.
        markers = {cause: STATE / "changed" / cause for cause in set(changes.values())}
        for marker in markers.values():
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.write_text(str(time.time_ns()), encoding="utf-8")
        self._changed = {key: str(markers[cause]) for key, cause in changes.items()}
        # Said now too, since Snakemake calls no handler when it has nothing to do.
        self._say({key: manifest for key, manifest in manifests.items() if key not in changes})

    def stamps(self, *rules: str) -> list[str]:
        return [
            stamp(self.plan, key) for key, step in self.plan.steps.items() if step.rule in rules
        ]

    def half(self, half: str) -> list[str]:
        return [stamp(self.plan, step.key) for step in self.plan.jobs(half)]

    def directives(self, key: str | None = None) -> Directives:
        return Directives(self.plan, self._changed, self.memory_mb, key)

    def start(self) -> None:
        """Take the protocol's lock, and publish the plan for the jobs to read."""
        self._held.enter_context(locked(self.plan.results / ".lock", self.results))
        self.plan.save()
        _drop_default_rate_limit(self._workflow.scheduler)
        settings, dag = self._workflow.dag_settings, self._workflow.dag
        if settings.forceall or settings.forcerun or settings.forcetargets:
            forced = {file for job in dag.jobs if dag.reason(job).forced for file in job.output}
            for step in self.plan.steps.values():
                if stamp(self.plan, step.key) in forced:
                    self._forget(step)

    def say_what_is_missing(self) -> None:
        self._say(status.read_manifests(self.plan))

    def _say(self, manifests: dict[str, Manifest]) -> None:
        for notice in status.notices(self.plan, manifests):
            print(f"Note: {notice}", file=sys.stderr)

    def _forget(self, step: Step) -> None:
        Path(step.manifest).unlink(missing_ok=True)
        if step.half:
            cache = cache_folder(step, self.plan)
            shutil.rmtree(cache, ignore_errors=True)
            # Jobs that share out one grid keep its trained points one level up.
            for shared in filter(Path.is_file, cache.parent.glob("*")):
                shared.unlink()
