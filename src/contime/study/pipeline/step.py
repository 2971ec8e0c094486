"""The workflow as data: every step, and where a protocol keeps its files."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from contime.atomic import write_text
from contime.errors import InputError

DATA = Path("data")
RESULTS = Path("results")
HALVES = ("early", "node")


@dataclass(frozen=True)
class Step:
    """One Snakemake job. Paths are relative to the study's folder."""

    rule: str
    name: str
    action: str  # module:function, called with (step, plan)
    code: str  # a hash of the code that decides its result
    manifest: str  # where it records what it made, and from what
    outputs: tuple[str, ...] = ()  # files and folders
    params: dict[str, Any] = field(default_factory=dict)
    needs: tuple[str, ...] = ()  # keys of steps
    watches: tuple[str, ...] = ()  # files from outside the workflow that it reads
    partial: bool = False  # whether it goes on without needs whose data is unavailable
    # module:function, called with (step, plan, manifest): is another try due, inputs unchanged?
    probe: str | None = None
    half: str | None = None  # for a study job, the half that planned it
    threads: int = 1
    mem_mb: int = 1000
    minutes: int = 10
    gpu: bool = False

    @property
    def key(self) -> str:
        return f"{self.rule}/{self.name}"


@dataclass(frozen=True)
class Outcome:
    """What an action reports when it could not do all of its work, yet did not fail."""

    notice: str  # what is missing, why, and how to get it
    skipped: bool = False  # it made nothing, so the steps that need it are skipped too


@dataclass(frozen=True)
class Plan:
    config: dict[str, Any]
    steps: dict[str, Step]  # each after the steps that it needs
    sources: dict[str, str]  # data set → its source
    commit: str = "unknown"
    dirty: bool = False

    @property
    def results(self) -> Path:
        return results_folder(self.config)

    def jobs(self, half: str | None = None) -> list[Step]:
        """The steps that train or measure, of one half or of both."""
        return [step for step in self.steps.values() if step.half and half in (None, step.half)]

    def save(self) -> None:
        steps = {key: vars(step) for key, step in self.steps.items()}
        write_text(self.results / "plan.json", json.dumps(vars(self) | {"steps": steps}))

    @classmethod
    def load(cls, results: Path) -> "Plan":
        path = results / "plan.json"
        if not path.is_file():
            raise InputError(f"{path}: no such file; Snakemake writes it when a run starts")
        fields = json.loads(path.read_bytes())
        steps = {key: _step(step) for key, step in fields.pop("steps").items()}
        return cls(steps=steps, **fields)


def results_folder(config: dict[str, Any]) -> Path:
    return RESULTS / config["protocol"]


def _step(fields: dict[str, Any]) -> Step:
    tuples: dict[str, Any] = {key: tuple(fields[key]) for key in ("outputs", "needs", "watches")}
    return Step(**fields | tuples)
