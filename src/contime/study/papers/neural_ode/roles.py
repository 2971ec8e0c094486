"""Choose which of our data sets stands for each of the paper's."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from contime.data.catalog import describe
from contime.study.papers.neural_ode.published import TASKS


@dataclass(frozen=True)
class Roles:
    available: Collection[str]  # the data sets that have results
    data_config: dict[str, Any]

    def clinical(self, task: str) -> str:
        """The data set of a clinical task: credentialed MIMIC where it was run, or else NHAMCS."""
        mimic = f"mimic-{task}"
        full = mimic in self.available and not describe(mimic, self.data_config).stand_in
        return mimic if full else f"nhamcs-{task}"

    def shown(self, dataset: str) -> str:
        """The data set, or the embedded one that is drawn, and labelled, when it is missing."""
        if dataset in self.available:
            return dataset
        return "planted-notes" if describe(dataset, self.data_config).kind == "notes" else "digits"

    @property
    def notes(self) -> str:
        return self.shown(self.clinical("admission"))

    def tasks(self) -> list[str]:
        """The clinical data sets that have results, or their stand-in where none has."""
        found = [self.clinical(task) for task in TASKS]
        return [d for d in found if d in self.available] or [self.notes]
