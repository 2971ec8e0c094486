"""Compute the risk of stays at any time, in batches or live, with lookahead's compiled parts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.lookahead import storage
from contime.early.lookahead.batch import SeriesRunner, each_series, each_times
from contime.early.lookahead.classifier.contributions import Background, logit_parts
from contime.early.lookahead.classifier.ensemble import Classifier
from contime.early.lookahead.features.summaries import Scale
from contime.early.lookahead.monitor import PrefixMonitor
from contime.threads import in_chunks


class RiskMonitor(PrefixMonitor):
    """One live stay, in constant memory: its running summaries, and the times that alarms need."""

    def __init__(self, runner: SeriesRunner) -> None:
        super().__init__(runner, math.inf)
        self.latest = self.previous = -math.inf  # the times of its last two rows
        self.alarmed = -math.inf  # the time of its last alarm
        self.pending = False  # whether the risk of its last row is still to be written

    def state(self) -> np.ndarray:
        return np.append(super().state(), (self.latest, self.previous, self.alarmed, self.pending))

    def restore(self, state: np.ndarray) -> None:
        super().restore(state[:-4])
        self.latest, self.previous, self.alarmed, self.pending = state[-4:].tolist()


@dataclass(frozen=True)
class RollingClassifier:
    """Calibrated trees over running summaries. `scale.horizon` is only the unit of their times."""

    scale: Scale
    classifier: Classifier
    background: Background

    @classmethod
    def load(cls, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> Self:
        return cls(*storage.unpack_classifier(arrays, settings))

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        return storage.pack(self.scale, self.classifier, self.background)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple]:
        """Pickle through `load`, without the compiled runner."""
        return type(self).load, self.export()

    def risks(self, series: SeriesSet, rows: SeriesSet) -> np.ndarray:
        """Predict [rows] at each stay's own times, from its observations up to and at each."""
        each, times = each_series(self.scale, series), each_times(rows)

        def work(stays: slice) -> np.ndarray:
            return self._runner.row_probabilities(each[stays], times[stays])[:, 1]

        return np.concatenate(in_chunks(work, len(series)))

    def contributions(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        """Split the log-odds at `times` [stays] into [stays, 1 + inputs]: a start, then parts."""
        each = each_series(self.scale, series)

        def work(stays: slice) -> np.ndarray:
            return logit_parts(self._runner, self.background, each[stays], times[stays])[..., 1]

        return np.concatenate(in_chunks(work, len(series)))

    def recalibrated(self, slope: float, intercept: float) -> Self:
        """Change the log-odds z to slope × z + intercept."""
        calibration = self.classifier.calibration * slope + [0, 0, intercept]
        return replace(self, classifier=self.classifier._replace(calibration=calibration))

    def monitor(self, series_id: str) -> RiskMonitor:
        return RiskMonitor(self._runner)

    @cached_property
    def _runner(self) -> SeriesRunner:
        return SeriesRunner(self.scale, self.classifier)
