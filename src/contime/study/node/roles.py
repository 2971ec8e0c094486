"""Which data set plays which part of the paper."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from contime.data.catalog import DatasetInfo, describe
from contime.study.node.published import TASKS
from contime.study.report.results import Results


@dataclass(frozen=True)
class Roles:
    available: Collection[str]  # the data sets that have results
    data_config: dict[str, Any]

    def info(self, dataset: str) -> DatasetInfo:
        return describe(dataset, self.data_config)

    def clinical(self, task: str) -> str:
        """The credentialed MIMIC where it was run; its demo is too small to decide anything."""
        mimic = f"mimic-{task}"
        full = mimic in self.available and not self.info(mimic).stand_in
        return mimic if full else f"nhamcs-{task}"

    def shown(self, dataset: str) -> str:
        """The data set, or the embedded one that is drawn, and labelled, when it is missing."""
        if dataset in self.available:
            return dataset
        return "planted-notes" if self.info(dataset).kind == "notes" else "digits"

    @property
    def notes(self) -> str:
        return self.shown(self.clinical("admission"))

    def label(self, dataset: str) -> str:
        """The data set's title, which always marks a stand-in."""
        info = self.info(dataset)
        return f"{info.title} (stand-in)" if info.stand_in else info.title

    @classmethod
    def of(cls, results: Results) -> "Roles":
        scores = results.table("node-scores")
        return cls(set(scores["dataset"]) if len(scores) else set(), results.config["data"])

    def tasks(self) -> list[str]:
        """The clinical data sets that have results, or their stand-in where none has."""
        found = [self.clinical(task) for task in TASKS]
        return [d for d in found if d in self.available] or [self.notes]
