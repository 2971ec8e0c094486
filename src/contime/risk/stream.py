"""Give risks and alarms live, from the observations of many stays as they arrive."""

import math
from typing import Any

from contime.early.stream.base import BaseStream
from contime.early.stream.fields import Values
from contime.early.stream.series import LiveSeries
from contime.risk.alarms import is_alarm
from contime.risk.predictor import RiskPredictor


class RiskStream(BaseStream):
    """Give the rows of `RiskPredictor.predict` for live stays.

    `push` and `end` return a list of records. A wide row, or a line with only an id and a time, is
    answered at once. A single value is answered when the stay's time moves on, since more values
    may share its time. The options are those of `BaseStream`.
    """

    def __init__(self, predictor: RiskPredictor, dates: str | None = None, **options: Any) -> None:
        super().__init__(predictor, (predictor.threshold, predictor.snooze), dates, **options)

    def _answer(self) -> list[dict]:
        return self.records()

    def _advance(
        self, name: str, series: LiveSeries, elapsed: float, values: Values, variable: Any
    ) -> None:
        monitor = series.monitor
        if monitor.previous <= elapsed < monitor.latest - self._predictor.within:
            elapsed = self._take_back(name, series, elapsed)
        if (time := max(elapsed, 0.0)) > monitor.latest:
            self._finish(name, series)
            monitor.advance(time)
            monitor.previous, monitor.latest, monitor.pending = monitor.latest, time, True
            series.now, series.first = time, min(series.first, time)
        if (late := time < series.now) and values:
            self._note_late(variable)
        self._observe(name, series, values)
        if late or variable is None or isinstance(variable, dict):
            self._finish(name, series)

    def _take_back(self, name: str, series: LiveSeries, elapsed: float) -> float:
        """Move the last row to this line's time, so that a mistyped time cannot stop the clock."""
        wrong, right = self._written(series, series.now), self._written(series, elapsed)
        message = f"goes back from {wrong} to {right}, so the values of {wrong} count from {right}"
        self._note(name, series, "mistyped", message)
        monitor = series.monitor
        if self._timeline.origin == "first" and monitor.previous == -math.inf:
            shift = round(elapsed * 1e6) if self._timeline.timestamps else elapsed  # microseconds
            series.start, elapsed = series.origin + shift, 0.0
        series.now = monitor.latest = max(elapsed, 0.0)
        monitor.hold_at(series.now)
        monitor.pending = True
        return elapsed

    def _observe(self, name: str, series: LiveSeries, values: Values) -> None:
        if values:
            super()._observe(name, series, values)
            series.monitor.pending = True

    def _finish(self, name: str, series: LiveSeries) -> None:
        """Write the risk of the stay's last row, unless that is written already."""
        monitor, predictor = series.monitor, self._predictor
        if monitor.pending:
            risk = float(monitor.probability(series.now)[1])
            since_last = series.now - monitor.alarmed
            if alarm := is_alarm(risk, predictor.threshold, since_last, predictor.snooze):
                monitor.alarmed = series.now
            time, monitor.pending = self._user_time(series, series.now), False
            self._records.append({"id": name, "time": time, "risk": risk, "alarm": alarm})
