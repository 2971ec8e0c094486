"""One series' clock: which of its times to believe, judged from its own earlier times alone.

The stream feeds it lines as they arrive, and `placement` feeds it a table's rows in order of time,
so both set the same times aside. docs/clock.md gives the rules in words.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

from contime.data.readers.timeline import Timeline

REACH = 1.5  # in horizons: a leap that lands later is a stray
WITNESSES = 3  # this many times in step with each other are no accident
LEAPS = 4  # this many unconfirmed leaps are another unit
MAX_HELD = 1_000

Values = Sequence[tuple[int, float]]  # (variable, value)


class Line(NamedTuple):
    time: float  # on the user's clock
    values: Values  # none in a tick


class Ruling(NamedTuple):
    """What has become of the lines fed so far. The others are still held."""

    accepted: Sequence[Line] = ()  # in order, each at the time from which it counts
    strays: Sequence[Line] = ()
    new_stay: Sequence[Line] = ()  # this clock is over; feed these to a fresh one


@dataclass(slots=True)
class Clock:
    timeline: Timeline
    start: float | None  # None until the first measurement, if the series counts from that
    now: float = -float("inf")
    first: float | None = None  # the time from which its first measurement counts
    moments: int = 0  # the number of distinct times with a measurement
    latest: float = -float("inf")  # the last of them
    recent: int = 0  # a bit for each variable measured then
    held: list[Line] = field(default_factory=list)  # all ahead of `now`, or all behind it

    @property
    def frail(self) -> bool:
        """Whether it rests on so few times that they may themselves be the strays."""
        return self.moments < WITNESSES

    def feed(self, line: Line) -> Ruling:
        if self.first is None:
            return self._feed_first(line)
        if self.held and self.held[0].time > self.now:
            return self._feed_after_leap(line)
        if line.time < self.now:
            return self._feed_late(line)
        late = self._release() if self.held else Ruling()
        if self._leaps(line.time) and (line.values or self._beyond(line.time, REACH)):
            self.held.append(line)
            return late
        return Ruling([*late.accepted, self._accept(line)], late.strays)

    def follow(self, time: float, values: Values) -> bool:
        """Accept a line that is plainly in step, as nearly all are. If not, `feed` it."""
        if self.held or not self.moments or not 0 <= time - self.now <= self.timeline.user_pause:
            return False
        self._move(time, values)
        return True

    def note(self, values: Values) -> None:
        """Accept more values at the time of the last measurement, which is `now`."""
        for variable, _ in values:
            self.recent |= 1 << variable

    def settle(self) -> Ruling:
        """Rule on the held lines, as nothing more will bear them out."""
        stay = self._stay(self.moments + 1) if self.frail and self.first is not None else []
        if stay and self.timeline.origin == "first" and self._apart(stay[0].time):
            return Ruling(strays=self.held[: -len(stay)], new_stay=stay)
        if self.first is None or self._broken():
            strays, self.held = self.held, []
            return Ruling(strays=strays)
        return self._release()

    def adrift(self) -> bool:
        """Whether the held lines are more than a long silence, and so worth a report at once."""
        if not self.held:
            return False
        return self.first is None or self.held[0].time < self.now or self._broken()

    def off_scale(self) -> bool:
        """Whether the times leap on and on, as minutes do where hours are meant."""
        if self.timeline.timestamps:
            return False
        times = sorted({line.time for line in self.held if line.time > self.now})
        gaps = [later - time for time, later in pairwise([self.now, *times])]
        leaps = sum(gap > self.timeline.user_stride for gap in gaps)
        return leaps >= LEAPS and len(times) > self.moments and self._beyond(times[-1], REACH)

    def long_silence(self, since: float, line: Line) -> bool:
        """Whether an accepted measurement ended so long a silence that its owner should know."""
        if not line.values or self.first is None or self.start is None or line.time <= self.first:
            return False
        silence = line.time - max(since, self.start)
        # A wrong first time would shift the whole timeline, so there less is enough.
        share = 0.5 if self.timeline.origin == "first" and since == self.start else 0.75
        long = silence > max(self.timeline.user_pause, share * self.timeline.user_horizon)
        return long and not self._beyond(since, 1 - share)

    def _feed_first(self, line: Line) -> Ruling:
        if self.start is None:
            if not line.values:
                return Ruling()
            self.start = line.time
        if self._beyond(line.time, 1):
            if line.values and not self.held:
                self.held.append(line)
            return Ruling()
        strays, self.held = self.held, []
        if line.values:
            self.first = max(line.time, self.now, self.start)
        return Ruling([self._accept(line)], strays)

    def _feed_late(self, line: Line) -> Ruling:
        if not line.values:
            return Ruling()
        if not self.held and not self._restarts(line.time):
            return Ruling([self._accept(line)])
        self.held.append(line)
        # Delayed results keep their own order. A variable that goes back on itself began anew.
        repeats = any(self.recent >> v & 1 for held in self.held for v, _ in held.values)
        if (repeats or self._ancient(line.time)) and (stay := self._stay(WITNESSES)):
            return Ruling(strays=self.held[: -len(stay)], new_stay=stay)
        return self._release() if len(self.held) >= MAX_HELD else Ruling()

    def _feed_after_leap(self, line: Line) -> Ruling:
        if line.time < self.now and not self._restarts(line.time):
            return Ruling([self._accept(line)])
        if self.held[-1].time - line.time > self.timeline.user_pause or line.time < self.now:
            return self._withdraw(line)
        if len(self.held) >= MAX_HELD:
            del self.held[MAX_HELD // 2]
        self.held.append(line)
        if not line.values and not self._beyond(line.time, REACH):
            return self._release()
        # A number past the horizon may be in another unit, and so proves less.
        sound = self.timeline.timestamps or not self._beyond(line.time, 1)
        gap = self.timeline.user_stride if sound else self.timeline.user_pause
        if not self._broken():
            return self._release() if self._in_step(2 if sound else WITNESSES, gap) else Ruling()
        if self._in_step(WITNESSES, gap):
            if self.timeline.origin == "first" and (stay := self._stay(WITNESSES)):
                return Ruling(strays=self.held[: -len(stay)], new_stay=stay)
            if self._beyond(self.now, 1):
                return self._release()
        return Ruling()

    def _withdraw(self, line: Line) -> Ruling:
        """The series goes on from an earlier time, so what lay far ahead of that was astray."""
        limit = line.time + self.timeline.user_pause if line.time >= self.now else self.now
        strays = [held for held in self.held if held.time > limit]
        self.held = [held for held in self.held if held.time <= limit]
        ruling = self.feed(line)
        return ruling._replace(strays=[*strays, *ruling.strays])

    def _accept(self, line: Line) -> Line:
        """Believe a line. One that is late counts from now."""
        if line.time < self.now:
            return Line(self.now, line.values)
        self._move(*line)
        return line

    def _move(self, time: float, values: Values) -> None:
        self.now = time
        if values and time > self.latest:
            self.moments, self.latest, self.recent = self.moments + 1, time, 0
        self.note(values)

    def _release(self) -> Ruling:
        """Believe the held lines, but for any from long before the series began."""
        held, self.held = self.held, []
        return Ruling(
            [self._accept(line) for line in held if not self._ancient(line.time)],
            [line for line in held if self._ancient(line.time)],
        )

    def _leaps(self, time: float) -> bool:
        """Whether the silence before `time` is unusual, and longer than the series so far."""
        assert self.first is not None
        assert self.start is not None
        since = max(self.now, self.start)
        watched = min(since - self.first, self.timeline.user_horizon)
        return time - since > max(self.timeline.user_pause, watched)

    def _broken(self) -> bool:
        """Whether a held leap lands too far away to belong to this stay."""
        times = chain([self.now], (line.time for line in self.held))
        return any(
            later - time > self.timeline.user_pause and self._apart(later)
            for time, later in pairwise(times)
            if later > self.now
        )

    def _apart(self, time: float) -> bool:
        unproven = self.moments == 1 and self.timeline.origin == "first"
        return self._ancient(time) or self._beyond(time, 0.999 if unproven else REACH)

    def _beyond(self, time: float, horizons: float) -> bool:
        assert self.start is not None
        return self.timeline.elapsed(time, self.start) > horizons * self.timeline.horizon

    def _ancient(self, time: float) -> bool:
        """Whether a time lies a whole horizon before a start that was read off the series."""
        assert self.start is not None
        return self.timeline.origin == "first" and self.start - time >= self.timeline.user_horizon

    def _restarts(self, time: float) -> bool:
        """Whether a late time goes a long way back, to near the series' beginning."""
        assert self.first is not None
        far = self.now - time > self.timeline.user_horizon / 10
        return far and time - self.first <= (self.now - self.first) / 4

    def _in_step(self, count: int, gap: float) -> bool:
        """Whether the last `count` distinct times held follow each other within `gap`."""
        later, found = self.held[-1].time, 1
        for line in reversed(self.held):
            if abs(later - line.time) > gap or found == count:
                break
            later, found = line.time, found + (line.time != later)
        return found == count

    def _stay(self, count: int) -> list[Line]:
        """The held lines, from the first stretch of them that measures at `count` times."""
        gap = max(self.timeline.user_horizon, self.timeline.user_pause)
        begin, times = 0, set[float]()
        for index, line in enumerate(self.held):
            if index and abs(line.time - self.held[index - 1].time) >= gap:
                begin, times = index, set()
            if line.values:
                times.add(line.time)
            if len(times) == count:
                return self.held[begin:]
        return []
