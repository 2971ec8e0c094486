"""Describe one training job: its wildcards, its params and what it asks of the machine."""

from dataclasses import dataclass
from typing import Any, NamedTuple

ALL = "all"  # a wildcard's value where one job trains the models of several
SHORT_MINUTES = 10  # on a cluster, jobs with at most this limit share a submission
# What each rule writes in a job's folder. A name without a suffix is a folder.
OUTPUTS = {
    "tune": ("runs.json", "validation.parquet", "best.safetensors"),
    "sweep": ("runs.json", "validation.parquet", "predictions.parquet"),
    "fit": ("runs.json", "validation.parquet", "predictions.parquet", "fits.json", "saved"),
    "measure": (".",),
}


class JobKey(NamedTuple):
    """The wildcards of a job, which are also the path of its folder."""

    dataset: str
    method: str
    variant: str
    split: str  # such as 0, or 0.part-1 for one population of several

    def __str__(self) -> str:
        return "/".join(self)


@dataclass(frozen=True)
class Job:
    """One call of a training function, which fills one folder of the results."""

    rule: str
    key: JobKey
    entry: str  # module:function, called with a `Context`
    params: dict[str, Any]  # JSON; with data and code, all that the result depends on
    datasets: tuple[str, ...]
    needs: tuple["Job", ...] = ()
    encoders: tuple[str, ...] = ()  # the methods whose pretrained weights it reads
    modules: tuple[str, ...] = ()  # that it loads by name, beyond the entry's imports
    minutes: int = 10
    mem_mb: int = 1000
    gpu: bool = False  # whether it gains from one
    process: str = ""  # jobs with one name here share a process, unless `together` lists them
    parts: tuple["Job", ...] = ()  # under the config's `together`: the jobs that it runs in turn

    @property
    def module(self) -> str:
        """The module of its entry."""
        return self.entry.partition(":")[0]

    @property
    def folder(self) -> str:
        """Its folder, under the protocol's results."""
        if self.rule == "measure":
            return f"probes/{self.key.dataset}"
        if self.rule == "together":  # for its log alone
            return f"together/{self.key.dataset}"
        return f"models/{self.key}"
