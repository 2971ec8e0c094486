"""A table's rows on a model's timeline."""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from contime.data.readers.clock import Clock, Line, Values
from contime.data.readers.messages import listed, notify
from contime.data.readers.moments import Runs
from contime.data.readers.timeline import Timeline
from contime.data.readers.times import Times
from contime.errors import InputError

_MEASURED = ((0, 0.0),)
_CONCERNS = {
    "stray": "stray times, far from the series' others, are set aside in",
    "second stay": "later rows look like another stay under the same id, and are unused (give "
    "each stay an id of its own), in",
    "repeat": "the times start over, as if two stays shared an id; their rows are read as one "
    "series (give each stay an id of its own), in",
    "unit": "the times leap far past the horizon ({horizon}), as in another unit than the "
    "model's, so nothing is used of",
    "hurried": "the times lie far closer together than in training (check their unit) in",
    "silence": "nothing is measured for most of the horizon ({horizon}), which a wrong time "
    "would explain, in",
    "earlier": "values from before time 0 count as known at 0 in",
    "empty": "no usable observation before the horizon ({horizon}) for",
}


@dataclass(frozen=True)
class TimedRows:
    """A table's rows that have a time, by series and time. Those that share both count as one.

    A series may have none.
    """

    source: str
    ids: np.ndarray  # [series]
    series: np.ndarray  # [rows] an index into `ids`
    times: Times  # [rows]
    measured: np.ndarray  # [rows] whether it holds a value or an event that the model uses
    runs: Runs | None = None  # their order in the file, if it is another
    variable: np.ndarray | None = None  # a code for each row of a long table
    starts: Times | None = None  # [series] each one's time zero, where the user gave it

    def extremes(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[series] the earliest and latest time of the chosen rows; 0 where there is none."""
        series, time = self.series[chosen], self.times.values[chosen]
        offsets = series.searchsorted(np.arange(len(self.ids) + 1, dtype=series.dtype))
        some = offsets[1:] > offsets[:-1]
        first, last = np.zeros((2, len(self.ids)), time.dtype)
        first[some], last[some] = time[offsets[:-1][some]], time[offsets[1:][some] - 1]
        return first, last

    def any(self, chosen: np.ndarray) -> np.ndarray:
        """[series] whether one of its rows is chosen."""
        found = np.zeros(len(self.ids), bool)
        found[self.series[chosen]] = True
        return found

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The series and the time of the measured rows."""
        return self.series[self.measured], self.times.values[self.measured]


@dataclass(frozen=True)
class Placement:
    time: np.ndarray  # [rows] on the model's timeline; what came before its start is at 0
    used: np.ndarray  # [rows] within the horizon, and no stray
    starts: np.ndarray  # [series] the user's time at which its timeline begins
    end: np.ndarray  # [series] the model's time up to which it is known


def place(timeline: Timeline, rows: TimedRows) -> Placement:
    """Each series is placed by its own rows alone. What is set aside is reported."""
    placement, concerns = survey(timeline, rows)
    horizon = timeline.duration(timeline.horizon)
    for concern, text in _CONCERNS.items():
        if len(ids := rows.ids[concerns[concern]]):
            notify(f"{rows.source}: {text.format(horizon=horizon)} series {listed(list(ids))}")
    late = (placement.time > timeline.horizon)[rows.measured]
    if late.any() and late.mean() > 0.5:
        notify(
            f"{rows.source}: {late.mean():.0%} of the observations lie after the horizon "
            f"({horizon})"
        )
    return placement


def survey(timeline: Timeline, rows: TimedRows) -> tuple[Placement, dict[str, np.ndarray]]:
    """The placement, and for each concern [series] whether it applies."""
    timeline.check(rows.times, rows.source)
    concerns: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(rows.ids), bool))
    series, time = rows.series, rows.times.values
    first, last = rows.extremes(rows.measured)
    observed = rows.any(rows.measured)
    starts = _starts(timeline, rows, first, observed)

    owner, moment = rows.moments()
    doubtful = observed & _may_leap(timeline, rows, owner, moment, np.maximum(first, starts))
    believed = np.ones(len(time), bool)
    for index in np.flatnonzero(doubtful).astype(series.dtype):
        own = slice(series.searchsorted(index), series.searchsorted(index, "right"))
        given = None if timeline.origin == "first" else starts[index].item()
        clock, found = _run(Clock(timeline, given), time[own], rows.measured[own])
        starts[index] = clock.start
        since = clock.start if given is None else -np.inf
        believed[own] = (time[own] >= since) & (time[own] <= clock.now) & ("unit" not in found)
        for concern in found:
            concerns[concern][index] = True

    elapsed = timeline.elapsed(time, starts[series]).astype(np.float64, copy=False)
    if timeline.origin == "first":
        believed &= elapsed >= 0
    # An attribute may come with a time, and is known from the start if that is earlier.
    used = (believed & (elapsed <= timeline.horizon)) | (~rows.measured & (elapsed < 0))
    # Everything long before its start: the start is wrong, or the times are.
    used &= rows.any(believed & (elapsed >= -timeline.horizon))[series]
    evidence = rows.any(used & rows.measured)
    end = np.zeros(len(rows.ids))
    known = believed & evidence[series]
    np.maximum.at(end, series[known], elapsed[known])

    concerns["empty"] = ~evidence & ~concerns["unit"]
    concerns["earlier"] = rows.any(used & rows.measured & (elapsed < 0))
    concerns["repeat"] = _start_over(rows, believed)
    moments = np.bincount(owner, minlength=len(rows.ids))
    concerns["hurried"] = timeline.hurried(moments, timeline.elapsed(last, first))
    return Placement(np.maximum(elapsed, 0), used, starts, end), concerns


