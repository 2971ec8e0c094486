"""Measure the CPU time and the peak tensor memory of a piece of work."""

import json
import tempfile
import time
import timeit
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from torch.profiler import ProfilerActivity, profile


def cpu_seconds(work: Callable[[], object], repeats: int) -> list[float]:
    """Time each repeat in CPU seconds, which other jobs disturb far less than wall time."""
    return timeit.repeat(work, timer=time.process_time, repeat=repeats, number=1)


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most memory that the tensors made by `work` hold at once."""
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
        work()
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace.json"
        profiler.export_chrome_trace(str(trace))
        events = json.loads(trace.read_bytes())["traceEvents"]
    changes = sorted((e for e in events if e["name"] == "[memory]"), key=lambda e: e["ts"])
    return max(accumulate((e["args"]["Bytes"] for e in changes), initial=0)) / 1e6
