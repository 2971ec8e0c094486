"""Convert the series in a stream's state file of format 1 to today's format."""

import json
import math
from typing import Any

from contime.data.readers import Timeline
from contime.early.stream.series import LiveSeries


def convert(facts: bytes, timeline: Timeline, monitor: Any) -> tuple[LiveSeries, list]:
    """Rebuild a series on a blank monitor, and list the times and values that it held back."""
    (start, now, first, *_, held), (attributes, zoned, opened, decided, *_, at) = json.loads(facts)
    series = LiveSeries(start, zoned, opened, attributes={v: value for _, v, value in attributes})
    if start is not None:
        series.now = max(timeline.elapsed(now, start), 0.0)
        series.first = math.inf if first is None else timeline.elapsed(first, start)
    if decided:  # the halt was not kept, but the monitor stopped just after it
        series.decided_at = at
    else:  # format 1 saved no monitor before the first measurement
        series.monitor = monitor
        for variable, value in series.attributes.items():
            monitor.observe(0.0, variable, value)
    return series, held
