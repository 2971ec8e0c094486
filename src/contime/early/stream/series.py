"""All that a stream knows of one series."""

import math
from dataclasses import dataclass
from typing import Any

from contime.data.readers.clock import Clock
from contime.early.contract import Monitor
from contime.early.predictor import unseen


@dataclass(slots=True)
class LiveSeries:
    clock: Clock
    attributes: list[tuple[float, int, float]]  # (the model's time, variable, value)
    zoned: bool | None = None  # None until it has a time or a start
    opened: float = 0  # its first line's time, which stands in for a start if nothing is measured
    decided: bool = False
    doubted: bool = False  # whether the lines that its clock holds have been reported
    counted: float | None = None  # the user's time to which its monitor has advanced
    reached: float = 0.0  # the same as the model's time
    monitor: Monitor | None = None  # from its first measurement until it is no longer followed
    stamp: Any = math.nan  # the last line's time as written, if that was a measurement in step

    @property
    def start(self) -> float:
        return self.opened if self.clock.start is None else self.clock.start

    def attach(self, monitor: Monitor) -> Monitor:
        for time, variable, value in self.attributes:
            monitor.advance(time)
            monitor.observe(time, variable, value)
        self.monitor = monitor
        return monitor

    def elapsed(self, time: float) -> float:
        """The model's time for a user's. What came before the start is known at 0."""
        elapsed = self.clock.timeline.elapsed(time, self.clock.start)
        return elapsed if elapsed > 0 else 0.0

    def watched(self) -> float:
        """The time from its first measurement to its last."""
        return self.clock.timeline.elapsed(self.clock.latest, self.clock.first)

    def seen_by(self, elapsed: float) -> bool:
        first = self.clock.first
        return first is not None and not unseen(self.elapsed(first), elapsed)

    def long_before_start(self) -> bool:
        return self.start - self.clock.now > self.clock.timeline.user_horizon

    def on_own_clock(self, elapsed: float) -> float | str:
        return self.clock.timeline.user_time(elapsed, self.start, bool(self.zoned))

    def written(self, time: float) -> str:
        """One of the user's times, for a message."""
        moment = self.clock.timeline.user_time(0, time, bool(self.zoned))
        return moment.replace(".000000", "") if isinstance(moment, str) else f"{moment:.12g}"

    def doubt(self) -> str:
        """What is wrong with the lines that its clock holds."""
        clock, time = self.clock, self.written(self.clock.held[-1].time)
        horizon = clock.timeline.duration(clock.timeline.horizon)
        if clock.first is None:
            return (
                f"begins at {time}, after the horizon ({horizon}), so the line is set aside; "
                "times must count as they did in training"
            )
        now = self.written(clock.now)
        if clock.held[-1].time < clock.now:
            return (
                f"goes back from {now} to {time}: a late value, or another stay under this id "
                '(close each stay with {"id": …, "end": true})'
            )
        return (
            f"leaps from {now} to {time}, with a horizon of {horizon}: a stray time, another "
            "unit or another stay; the line decides nothing"
        )
