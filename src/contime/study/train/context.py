"""Define what a training job is given, and what it gives back for each model."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Context:
    """The parameters, folders and device of one training job."""

    params: dict[str, Any]
    out: Path  # the job's folder
    needs: list[Path] = field(default_factory=list)  # the folders of the jobs that it reads
    encoders: dict[str, str] = field(default_factory=dict)  # method → weights, if they were had
    datasets: list[str] = field(default_factory=list)  # those of the job's that could be had
    data: Path = Path("data")  # holds raw/ and processed/
    cache: Path = Path("cache")  # outlives reruns; key what is kept here by `fingerprint`
    fingerprint: str = ""  # a hash of the job's data and code, without its params
    device: str = "auto"
    beside: str = ""  # a hash of the code and params of all jobs in its process, if it shares one


@dataclass(frozen=True)
class Run:
    """One trained model: an entry of runs.json, and later a run in MLflow."""

    dataset: str
    method: str
    variant: str
    split: int
    stage: str  # tune, sweep or fit
    seed: int
    params: dict[str, Any]  # with the fields above, these identify the run
    metrics: dict[str, float] = field(default_factory=dict)  # of training, such as best_epoch
    curves: dict[str, list[float]] = field(default_factory=dict)  # one value per epoch
    failure: str | None = None  # the cause, if training diverged
    commit: str = ""
    code_hash: str = ""
    replicate: int = 0  # which of a sweep's seeds it has: the column `seed` of its rows


@dataclass(frozen=True)
class Product:
    """One trained model's record, with its rows of the job's tables."""

    run: Run
    # Its rows of validation.parquet and, unless it is a tuning candidate, predictions.parquet.
    rows: dict[str, "pd.DataFrame"] = field(default_factory=dict)
    record: dict[str, Any] | None = None  # its entry of fits.json
    model: Any = None  # a halting model, which is stored only when a user asks for its file


def read_runs(folders: Iterable[Path]) -> list[Run]:
    """Read the records of the models that these jobs trained."""
    files = (folder / "runs.json" for folder in folders)
    return [Run(**fields) for file in files for fields in json.loads(file.read_bytes())]
