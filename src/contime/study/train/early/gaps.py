"""Choose further λ or thresholds on validation data, to close the gaps in a method's curve."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

WIDEST = 0.2  # in mean halt; below the claims' 0.25, since test series halt a little differently
CLOSEST = 1.1  # two λ within this factor differ by the luck of training alone


def between_lambdas(low: float, high: float) -> float | None:
    """Return the geometric mean if there is room, in two digits so that splits share it."""
    if high < CLOSEST * low:
        return None
    return float(f"{math.sqrt(low * high) if low else high / 10:.2g}")


def between_thresholds(low: float, high: float) -> float | None:
    """Return the arithmetic mean."""
    return round((low + high) / 2, 6)


def fillers(halts: dict[float, float], between: Callable, most: int) -> Iterator[float]:
    """Yield knobs to try. The caller enters each one's mean halt in `halts`, NaN if it failed."""
    for _ in range(most):
        knobs = (between(low, high) for low, high in _across_gaps(halts))
        if (knob := next((k for k in knobs if k is not None and k not in halts), None)) is None:
            return
        yield knob


def _across_gaps(halts: dict[float, float]) -> Iterator[tuple[float, float]]:
    """Yield the neighbouring knobs whose halts lie on either side of a gap, the widest first."""
    known = {knob: halt for knob, halt in sorted(halts.items()) if not math.isnan(halt)}
    for early, late in sorted(pairwise(sorted(known.values())), key=lambda gap: gap[0] - gap[1]):
        for low, high in pairwise(known) if late - early > WIDEST else ():
            if (known[low] <= early) != (known[high] <= early):
                yield low, high
