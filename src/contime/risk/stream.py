"""Give risks and alarms live, from the observations of many stays as they arrive."""

import math
from typing import Any

from contime.early.stream.base import BaseStream
from contime.early.stream.fields import Values
from contime.early.stream.series import LiveSeries
from contime.risk.alarms import is_alarm


class RiskStream(BaseStream):
    """Give the rows of `RiskPredictor.predict` for live stays.

    `push` and `end` return a list of records. A wide row, or a line with only an id and a time, is
    answered at once. A single value is answered when the stay's time moves on, since more values
    may share its time. The options are those of `BaseStream`.
    """

    def _advance(
        self, name: str, series: LiveSeries, elapsed: float, values: Values, variable: Any
    ) -> None:
        latest = series.now if series.first < math.inf else -math.inf
        if series.previous <= elapsed < latest - self._predictor.within:
            self._take_back(name, series, elapsed)
            elapsed = series.now
        elif (time := max(elapsed, 0.0)) > latest:
            self._finish(name, series)
            series.monitor.advance(time)
            series.previous, series.now, series.pending = latest, time, True
            series.first = min(series.first, time)
        if (late := max(elapsed, 0.0) < series.now) and values:
            self._note_late(variable)
        self._observe(name, series, values)
        if late or variable is None or isinstance(variable, dict):
            self._finish(name, series)

    def _take_back(self, name: str, series: LiveSeries, elapsed: float) -> None:
        """Move the last row to this line's time, so that a mistyped time cannot stop the clock."""
        wrong, right = self._written(series, series.now), self._written(series, elapsed)
        message = f"goes back from {wrong} to {right}, so the values of {wrong} count from {right}"
        self._note(name, series, "mistyped", message)
        if self._timeline.origin == "first" and series.previous == -math.inf:
            shift = round(elapsed * 1e6) if self._timeline.timestamps else elapsed  # microseconds
            series.start, elapsed = series.origin + shift, 0.0
        series.now, series.pending = max(elapsed, 0.0), True
        series.monitor.hold_at(series.now)

    def _observe(self, name: str, series: LiveSeries, values: Values) -> None:
        super()._observe(name, series, values)
        series.pending |= bool(values)

    def _finish(self, name: str, series: LiveSeries) -> None:
        """Write the risk of the stay's last row, unless that is written already."""
        if series.pending:
            risk, predictor = float(series.monitor.probability(series.now)[1]), self._predictor
            since_last = series.now - series.alarmed
            if alarm := is_alarm(risk, predictor.threshold, since_last, predictor.snooze):
                series.alarmed = series.now
            time, series.pending = self._user_time(series, series.now), False
            self._records.append({"id": name, "time": time, "risk": risk, "alarm": alarm})
