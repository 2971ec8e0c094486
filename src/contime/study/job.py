"""One unit of the study's work, as planned. Light enough for the Snakefile to import."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    rule: str  # tune, sweep, fit, embed or measure
    name: str  # unique within the rule, such as physionet/stop-and-hop/split-0
    runner: str  # module:function, called with a `Context`
    params: dict[str, Any]  # JSON; with data and code, all that the result depends on
    datasets: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # keys of the jobs whose outputs it reads
    code: tuple[str, ...] = ()  # modules that it loads by name, beyond the runner's imports
    threads: int = 1
    mem_mb: int = 1000
    minutes: int = 10
    gpu: bool = False  # whether it gains from a GPU

    @property
    def key(self) -> str:
        return f"{self.rule}/{self.name}"
