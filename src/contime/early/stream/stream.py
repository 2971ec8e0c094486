"""Decide live, from the observations of many series as they arrive."""

import math
from typing import Any

from contime.early.contract import Decision, LastingMonitor, Streaming
from contime.early.predictor import EarlyPredictor, unseen
from contime.early.stream.base import BaseStream
from contime.early.stream.fields import Values
from contime.early.stream.series import LiveSeries
from contime.errors import InputError, quoted


class Stream(BaseStream):
    """Give the records of `EarlyPredictor.decide` for live series.

    `push` and `end` return a decision, or None. A decision due at exactly a push's time waits for
    a later push, since more values may share that time. With `watch`, `records` also gives the
    probabilities after each measurement. The other options are those of `BaseStream`.
    """

    def __init__(
        self,
        predictor: EarlyPredictor,
        dates: str | None = None,
        *,
        watch: bool = False,
        **options: Any,
    ) -> None:
        _require_monitors(predictor, lasting=watch or options.get("state") is not None)
        self._watch = watch
        super().__init__(predictor, dates, **options)

    def _answer(self) -> dict | None:
        for record in self._records:
            if "label" in record:
                self._records.remove(record)
                return record
        return None

    def _advance(
        self, name: str, series: LiveSeries, elapsed: float, values: Values, variable: Any
    ) -> None:
        if elapsed > series.now:
            series.now = elapsed
        elif values and max(elapsed, 0) < series.now:
            self._note_earlier(name, series, elapsed, variable)
        if series.monitor is None:
            return
        if values and series.first == math.inf:
            series.first = series.now
        if series.first < math.inf:
            decision = series.monitor.advance(series.now)
            if decision is not None and series.decided_at is None:
                self._decide(name, series, decision)
        if series.decided_at is None or (self._watch and series.now <= self._timeline.horizon):
            self._observe(name, series, values)
            return
        series.monitor = None
        if self._watch:
            horizon = self._timeline.duration(self._timeline.horizon)
            self._say(
                f"no probability is given past the horizon ({horizon}), where the model ends; "
                "`contime risk` follows a stay of any length"
            )

    def _note_earlier(self, name: str, series: LiveSeries, elapsed: float, variable: Any) -> None:
        if series.decided_at is None:
            self._note_late(variable)
        elif elapsed < series.decided_at:
            message = (
                f"has a line at {self._written(series, elapsed)}, before its decision at "
                f"{self._written(series, series.decided_at)}. If this is a new stay, it gets no "
                'decision: close each stay with {"id": …, "end": true}'
            )
            self._note(name, series, "reused", message)

    def _observe(self, name: str, series: LiveSeries, values: Values) -> None:
        super()._observe(name, series, values)
        if self._watch and values and series.monitor is not None:
            found = self._predictor.probabilities(series.monitor.probability(series.now))
            self._records.append({"id": name, "time": self._user_time(series, series.now)} | found)

    def _finish(self, name: str, series: LiveSeries) -> None:
        if series.decided_at is None:
            measured = series.first <= self._timeline.horizon
            self._decide(name, series, series.monitor.finish(series.now if measured else 0.0))
        series.monitor = None

    def _decide(self, name: str, series: LiveSeries, decision: Decision) -> None:
        seen = not unseen(series.first, decision.halt_time)
        if not seen:
            self._report(
                f"series {quoted(name)} has no usable observation before the horizon, so it gets "
                "no label"
            )
        record = self._predictor.record(name, decision, series.origin, bool(series.zoned), seen)
        self._records.append(record)
        series.decided_at = float(decision.halt_time)


def _require_monitors(predictor: EarlyPredictor, lasting: bool) -> None:
    if not isinstance(predictor.model, Streaming):
        raise InputError(f"{predictor.method} cannot stream: its model has no `monitor`")
    if lasting and not isinstance(predictor.model.monitor(""), LastingMonitor):
        raise InputError(f"{predictor.method} offers no --state or --watch: see `LastingMonitor`")
