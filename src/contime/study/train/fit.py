"""Describe one classifier of notes or images that a job is to train."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

SUBJECT_FOLDS = 5
ENCODERS = ("bert", "minilm")  # the methods with pretrained weights, each with a key in the config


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

    @classmethod
    def of(cls, record: dict[str, Any]) -> Self:
        """The fit that an entry of fits.json describes."""
        return cls(**{each.name: record[each.name] for each in fields(cls)})

    @property
    def file(self) -> str:
        """Where its model is saved, within its job's folder."""
        return f"saved/{self.dataset}.{self.method}.{self.variant}.{self.split}.model"

    @property
    def frozen(self) -> bool:
        """Whether it trains only a head on a frozen BERT."""
        return self.method == "bert" and not self.settings.get("fine_tune", False)