def _starts(
    timeline: Timeline, rows: TimedRows, first: np.ndarray, observed: np.ndarray
) -> np.ndarray:
    if timeline.origin == "zero":
        return np.zeros(len(rows.ids))
    if timeline.origin == "first":
        return (
            first if observed.all() else np.where(observed, first, rows.extremes(~rows.measured)[0])
        )
    if rows.starts is None:
        raise InputError(f"{rows.source}: each series needs its start; pass its table as --static")
    timeline.check(rows.starts, f"{rows.source}, the starts")
    if (missing := rows.starts.missing).any():
        raise InputError(f"{rows.source}: no start for series {listed(list(rows.ids[missing]))}")
    if rows.starts.zoned != rows.times.zoned:
        raise InputError(
            f"{rows.source}: of the times and the starts, only one has a time zone; "
            "give it for both or for neither"
        )
    return rows.starts.values.copy()


def _may_leap(
    timeline: Timeline, rows: TimedRows, owner: np.ndarray, moment: np.ndarray, first: np.ndarray
) -> np.ndarray:
    """[series] False where a clock would believe every time, which spares running one."""
    final = rows.extremes(np.ones(len(rows.series), bool))[1]
    following = np.where(np.diff(owner, append=-1) == 0, np.roll(moment, -1), final[owner])
    since = np.maximum(moment, first[owner])
    usual = np.maximum(np.minimum(since - first[owner], timeline.user_horizon), timeline.user_pause)
    return np.bincount(owner[following - since > usual], minlength=len(rows.ids)) > 0


def _run(clock: Clock, time: np.ndarray, measured: np.ndarray) -> tuple[Clock, set[str]]:
    """Feed a clock one series' rows: the clock at the end of its stay, and the concerns."""
    timeline, found = clock.timeline, set[str]()
    given = zip(time.tolist(), measured.tolist(), strict=True)
    lines = deque[tuple[float, Values]]((t, _MEASURED if valued else ()) for t, valued in given)
    while lines or clock.held:
        if not lines and clock.off_scale():
            return clock, {"unit"}
        if lines and clock.follow(*lines[0]):
            lines.popleft()
            continue
        before = clock.now
        ruling = clock.feed(Line(*lines.popleft())) if lines else clock.settle()
        if ruling.new_stay and not clock.frail:
            return clock, found | {"second stay"}
        if ruling.strays or ruling.new_stay:
            found.add("stray")
        if ruling.accepted and clock.long_silence(before, ruling.accepted[0]):
            found.add("silence")
        if ruling.new_stay:
            clock = Clock(timeline, None)
            lines.extendleft(reversed(ruling.new_stay))
    return clock, found


def _start_over(rows: TimedRows, believed: np.ndarray) -> np.ndarray:
    """[series] whether its rows are two ordered runs of a variable over the same times."""
    found = np.zeros(len(rows.ids), bool)
    if rows.runs is None:
        return found
    moment, row = rows.runs.among(believed)
    series = rows.series[believed][moment]
    back = np.flatnonzero(moment[1:] < moment[:-1]) + 1
    back = back[np.bincount(series[back])[series[back]] == 1]
    begins, ends = series.searchsorted(series[back]), series.searchsorted(series[back], "right")
    for begin, turn, end in zip(begins, back, ends, strict=True):
        runs = row[begin:turn], row[turn:end]
        overlap = moment[end - 1] > moment[begin] and min(map(len, runs)) >= 4
        if overlap and rows.variable is not None:
            overlap = not set(rows.variable[runs[0]].tolist()).isdisjoint(rows.variable[runs[1]])
        found[series[turn]] = overlap
    return found
