"""Deciding live, from the observations of many series as they arrive."""

import math
from dataclasses import dataclass
from datetime import date
from numbers import Real
from typing import Any

from contime.data.readers.messages import notify, quoted
from contime.data.readers.names import MISSING_VALUE, cell_text, name_key
from contime.data.readers.observations import MAX_VALUE, MAX_VARIABLES
from contime.data.readers.times import MAX_TIME
from contime.data.readers.timestamps import parse_timestamp
from contime.early.contract import Monitor
from contime.early.predictor import Predictor
from contime.errors import InputError


@dataclass(slots=True)
class _OpenSeries:
    monitor: Monitor
    start: float  # the user's time at which its timeline begins
    zoned: bool
    clock: float = 0.0  # on the model's timeline


class Stream:
    """Gives the records of `Predictor.decide`. Of a decided series it keeps only the id."""

    def __init__(self, predictor: Predictor, dates: str | None = None) -> None:
        self._predictor, self._timeline, self._dates = predictor, predictor.timeline, dates
        self._variables = {name_key(name): i for i, name in enumerate(predictor.variables)}
        self._unseen: set[str] = set()
        self._open: dict[str, _OpenSeries] = {}
        self._decided: set[str] = set()

    def __len__(self) -> int:
        """The number of series still open."""
        return len(self._open)

    def push(self, id: Any, time: Any, variable: Any = None, value: Any = None) -> dict | None:
        """Move a series' clock to `time`, add a value if there is one, and give any decision.

        A decision due at exactly `time` waits for a later push, since more values may share
        that time. A bad or late push raises `InputError` and changes nothing.
        """
        series_id = _name("id", id)
        if series_id in self._decided:
            return None
        time, zoned = self._read_time(time)
        value = _number("value", value, MAX_VALUE)
        index = None if value is None else self._variable(_name("variable", variable))

        series = self._open.get(series_id) or self._begin(series_id, time, zoned)
        elapsed = self._timeline.elapsed(time, series.start)
        if zoned != series.zoned:
            raise InputError(f"series {quoted(series_id)} has times with and without a time zone")
        if elapsed < series.clock:
            reached = self._timeline.user_time(series.clock, series.start, zoned)
            raise InputError(f"late: series {quoted(series_id)} has already reached {reached}")
        series.clock = elapsed

        if (decision := series.monitor.advance(elapsed)) is not None:
            del self._open[series_id]
            self._decided.add(series_id)
            return self._predictor.record(series_id, decision, series.start, zoned)
        if index is not None and value is not None:
            series.monitor.observe(elapsed, index, value)
        return None

    def close(self) -> list[dict]:
        """No more will come: give the records of the series still open."""
        ended, self._open = self._open, {}
        self._decided.update(ended)
        return [
            self._predictor.record(name, s.monitor.finish(s.clock), s.start, s.zoned)
            for name, s in ended.items()
        ]

    def _begin(self, series_id: str, time: float, zoned: bool) -> _OpenSeries:
        start = time if self._timeline.origin == "first" else 0.0
        if not self._open and not self._decided and time - start > self._timeline.horizon:
            notify(
                f"the first series begins at {time:g}, after the horizon "
                f"({self._timeline.duration(self._timeline.horizon)}), so it is decided on no "
                "observation; times must count as they did in training"
            )
        self._open[series_id] = _OpenSeries(self._predictor.model.monitor(series_id), start, zoned)
        return self._open[series_id]

    def _read_time(self, time: Any) -> tuple[float, bool]:
        if self._timeline.timestamps:
            if not isinstance(time, str | date):
                raise InputError(f"time {quoted(time)} is not a timestamp, as the model's were")
            return parse_timestamp(str(time).strip(), self._dates)
        number = _number("time", time, MAX_TIME)
        if number is None:
            raise InputError("the time is missing")
        if number < 0 and self._timeline.origin == "zero":
            raise InputError(f"time {number:g} is negative, but this timeline starts at 0")
        return number, False

    def _variable(self, name: str) -> int | None:
        key = name_key(name)
        index = self._variables.get(key)
        if index is None and key not in self._unseen and len(self._unseen) < MAX_VARIABLES:
            self._unseen.add(key)
            notify(f"ignoring the variable {quoted(name)}, which was not seen in training")
        return index


def _name(field: str, cell: Any) -> str:
    if not isinstance(cell, str | int | Real | None):
        raise InputError(f"{field} {quoted(cell)} is neither text nor a number")
    if not (name := cell_text(cell)):
        raise InputError(f"the {field} is missing")
    try:
        name.encode()
    except UnicodeEncodeError:  # JSON can spell half of a surrogate pair
        raise InputError(f"{field} {quoted(name)} is not valid Unicode") from None
    return name


def _number(field: str, cell: Any, limit: float) -> float | None:
    """None for a gap. A number may come in quotes, with a decimal point."""
    if cell is None or (isinstance(cell, str) and cell.strip().lower() in MISSING_VALUE):
        return None
    try:
        number = float(cell)
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if abs(number) > limit:
        raise InputError(f"{field} {quoted(cell)} is not a finite number within ±{limit:g}")
    return None if math.isnan(number) else number
