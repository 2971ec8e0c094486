"""Compute the risk of stays at any time, in batches or live, with lookahead's classifier."""

from dataclasses import replace
from typing import Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.lookahead.classifier.fitted import FittedClassifier
from contime.early.lookahead.monitor import LookaheadMonitor


class RollingClassifier(FittedClassifier):
    """Calibrated trees over running summaries. `scale.horizon` is only the unit of their times."""

    def risks(self, series: SeriesSet, rows: SeriesSet) -> np.ndarray:
        """Predict [rows] at each stay's own times."""
        return self.probabilities(series, np.split(rows.time, rows.offsets[1:-1]))[:, 1]

    def recalibrated(self, slope: float, intercept: float) -> Self:
        """Change the log-odds z to slope × z + intercept."""
        calibration = self.classifier.calibration * slope + [0, 0, intercept]
        return replace(self, classifier=self.classifier._replace(calibration=calibration))

    def monitor(self, series_id: str) -> LookaheadMonitor:
        return LookaheadMonitor(self.runner)
