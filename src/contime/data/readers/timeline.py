"""The map between a user's times and a model's, which run from 0 to a horizon."""

import math
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from contime.data.readers.values.times import Times
from contime.data.readers.values.timestamps import format_timestamp
from contime.errors import InputError, quoted

Horizon = float | str | timedelta | None
_SECONDS = {"w": 604800, "d": 86400, "h": 3600, "min": 60, "s": 1, "ms": 1e-3}
_SECONDS |= {"week": 604800, "day": 86400, "hour": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class Timeline:
    """Where a model's time 0 lies, and how far its timeline runs."""

    timestamps: bool  # if so, the model's unit is the second
    origin: str  # what a series counts from: "zero", its "first" measurement, or a given "start"
    horizon: float
    durations: bool = False  # times such as 36:30, read as hours
    rolling: bool = False  # nothing is cut at `horizon`, which is the longest training stay

    def unused(self, elapsed: Any, previous: Any) -> Any:
        """Whether a time lies too far ahead to use, or to move its series' clock.

        `previous` is the series' last used time, or 0. Both may be numbers or arrays.
        """
        if self.rolling:
            return elapsed - previous > 2 * self.horizon
        return elapsed > 1.5 * self.horizon

    @property
    def unused_times(self) -> str:
        """The times that are `unused`, in words for a message."""
        length = self.duration(self.horizon)
        if self.rolling:
            return f"times after a gap of over twice the longest training stay ({length})"
        return f"times beyond 1.5 horizons (the horizon is {length})"

    def check(self, times: Times, where: str) -> None:
        """Refuse times of another kind than the model's. Numbers may stand for hours."""
        kind = "timestamps" if self.timestamps else "durations" if self.durations else "numbers"
        fits = times.kind == kind or (times.kind, kind) == ("numbers", "durations")
        if not fits and not times.missing.all():
            raise InputError(
                f"{where}: these times are {times.kind}, but the model was fitted on {kind}; "
                f"write them as {kind}"
            )

    def elapsed(self, time: Any, start: Any) -> Any:
        """The model's time for a user's time; both may be numbers or arrays."""
        return (time - start) / 1e6 if self.timestamps else time - start

    def user_time(self, elapsed: float, start: float, zoned: bool) -> float | str:
        """The inverse of `elapsed`, as outputs give it."""
        if self.timestamps:
            return format_timestamp(int(start) + round(elapsed * 1e6), zoned)
        return float(start + elapsed)

    def duration(self, length: float) -> str:
        """A length on this timeline, for people."""
        if not self.timestamps:
            unit = " h" if self.durations else ""
            return (f"{length:.4g}" if length < 1e4 else f"{length:,.0f}") + unit
        unit = _natural_unit(length if self.rolling else self.horizon)
        return f"{length / _SECONDS[unit]:.4g} {unit}"


def _natural_unit(seconds: float) -> str:
    return next((unit for unit in ("d", "h", "min") if seconds > 3 * _SECONDS[unit]), "s")


def default_horizon(end: np.ndarray, timestamps: bool) -> float:
    """The time by which 95% of the series end, rounded up to two digits."""
    length = float(np.quantile(end, 0.95, method="lower"))
    unit = _SECONDS[_natural_unit(length)] if timestamps else 1
    step = 10.0 ** (math.floor(math.log10(length / unit)) - 1)
    rounded = float(f"{math.ceil(length / unit / step - 1e-9) * step:.2g}") * unit
    return min(rounded, float(end.max()))


def read_horizon(horizon: float | str | timedelta, kind: str) -> float:
    """A wanted horizon in the model's unit, for times of this kind."""
    text = f"{horizon.total_seconds()} s" if isinstance(horizon, timedelta) else str(horizon)
    parts = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?)\s*([a-z]*)", text.strip().lower())
    if not parts or not 0 < float(parts[1]) < math.inf:
        raise InputError(f"horizon {quoted(horizon)} is not a positive number, such as 48 or 48h")
    if kind == "numbers" or (kind == "durations" and not parts[2]):
        if parts[2]:
            raise InputError(f"horizon {quoted(horizon)}: give a bare number, in the times' unit")
        return float(parts[1])
    unit = parts[2] if parts[2] in _SECONDS else parts[2].removesuffix("s")
    if unit not in _SECONDS:
        raise InputError(
            f"horizon {quoted(horizon)}: with {kind} it needs a unit, such as 30s, 90min, 48h or 7d"
        )
    return float(parts[1]) * _SECONDS[unit] / (3600 if kind == "durations" else 1)
