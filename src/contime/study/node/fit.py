"""One model to train, as the plan hands it to a job."""

from dataclasses import dataclass, field
from typing import Any

SUBJECT_FOLDS = 5


@dataclass(frozen=True)
class Fit:
    """One tuned model: a method on one split of one variant of a data set."""

    dataset: str
    source: str
    method: str
    variant: str
    split: int
    seed: int
    settings: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] | None = None  # None takes the method's own
    rows: int | None = None  # at most this many training rows
    tuning_rows: int | None = None  # at most this many validation rows choose the settings
    subsample: int | None = None  # at most this many rows in all, test rows included

    @property
    def file(self) -> str:
        """The name under which its model is saved."""
        return f"{self.dataset}.{self.method}.{self.variant}.{self.split}.model"
