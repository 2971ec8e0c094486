"""Learning a timeline from training rows, so that stray times among them move nothing."""

import math
from dataclasses import replace

import numpy as np

from contime.data.readers.messages import notify
from contime.data.readers.placement import TimedRows, survey
from contime.data.readers.timeline import Horizon, Timeline, default_horizon, read_horizon
from contime.errors import InputError


def fit_timeline(rows: TimedRows, horizon: Horizon = None, origin: str = "auto") -> Timeline:
    """By default, 95% of the series end within the horizon."""
    if origin not in ("auto", "zero", "first"):
        raise InputError(f"origin must be 'auto', 'zero' or 'first', not {origin!r}")
    kind = rows.times.kind
    length = None if horizon is None else read_horizon(horizon, kind)
    bare = Timeline(kind == "timestamps", origin, math.inf, kind == "durations")
    span, pause, pace = _habits(bare, rows)
    origin = _origin(rows, origin, length or span)
    timeline = replace(bare, origin=origin, pause=pause, pace=pace)
    if length is None:
        # Ten times the usual end: room for every real series, but not for a year or a unit.
        rough = 10 * (span + _usual_delay(timeline, rows))
        end = survey(replace(timeline, horizon=rough), rows)[0].end if rough else np.zeros(1)
        if end.max() <= 0:
            raise InputError(f"{rows.source}: no series has two different times")
        length = default_horizon(end[end > 0], timeline.timestamps)
    return replace(timeline, horizon=length, pause=max(pause, length / 20) if pause else None)


def _habits(timeline: Timeline, rows: TimedRows) -> tuple[float, float, float]:
    """A usual series' span, its longest silence, and the mean gap of a closely watched one."""
    series, time = rows.moments()
    if (series[1:] != series[:-1]).all():
        series, time = replace(rows, measured=np.ones(len(rows.series), bool)).moments()
    counts = np.bincount(series)
    last = (np.cumsum(counts) - 1)[counts > 1]
    counts = counts[counts > 1]
    if not len(counts):
        return 0.0, 0.0, 0.0
    # A stray is a series' first time or its last, so the span leaves out both where it can.
    begin, end = last - counts + 1 + (counts >= 3), last - (counts >= 5)
    inner = timeline.elapsed(time[end], time[begin])
    pace = inner / (end - begin)
    span = float(np.quantile(pace * (counts - 1), 0.75))

    gaps = timeline.elapsed(time[1:], time[:-1])
    usual = (series[1:] == series[:-1]) & (gaps <= 10 * span)
    longest = np.zeros(len(rows.ids))
    np.maximum.at(longest, series[1:][usual], gaps[usual])
    pause = 1.25 * np.quantile(longest[longest > 0], 0.75) if usual.any() else span
    return span, float(pause), float(np.quantile(pace, 0.05))


def _usual_delay(timeline: Timeline, rows: TimedRows) -> float:
    """The time from a series' start to its first measurement."""
    if timeline.origin == "first" or not rows.measured.any():
        return 0.0
    starts = 0 if rows.starts is None else rows.starts.values
    delay = timeline.elapsed(rows.extremes(rows.measured)[0], starts)[rows.any(rows.measured)]
    return max(0.0, float(np.median(delay)))


def _origin(rows: TimedRows, origin: str, length: float) -> str:
    """Zero, unless the times are plainly read off a calendar, as seconds since 1970 are."""
    if rows.starts is not None:
        if origin != "auto":
            raise InputError("--start and --origin both say where time 0 is; give one of them")
        return "start"
    if rows.times.kind == "timestamps":
        if origin == "zero":
            raise InputError(f"{rows.source}: timestamps have no zero to count from; use --start")
        return "first"
    if origin != "auto" or not length or not rows.measured.any():
        return "zero" if origin == "auto" else origin
    observed, time = rows.any(rows.measured), rows.times.values
    nearest = np.full(len(rows.ids), np.inf)
    np.minimum.at(nearest, rows.series[rows.measured], np.abs(time[rows.measured]))
    if np.median(rows.extremes(rows.measured)[1][observed]) <= 0:
        reason = "the series end by time 0"
    elif np.median(nearest[observed]) >= length:
        reason = "the series begin long after time 0"
    else:
        return "zero"
    if rows.times.kind == "durations" and 0 <= time.min() <= time.max() < 24:
        raise InputError(
            f"{rows.source}: these times look like times of day; add their dates, "
            "or pass --origin zero if they are times since the start"
        )
    notify(f"{rows.source}: {reason}, so each series is counted from its own first time")
    return "first"
