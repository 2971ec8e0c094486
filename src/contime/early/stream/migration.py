"""Convert the series of a state file of format 1, whose facts are two JSON lists."""

import json
import math
from typing import Any

from contime.data.readers import Timeline
from contime.early.stream.fields import Values
from contime.early.stream.series import LiveSeries


def series_of(facts: bytes, timeline: Timeline) -> LiveSeries:
    """Rebuild a series without its monitor."""
    (start, now, first, *_), (attributes, zoned, opened, decided, *_, reached) = json.loads(facts)
    series = LiveSeries(start, zoned, opened, attributes={v: value for _, v, value in attributes})
    if start is not None:
        series.now = max(timeline.elapsed(now, start), 0.0)
        series.first = math.inf if first is None else timeline.elapsed(first, start)
    if decided:  # the halt was not kept, but the monitor stopped just after it
        series.decided_at = reached
    return series


def monitor_of(series: LiveSeries, blank: Any) -> Any:
    """Fill the monitor of a series with no measurement yet, for which format 1 saved none."""
    for variable, value in series.attributes.items():
        blank.observe(0.0, variable, value)
    return blank


def held_lines(name: str, facts: bytes) -> list[tuple[str, float, Values]]:
    """List the lines that a series had received and not yet applied."""
    return [(name, time, values) for time, values in json.loads(facts)[0][-1]]
