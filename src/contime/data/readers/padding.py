"""Empty rows that fill a table's short series up to a common length.

An empty row shows that a series was still watched. Where such rows only follow the end of one
class's series, the silence would give the class away, as their lengths would.
"""

from dataclasses import replace

import numpy as np

from contime.data.readers.messages import notify
from contime.data.readers.placement import Placement, TimedRows
from contime.data.readers.timeline import Timeline

_SIGNIFICANCE = 0.05
_TELLING = 0.15  # a Kolmogorov–Smirnov distance between the classes' silences


def unpadded(
    timeline: Timeline, rows: TimedRows, placement: Placement, labels: np.ndarray
) -> Placement:
    """If the table is padded by class, each series ends at its last measurement."""
    if rows.measured.all():
        return placement
    last = np.zeros(len(rows.ids))
    np.maximum.at(last, rows.series[rows.measured], placement.time[rows.measured])
    last = np.minimum(last, placement.end)
    silence = np.minimum(placement.end, timeline.horizon) - np.minimum(last, timeline.horizon)
    # One closing row is no padding, so it takes another between the two.
    between = (placement.time > last[rows.series]) & (placement.time < placement.end[rows.series])
    silence *= rows.any(between)
    so_far = placement.time <= last[rows.series]
    each = (_differ(silence[labels == c], silence[labels != c]) for c in set(labels.tolist()))
    if not (silence.any() and any(each) and _is_dense(rows, so_far)):
        return placement
    notify(
        f"{rows.source}: the empty rows that end {np.count_nonzero(silence):,} series would give "
        "their class away, so they count as padding; if they were watched, keep only the last"
    )
    return replace(placement, used=placement.used & so_far, end=last)


def _is_dense(rows: TimedRows, so_far: np.ndarray) -> bool:
    """Whether most times had a measurement until then. Among sparse ones, a silence is real."""
    return bool(rows.measured.sum() > so_far.sum() / 2)


def _differ(some: np.ndarray, others: np.ndarray) -> bool:
    if min(len(some), len(others)) < 2:
        return False
    distance, p = ks_test(some, others)
    return p < _SIGNIFICANCE and distance > _TELLING


def ks_test(some: np.ndarray, others: np.ndarray) -> tuple[float, float]:
    """The Kolmogorov–Smirnov distance and its p-value, as twice that of the one-sided test.

    Where p is small, that is SciPy's `ks_2samp(method="asymp")`, which is slow to import.
    """
    from scipy.special import smirnov

    both = np.concatenate([some, others])
    below = [np.sort(side).searchsorted(both, "right") / len(side) for side in (some, others)]
    distance = float(np.abs(below[0] - below[1]).max())
    size = max(1, round(len(some) * len(others) / len(both)))
    return distance, min(1.0, 2 * float(smirnov(size, distance)))
