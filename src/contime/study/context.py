"""What a running job is given, and the record that it leaves of each trained model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Context:
    params: dict[str, Any]
    out: Path  # an empty folder; it becomes the job's output when the runner returns
    needs: dict[str, Path]  # job key → that job's output folder
    data: Path  # the folder that holds raw/ and processed/
    cache: Path  # outlives reruns and kills; key what is kept here by `fingerprint`
    fingerprint: str  # a hash of the job's data and code, without its params
    device: str = "auto"
    threads: int = 1


@dataclass(frozen=True)
class Run:
    """One trained model. A runner returns a list of these, and each becomes an MLflow run."""

    dataset: str
    method: str
    variant: str
    split: int
    stage: str  # tune, sweep or fit
    seed: int
    params: dict[str, Any]  # with the fields above, these identify the run
    metrics: dict[str, float] = field(default_factory=dict)  # test_auroc, validation_loss, …
    curves: dict[str, list[float]] = field(default_factory=dict)  # one value per epoch
    failure: str | None = None  # the cause, if training diverged
