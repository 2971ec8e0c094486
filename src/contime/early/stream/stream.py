"""Deciding live, from the observations of many series as they arrive."""

import math
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from contime.data.readers.clock import Clock, Line, Ruling, Values
from contime.data.readers.messages import notify, quoted
from contime.early.contract import Decision, LastingMonitor, Streaming
from contime.early.predictor import EarlyPredictor
from contime.early.scoring.ranges import RangeWatch
from contime.early.stream.fields import FieldReader, read_name
from contime.early.stream.saver import Saver
from contime.early.stream.series import LiveSeries
from contime.early.stream.state import StateFile
from contime.errors import InputError

_PLAIN = (float, int, str)  # times that cannot be changed after their push


class Stream:
    """Gives the records of `EarlyPredictor.decide`. Of a decided series it keeps only the clock.

    Args:
        dates: The order of dates that leave it open.
        static: A table with one row per id. A file is read again whenever it has changed.
        state: A file in which the series outlive this process.
        watch: Also give the risk after each measurement, before and after the decision.
        report: Is told whatever is set aside or in doubt.

    Attributes:
        line: The number of pushes and ends so far, which the state file records.
        resumed: What `line` was when the state was last saved by an earlier run, if there was one.
        lock: While it is held, the state is not saved.
    """

    def __init__(
        self,
        predictor: EarlyPredictor,
        dates: str | None = None,
        *,
        static: Any = None,
        state: str | Path | None = None,
        watch: bool = False,
        report: Callable[[str], None] = notify,
    ) -> None:
        _require_monitors(predictor, lasting=watch or state is not None)
        self._predictor, self._watch, self._report = predictor, watch, report
        self._timeline = predictor.schema.timeline
        self._fields = FieldReader(predictor.schema, dates, static, report)
        self._attributes = frozenset(predictor.schema.static)
        self._said: set[str] = set()
        self._series: dict[str, LiveSeries] = {}
        self._records: deque[dict] = deque()
        self.line, self.lock = 0, threading.RLock()
        self.resumed: int | None = None
        self._saver: Saver | None = None
        if state is not None:
            file = StateFile(Path(state), predictor)
            self.resumed, records, self._series = file.read()
            self._records.extend(records)
            self._saver = Saver(
                file, self._series, lambda: (self.line, list(self._records)), self.lock
            )
        self._ranges = RangeWatch(
            predictor.ranges, predictor.schema.variables, self._series, report
        )

    def __len__(self) -> int:
        """The number of series still open."""
        return sum(not series.decided for series in self._series.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._saver:
            self._saver.close()

    def push(self, id: Any, time: Any, variable: Any = None, value: Any = None) -> dict | None:
        """Move a series' clock to `time`, add a value if there is one, and give any decision.

        A decision due at exactly `time` waits for a later push, since more values may share
        that time. A bad push raises `InputError` and changes nothing.
        """
        with self.lock:
            self.line += 1
            self.add(id, time, variable, value)
            return self._next_decision() if self._records else None

    def end(self, id: Any) -> dict | None:
        """Close a series and free its id. An undecided one gives its record."""
        with self.lock:
            self.line += 1
            self.remove(id)
            return self._next_decision() if self._records else None

    def records(self) -> list[dict]:
        """The records not yet given: the risks of `watch`, or a push's second decision."""
        records: list[dict] = []
        self.deliver(records.extend)
        return records

    def deliver(self, write: Callable[[list[dict]], object]) -> None:
        """Hand over those records. If `write` fails they are kept, in the state file too."""
        with self.lock:
            if self._saver:
                self._saver.follow()
            if self._records:
                write(list(self._records))
                self._records.clear()

    def close(self) -> list[dict]:
        """No more will come: close the open series, or with a state file save them instead."""
        with self.lock:
            for name in () if self._saver else list(self._series):
                self._finish(name, self._series[name])
            records = self.records()
            if self._saver:
                self._saver.close()
            return records

    def add(self, id: Any, time: Any, variable: Any = None, value: Any = None) -> None:
        """`push` for a caller that holds the lock, counts lines and collects `records` itself."""
        series = self._series.get(id) if type(id) is str else None
        if series is None:
            series = self._series.get(id := read_name("id", id))
        values = self._fields.values(variable, value, time is None)
        if values and values[0][0] in self._attributes:
            if time is not None:
                self.add(id, time)
            self._describe(id, values)
        elif series is None or type(time) is not type(series.stamp) or time != series.stamp:
            self._place(id, series, time, values, variable)
        else:  # most lines only add a value at the time of the last
            if self._saver:
                self._saver.touch(id)
            series.clock.note(values)
            if series.monitor is not None:
                self._observe(id, series, values)

    def remove(self, id: Any) -> None:
        """`end`, for the same caller."""
        name = read_name("id", id)
        if self._saver:
            self._saver.touch(name)
        if name in self._series:
            self._finish(name, self._series[name])
            del self._series[name]

    def save(self) -> None:
        """Bring the state file up to date now. It otherwise follows within a second."""
        if self._saver:
            self._saver.save()

    def _next_decision(self) -> dict | None:
        decision = next((record for record in self._records if "label" in record), None)
        if decision:
            self._records.remove(decision)
        return decision

    def _begin(self, name: str) -> LiveSeries:
        attributes, start, zoned = self._fields.known(name)
        series = self._series[name] = LiveSeries(Clock(self._timeline, start), [], zoned)
        self._describe(name, attributes)
        return series

    def _describe(self, name: str, attributes: Values) -> None:
        """An attribute is known from now on, but it is no measurement."""
        series = self._series.get(name) or self._begin(name)
        if self._saver:
            self._saver.touch(name)
        now = 0.0 if series.clock.start is None else series.elapsed(series.clock.now)
        for variable, value in attributes:
            self._ranges.see(name, variable, value)
            if series.monitor is not None:
                series.monitor.observe(now, variable, value)
            if not series.decided and series.clock.frail:
                series.attributes.append((now, variable, value))

    def _place(
        self, name: str, series: LiveSeries | None, time: Any, values: Values, variable: Any
    ) -> None:
        moment, zoned = self._fields.time(time)
        series = series or self._begin(name)
        if zoned is not series.zoned:
            if series.zoned is not None:
                raise InputError(f"series {quoted(name)} has times with and without a time zone")
            series.zoned, series.opened = zoned, moment
        if self._saver:
            self._saver.touch(name)
        followed = series.clock.follow(moment, values)
        series.stamp = time if followed and values and isinstance(time, _PLAIN) else math.nan
        if not followed:
            self._judge(name, series, Line(moment, values), variable)
        elif series.monitor is not None:
            self._count(name, series, moment, values)

    def _judge(self, name: str, series: LiveSeries, line: Line, variable: Any = None) -> None:
        """Put a line that may be out of step to the series' clock, and report its doubts."""
        clock = series.clock
        before = clock.now
        ruling = clock.feed(line)
        if line.time < before and line.values and ruling.accepted and variable is not None:
            self._say(f"values of {quoted(variable)} arrive late; each counts from its arrival")
        if clock.adrift() and not series.doubted:
            series.doubted = True
            self._report(f"series {quoted(name)} {series.doubt()}")
        self._apply(name, series, ruling, before)

    def _apply(self, name: str, series: LiveSeries, ruling: Ruling, before: float) -> None:
        clock = series.clock
        if ruling.strays and not series.doubted:
            self._report(
                f"series {quoted(name)}: nothing bore out the time "
                f"{series.written(ruling.strays[0].time)}, so its line is set aside"
            )
        series.doubted &= bool(clock.held)
        if (
            ruling.accepted
            and not series.decided
            and clock.long_silence(before, ruling.accepted[0])
        ):
            self._report(
                f"series {quoted(name)} had no measurement from {series.written(before)} to "
                f"{series.written(ruling.accepted[0].time)}, which a wrong time would explain"
            )
        for time, values in ruling.accepted:
            if values and series.monitor is None and not series.decided:
                series.attach(self._predictor.model.monitor(name))
            if series.monitor is not None:
                self._count(name, series, time, values)
        if ruling.new_stay:
            self._start_over(name, series, ruling)

    def _start_over(self, name: str, old: LiveSeries, ruling: Ruling) -> None:
        since = old.written(ruling.new_stay[0].time)
        if old.clock.frail and not old.decided:
            self._report(f"series {quoted(name)} begins at {since}; its first times were astray")
        else:
            self._report(f"series {quoted(name)} starts over at {since}, and is read as a new stay")
            old.clock.held = []
            self._finish(name, old)
        series = self._begin(name)
        series.zoned = old.zoned
        if old.clock.frail:
            series.attributes = [(0.0, *known[1:]) for known in old.attributes] or series.attributes
        for line in ruling.new_stay:
            self._judge(name, self._series[name], line)

    def _count(self, name: str, series: LiveSeries, time: float, values: Values) -> None:
        """Give a believed line to the series' monitor."""
        monitor: Any = series.monitor
        if time != series.counted:
            series.counted, series.reached = time, series.elapsed(time)
            if (decision := monitor.advance(series.reached)) is not None and not series.decided:
                self._decide(name, series, decision)
        if series.decided and not (self._watch and series.reached <= self._timeline.horizon):
            series.monitor = None
            if self._watch:
                horizon = self._timeline.duration(self._timeline.horizon)
                self._say(f"no risk is given past the horizon ({horizon}), where the model ends")
        else:
            self._observe(name, series, values)

    def _observe(self, name: str, series: LiveSeries, values: Values) -> None:
        monitor: Any = series.monitor
        elapsed = series.reached
        for variable, value in values:
            monitor.observe(elapsed, variable, value)
            self._ranges.see(name, variable, value)
        if self._watch and values:
            risk = self._predictor.probabilities(monitor.probability(elapsed))
            self._records.append({"id": name, "time": series.on_own_clock(elapsed)} | risk)

    def _finish(self, name: str, series: LiveSeries) -> None:
        clock = series.clock
        while clock.held and not series.decided and not clock.off_scale():
            before = clock.now
            self._apply(name, series, clock.settle(), before)
            series = self._series[name]
            clock = series.clock
        if series.decided:
            return
        if series.monitor is None or clock.held or series.long_before_start():
            cause = "no usable observation before the horizon"
            if clock.held:
                cause = "times that leap far past the horizon, as in another unit than the model's"
            self._report(f"series {quoted(name)} has {cause}, so it gets no label")
            blank = series.attach(self._predictor.model.monitor(name))
            self._decide(name, series, blank.finish(0.0), seen=False)
        else:
            self._decide(name, series, series.monitor.finish(series.elapsed(clock.now)))
        series.monitor = None

    def _decide(self, name: str, series: LiveSeries, decision: Decision, seen: bool = True) -> None:
        clock = series.clock
        seen = seen and series.seen_by(decision.halt_time)
        self._records.append(
            self._predictor.record(name, decision, series.start, bool(series.zoned), seen)
        )
        series.decided, series.attributes = True, []
        if seen and self._timeline.hurried(clock.moments, series.watched()):
            self._say("times lie far closer together than in training; check their unit")

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._report(message)


def _require_monitors(predictor: EarlyPredictor, lasting: bool) -> None:
    if not isinstance(predictor.model, Streaming):
        raise InputError(f"{predictor.method} cannot stream: its model has no `monitor`")
    if lasting and not isinstance(predictor.model.monitor(""), LastingMonitor):
        raise InputError(f"{predictor.method} offers no --state or --watch: see `LastingMonitor`")
