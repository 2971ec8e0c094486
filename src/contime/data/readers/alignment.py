"""Putting a table's times on a model's timeline, and choosing that timeline at `fit`."""

import math
from dataclasses import dataclass, replace

import numpy as np

from contime.data.readers.messages import notify
from contime.data.readers.timeline import Horizon, Timeline, default_horizon, read_horizon
from contime.data.readers.values.times import Times
from contime.errors import InputError, listed


@dataclass(frozen=True)
class SeriesTimes:
    """The distinct times of each series, by series and time. A series may have none."""

    source: str
    ids: np.ndarray  # [series]
    series: np.ndarray  # [times] an index into `ids`
    times: Times  # [times]
    measured: np.ndarray  # [times] whether it has a value or an event that the model uses
    starts: Times | None = None  # [series] each one's time zero, where the user gave it

    def extremes(self, chosen: np.ndarray | slice = np.s_[:]) -> tuple[np.ndarray, np.ndarray]:
        """[series] the earliest and latest of the chosen times; 0 where there is none."""
        series, time = self.series[chosen], self.times.values[chosen]
        offsets = series.searchsorted(np.arange(len(self.ids) + 1, dtype=series.dtype))
        some = offsets[1:] > offsets[:-1]
        first, last = np.zeros((2, len(self.ids)), time.dtype)
        first[some], last[some] = time[offsets[:-1][some]], time[offsets[1:][some] - 1]
        return first, last

    def any(self, chosen: np.ndarray) -> np.ndarray:
        """[series] whether one of its times is chosen."""
        return np.bincount(self.series[chosen], minlength=len(self.ids)) > 0


@dataclass(frozen=True)
class Alignment:
    """Where the times of `SeriesTimes` fall on a model's timeline."""

    time: np.ndarray  # [times] what came before a series' start is at 0
    used: np.ndarray  # [times] whether its values are used
    starts: np.ndarray  # [series] the user's time at which its timeline begins
    end: np.ndarray  # [series] the model's time up to which it is known


def align(timeline: Timeline, given: SeriesTimes) -> Alignment:
    """Put each series on the timeline by its own times alone, and report what is set aside."""
    timeline.check(given.times, given.source)
    series, starts = given.series, _starts(timeline, given)
    elapsed = timeline.elapsed(given.times.values, starts[series]).astype(np.float64, copy=False)
    time = np.maximum(elapsed, 0)
    previous = np.where(np.diff(series, prepend=-1) == 0, np.roll(time, 1), 0)
    # An unused time moves no clock, so the times after it are further still.
    far, limit = timeline.unused(time, previous), np.full(len(given.ids), np.inf)
    np.minimum.at(limit, series[far], time[far])
    counted = time < limit[series]
    used = counted if timeline.rolling else time <= timeline.horizon
    seen = given.any(used & given.measured)
    end = np.zeros(len(given.ids))
    np.maximum.at(end, series[counted], time[counted])

    def report(chosen: np.ndarray, what: str) -> None:
        if chosen.any():
            notify(f"{chosen.sum():,} series have {what}", given.source, given.ids[chosen])

    horizon = f"the horizon ({timeline.duration(timeline.horizon)})"
    cause = "a long stay, a mistyped time, or times in another unit than the model's"
    report(limit < np.inf, f"{timeline.unused_times}, which are unused ({cause})")
    report(given.any(given.measured & (elapsed < 0)), "values from before time 0, known at 0")
    report(~seen, "no usable observation" + f" before {horizon}" * (not timeline.rolling))
    if not timeline.rolling and (late := ~used[given.measured]).sum() > len(late) / 2:
        notify(f"{late.mean():.0%} of the observations lie after {horizon}", given.source)
    return Alignment(time, used, starts, end if timeline.rolling else end * seen)


def fit_timeline(given: SeriesTimes, horizon: Horizon, origin: str, rolling: bool) -> Timeline:
    """Choose where time 0 lies, and the horizon: by default, 95% of the series end within it."""
    if origin not in ("auto", "zero", "first"):
        raise InputError(f"origin must be 'auto', 'zero' or 'first', not {origin!r}")
    kind = given.times.kind
    length = None if horizon is None else read_horizon(horizon, kind)
    origin = _origin(given, origin, length)
    timeline = Timeline(kind == "timestamps", origin, math.inf, kind == "durations", rolling)
    if length is None:
        end = timeline.elapsed(given.extremes()[1], _starts(timeline, given))
        if not len(end := end[given.any(given.measured) & (end > 0)]):
            raise InputError(f"{given.source}: no series has two different times")
        length = float(end.max()) if rolling else default_horizon(end, timeline.timestamps)
    return replace(timeline, horizon=length)


def _starts(timeline: Timeline, given: SeriesTimes) -> np.ndarray:
    """[series] the user's time at which each one's timeline begins."""
    if timeline.origin == "zero":
        return np.zeros(len(given.ids))
    if timeline.origin == "first":
        first = given.extremes(given.measured)[0]
        return np.where(given.any(given.measured), first, given.extremes()[0])
    assert given.starts is not None
    timeline.check(given.starts, f"{given.source}, the starts")
    if (missing := given.starts.missing).any():
        raise InputError(f"{given.source}: no start for series {listed(list(given.ids[missing]))}")
    return given.starts.values


def _origin(given: SeriesTimes, origin: str, length: float | None) -> str:
    """What series count from: zero, unless their times are plainly read off a calendar."""
    if given.starts is not None:
        if origin != "auto":
            raise InputError("--start and --origin both say where time 0 is; give one of them")
        return "start"
    if given.times.kind == "timestamps":
        if origin == "zero":
            raise InputError(f"{given.source}: timestamps have no zero to count from; use --start")
        return "first"
    (first, last), time = given.extremes(), given.times.values
    spans, observed = (last - first)[last > first], given.any(given.measured)
    if origin != "auto" or not (length or len(spans)) or not observed.any():
        return "zero" if origin == "auto" else origin
    nearest = np.full(len(given.ids), np.inf)
    np.minimum.at(nearest, given.series[given.measured], np.abs(time[given.measured]))
    if np.median(given.extremes(given.measured)[1][observed]) <= 0:
        reason = "the series end by time 0"
    elif np.median(nearest[observed]) >= (length or np.quantile(spans, 0.75, method="lower")):
        reason = "the series begin long after time 0"
    else:
        return "zero"
    if given.times.kind == "durations" and 0 <= time.min() <= time.max() < 24:
        raise InputError(
            f"{given.source}: these times look like times of day; add their dates, "
            "or pass --origin zero if they are times since the start"
        )
    notify(f"{reason}, so each series is counted from its own first time", given.source)
    return "first"
