"""How busy a number of cores would be, replayed from the job times of a finished run."""

import heapq
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

Jobs = dict[str, dict[str, Any]]  # key → an entry of `jobs` in provenance.json


@dataclass(frozen=True)
class Replay:
    cores: int
    work: float  # core-seconds
    wall: float  # seconds
    critical_path: list[tuple[str, float]]  # the longest chain: (job, seconds)

    @property
    def busy(self) -> float:
        return self.work / (self.cores * self.wall)

    def text(self) -> str:
        chain = sum(seconds for _, seconds in self.critical_path)
        lines = [
            f"Work: {self.work / 60:.1f} core-minutes",
            f"Critical path: {chain / 60:.1f} min",
            *(f"  {seconds:8.1f} s  {key}" for key, seconds in self.critical_path),
            f"On {self.cores} cores: {self.wall / 60:.1f} min, {self.busy:.0%} busy "
            f"(no order can beat {max(chain, self.work / self.cores) / 60:.1f} min)",
        ]
        return "\n".join(lines)


def replay(entries: list[dict[str, Any]], cores: int, cpu_time: bool = False) -> Replay:
    """Start ready jobs by priority, as Snakemake does. Memory is taken to be ample."""
    if cpu_time:
        entries = [job | {"seconds": job["cpu_seconds"] / job["threads"]} for job in entries]
    jobs: Jobs = {job["key"]: job | {"threads": min(job["threads"], cores)} for job in entries}
    graph = TopologicalSorter({key: job["needs"] for key, job in jobs.items()})
    graph.prepare()
    now, free = 0.0, cores
    ready: list[str] = []
    running: list[tuple[float, str]] = []
    while graph.is_active():
        ready += graph.get_ready()
        for key in sorted(ready, key=lambda key: -jobs[key]["priority"]):
            if jobs[key]["threads"] <= free:
                ready.remove(key)
                free -= jobs[key]["threads"]
                heapq.heappush(running, (now + jobs[key]["seconds"], key))
        now, key = heapq.heappop(running)
        free += jobs[key]["threads"]
        graph.done(key)
    work = sum(job["seconds"] * job["threads"] for job in jobs.values())
    path = [(key, jobs[key]["seconds"]) for key in max(_chains(jobs).values())[1]]
    return Replay(cores, work, now, path)


def _chains(jobs: Jobs) -> dict[str, tuple[float, list[str]]]:
    """For each job, the seconds and the jobs of the longest chain that it starts."""
    order = TopologicalSorter({key: job["needs"] for key, job in jobs.items()}).static_order()
    chains: dict[str, tuple[float, list[str]]] = {key: (0.0, []) for key in jobs}
    for key in reversed(list(order)):
        seconds, path = chains[key]
        chains[key] = (seconds + jobs[key]["seconds"], [key, *path])
        for need in jobs[key]["needs"]:
            chains[need] = max(chains[need], chains[key])
    return chains
