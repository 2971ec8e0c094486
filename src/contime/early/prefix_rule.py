"""Build a halting method from one function of an encoder's prefix probabilities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decisions, Goal, Progress, Setting, Task
from contime.early.policy.fitting import fit_classifier
from contime.early.policy.halting import ThresholdModel
from contime.early.policy.model import Network, Prefixes
from contime.early.policy.stopping import Readiness, setting
from contime.errors import InputError

__all__ = ["PrefixRule", "Prefixes", "TunableModel"]


@dataclass(frozen=True)
class TunableModel(ThresholdModel):
    """A threshold model that takes any setting, since its classifier was trained for no rule."""

    # Chooses settings on validation series, and so only a fresh fit has it.
    choose: Callable[[Sequence[Goal]], list[Setting]] | None = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle what a model file would hold, and so no validation series' predictions."""
        return vars(self) | {"choose": None}

    def settings(self, goals: Sequence[Goal]) -> list[Setting]:
        if self.choose is None:
            raise InputError("a saved model has no validation series: fit it again")
        return self.choose(goals)

    def under(self, setting: Setting) -> Self:
        return replace(self, setting=setting)

    def sweep(self, series: SeriesSet, settings: Sequence[Setting]) -> list[Decisions]:
        prefixes, models = self.network.prefixes(series), map(self.under, settings)
        return [model.paths(series, prefixes).decide(model.setting) for model in models]


@dataclass(frozen=True)
class PrefixRule:
    """Stops at the first step whose `readiness` reaches a threshold, or at a deadline.

    Both are set on validation data. A method's module offers this as `RULE`, and its `fit` and
    `load` as its own.
    """

    readiness: Readiness

    def fit(self, task: Task, earliness: float, progress: Progress | None = None) -> TunableModel:
        model = self.on(fit_classifier(task, progress), task)
        return model.under(*model.settings([task.goal(earliness)]))

    def load(self, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> TunableModel:
        return TunableModel.load(arrays, settings, self.readiness)

    def on(self, classifier: Network, task: Task) -> TunableModel:
        """Put the rule on a trained classifier. The model waits for the end until it is tuned."""
        model = TunableModel(classifier, self.readiness, setting(), task.train.static)
        paths = model.paths(task.validation)
        return replace(model, choose=partial(paths.settings, labels=task.validation_labels))
