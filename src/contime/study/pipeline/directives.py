"""The plan as a rule sees it: each method answers one of the rule's directives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from contime.study.pipeline.step import Plan, Step

SHORT_MINUTES = 10  # on a cluster, jobs with at most this limit share a submission


def stamp(plan: Plan, key: str) -> str:
    """The file that stands for a finished step. Snakemake deletes it, never the step's results."""
    return f"{plan.results}/done/{key}.done"


@dataclass(frozen=True)
class Directives:
    """For the one step `key`, or without it for whichever step the wildcard `key` names."""

    plan: Plan
    markers: dict[str, str]  # outdated step → the file that makes Snakemake rerun it
    memory_mb: int  # the most that one job can have
    key: str | None = None

    @property
    def done(self) -> str:
        return stamp(self.plan, self.key or "{key}")

    @property
    def log(self) -> str:
        return f"{self.plan.results}/logs/{self.key or '{key}'}.log"

    def name(self, wildcards: Any) -> str:
        return self._step(wildcards).key

    def needs(self, wildcards: Any) -> list[str]:
        return [stamp(self.plan, key) for key in self._step(wildcards).needs]

    def changed(self, wildcards: Any) -> list[str]:
        marker = self.markers.get(self.name(wildcards))
        return [marker] if marker else []

    def threads(self, wildcards: Any) -> int:
        return self._step(wildcards).threads

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        """Twice as much at each retry, up to what there is."""
        return min(self._step(wildcards).mem_mb << (attempt - 1), self.memory_mb)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return self._step(wildcards).minutes * attempt

    def gpu(self, wildcards: Any) -> int:
        return int(self._step(wildcards).gpu and self.plan.config["device"] == "cuda")

    def priority(self, wildcards: Any) -> int:
        return self._priorities[self.name(wildcards)]

    def group(self, wildcards: Any) -> str | None:
        """Short jobs at one depth of the DAG: none of them waits for another."""
        short = self._step(wildcards).minutes <= SHORT_MINUTES and not self.gpu(wildcards)
        return f"short-{self._depths[self.name(wildcards)]}" if short else None

    def _step(self, wildcards: Any) -> Step:
        return self.plan.steps[self.key or wildcards.key]

    @cached_property
    def _depths(self) -> dict[str, int]:
        depth: dict[str, int] = {}
        for key, step in self.plan.steps.items():
            depth[key] = max((depth[need] + 1 for need in step.needs), default=0)
        return depth

    @cached_property
    def _priorities(self) -> dict[str, int]:
        return priorities(self.plan)


def priorities(plan: Plan) -> dict[str, int]:
    """Minutes from each step's start to the end. Longest chain first keeps the cores busy."""
    remaining = dict.fromkeys(plan.steps, 0)
    for key, step in reversed(plan.steps.items()):
        remaining[key] += step.minutes
        for need in step.needs:
            remaining[need] = max(remaining[need], remaining[key])
    return remaining
