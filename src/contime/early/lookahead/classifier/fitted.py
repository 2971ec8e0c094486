"""A fitted classifier of prefixes, which `lookahead` and the rolling risk both build on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.lookahead import storage
from contime.early.lookahead.batch import SeriesRunner, Times, each_series
from contime.early.lookahead.classifier.contributions import Background, logit_parts
from contime.early.lookahead.classifier.ensemble import Classifier
from contime.early.lookahead.features.summaries import Scale
from contime.threads import in_chunks


@dataclass(frozen=True)
class FittedClassifier:
    """Predict and explain series at any times, from the observations up to and at each."""

    scale: Scale
    classifier: Classifier
    background: Background

    @classmethod
    def load(cls, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> Self:
        return cls(*storage.unpack_classifier(arrays, settings))

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        return storage.pack(self.scale, self.classifier, self.background)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple]:
        """Pickle through `load`, which checks and copies the arrays, even if they are mapped."""
        return type(self).load, self.export()

    @cached_property
    def runner(self) -> SeriesRunner:
        return SeriesRunner(self.scale, self.classifier)

    def probabilities(self, series: SeriesSet, times: Times) -> np.ndarray:
        """Predict [rows, classes] at each series' own times, laid end to end."""
        each = each_series(self.scale, series)
        return np.concatenate(in_chunks(self.runner.probabilities, each, times))

    def logit_parts(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        """Split the logits at `times` [series] into [series, 1 + variables, classes]."""
        work = partial(logit_parts, self.runner, self.background)
        return np.concatenate(in_chunks(work, each_series(self.scale, series), times))
