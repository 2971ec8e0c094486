"""What every stream does: read each line, keep a clock for each id, and save the state."""

import math
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from contime.data.readers import notify
from contime.early.scoring.ranges import RangeWatch
from contime.early.stream.fields import FieldReader, Values, read_name
from contime.early.stream.series import LiveSeries
from contime.early.stream.state import StateFile
from contime.errors import InputError, quoted


class BaseStream(ABC):
    """Feed the lines of interleaved series to a monitor for each. Subclasses write the records.

    Args:
        predictor: Has a `schema`, a `profile`, a `card`, and a `model` that makes monitors.
        dates: The order of dates that leave it open.
        static: Tables with one row per id. A file is read again whenever it has changed.
        state: A file in which the series outlive this process.
        report: Is told whatever is set aside or looks wrong.

    Attributes:
        line: The number of pushes and ends so far, which the state file records.
        resumed: What `line` was when the state was last saved by an earlier run, if there was one.
        lock: While it is held, the state is not saved.
    """

    def __init__(
        self,
        predictor: Any,
        dates: str | None = None,
        *,
        static: Any = None,
        state: str | Path | None = None,
        report: Callable[[str], None] = notify,
    ) -> None:
        schema = predictor.schema
        self._predictor, self._timeline, self._report = predictor, schema.timeline, report
        self._fields = FieldReader(schema, dates, static, report)
        self._attributes = frozenset(schema.static)
        self._said: set[str] = set()
        self._series: dict[str, LiveSeries] = {}
        self._ranges = RangeWatch(predictor.profile, schema.variables, report)
        self._records: deque[dict] = deque()
        self.line, self.lock = 0, threading.RLock()
        self.resumed: int | None = None
        self._state: StateFile | None = None
        if state is not None:
            file = StateFile(Path(state), predictor, lambda: self.line, self.lock)
            self._state, self.resumed = file, file.resumed
            self._series, self._records = file.series, file.records
            for held in file.held:
                self._add_timed(*held)
            file.save()  # line 0, or a run killed before its first save would name the last one's

    def __len__(self) -> int:
        """The number of series still open."""
        return sum(series.decided_at is None for series in self._series.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._state:
            self._state.close()

    def push(
        self, id: Any, time: Any, variable: Any = None, value: Any = None, unit: Any = None
    ) -> Any:
        """Move a series' clock to `time`, add a value if there is one, and give what follows.

        For a wide row, `variable` is a dict from names to values. A bad push raises `InputError`
        and changes nothing.
        """
        with self.lock:
            self.line += 1
            self.add(id, time, variable, value, unit)
            return self._answer()

    def end(self, id: Any) -> Any:
        """Close a series, free its id, and give what follows."""
        with self.lock:
            self.line += 1
            self.remove(id)
            return self._answer()

    def records(self) -> list[dict]:
        """Take the records that have not been given yet."""
        records: list[dict] = []
        self.deliver(records.extend)
        return records

    def deliver(self, write: Callable[[list[dict]], object]) -> None:
        """Hand over those records. If `write` fails they are kept, in the state file too."""
        with self.lock:
            if self._state:
                self._state.save_soon()
            if self._records:
                write(list(self._records))
                self._records.clear()

    def close(self) -> list[dict]:
        """End the input: close the open series, or with a state file save them instead."""
        with self.lock:
            for name, series in () if self._state else self._series.items():
                self._finish(name, series)
            records = self.records()
            if self._state:
                self._state.close()
            return records

    def save(self) -> None:
        """Bring the state file up to date now, without waiting for its next regular save."""
        if self._state:
            self._state.save()

    def add(
        self, id: Any, time: Any, variable: Any = None, value: Any = None, unit: Any = None
    ) -> None:
        """Do a `push` for a caller that holds the lock, counts lines and collects the records."""
        name = id if type(id) is str and id in self._series else read_name("id", id)
        values, attributes = self._fields.values(variable, value, time is None, unit), []
        if self._attributes:
            attributes = [pair for pair in values if pair[0] in self._attributes]
            values = [pair for pair in values if pair[0] not in self._attributes]
        timed = time is not None or values or not attributes
        moment, zoned = self._fields.time(time) if timed else (0, None)
        series = self._series.get(name) or self._begin(name)
        if timed and zoned is not series.zoned:
            if series.zoned is not None:
                raise InputError(f"series {quoted(name)} has times with and without a time zone")
            series.zoned, series.opened = zoned, moment
        if self._state:
            self._state.touch(name)
        if timed:
            self._add_timed(name, series, moment, values, variable, attributes)
        else:
            self._describe(name, series, attributes)

    def remove(self, id: Any) -> None:
        """Do an `end` for such a caller."""
        name = read_name("id", id)
        if self._state:
            self._state.touch(name)
        if name in self._series:
            self._finish(name, self._series.pop(name))

    @abstractmethod
    def _advance(
        self, name: str, series: LiveSeries, elapsed: float, values: Values, variable: Any
    ) -> None:
        """Take a line whose time is usable. It may lie before the series' clock, or its start."""

    @abstractmethod
    def _finish(self, name: str, series: LiveSeries) -> None:
        """Write what is still owed for a series that has ended."""

    def _answer(self) -> Any:
        """Take from the waiting records what a push returns."""
        return self.records()

    def _add_timed(
        self,
        name: str,
        series: LiveSeries,
        moment: float,
        values: Values,
        variable: Any = None,
        attributes: Values = (),
    ) -> None:
        """Apply the cut-off and the time rule to a line, with any attributes that it carries."""
        if series.until is not None and moment > series.until:
            return
        if series.start is None:
            if not values:
                self._describe(name, series, attributes)
                return
            series.start = moment
        elapsed = self._timeline.elapsed(moment, series.start)
        if not self._timeline.unused(elapsed, series.now):
            if attributes and series.first < math.inf:
                values = [*values, *series.take_changes(attributes)]
            elif attributes:
                self._describe(name, series, attributes)
            self._advance(name, series, elapsed, values, variable)
        elif series.decided_at is None:
            message = (
                f"has the time {self._written(series, elapsed)}, and "
                f"{self._timeline.unused_times} are unused; it may be mistyped, or in another "
                "unit than the model's"
            )
            self._note(name, series, "unused", message)

    def _begin(self, name: str) -> LiveSeries:
        attributes, start, zoned, until = self._fields.known(name)
        series = LiveSeries(start, zoned, until=until, monitor=self._predictor.model.monitor(name))
        self._series[name] = series
        self._describe(name, series, attributes)
        return series

    def _describe(self, name: str, series: LiveSeries, attributes: Values) -> None:
        """Give the monitor attributes, which count from the start until something is measured."""
        changed = series.take_changes(attributes)
        time = series.now if series.first < math.inf else 0.0
        for variable, value in changed if series.monitor is not None else ():
            series.monitor.observe(time, variable, value)
            self._ranges.see(name, variable, value)

    def _observe(self, name: str, series: LiveSeries, values: Values) -> None:
        if (monitor := series.monitor) is not None:
            for variable, value in values:
                monitor.observe(series.now, variable, value)
                self._ranges.see(name, variable, value)

    def _user_time(self, series: LiveSeries, elapsed: float) -> float | str:
        return self._timeline.user_time(elapsed, series.origin, bool(series.zoned))

    def _written(self, series: LiveSeries, elapsed: float) -> str:
        """Word one of a series' times for a message."""
        moment = self._user_time(series, elapsed)
        return moment.replace(".000000", "") if isinstance(moment, str) else f"{moment:.12g}"

    def _note(self, name: str, series: LiveSeries, kind: str, message: str) -> None:
        """Report something about a series, once for each kind."""
        if kind not in series.reported:
            series.reported.add(kind)
            self._report(f"series {quoted(name)} {message}")

    def _note_late(self, variable: Any) -> None:
        what = f"values of {quoted(variable)}" if isinstance(variable, str) else "rows"
        self._say(f"{what} arrive late; each counts from its arrival")

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._report(message)
