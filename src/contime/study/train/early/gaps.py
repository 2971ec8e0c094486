"""Choose further values of a knob on validation data, to close the gaps in its curve."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

WIDEST = 0.2  # in mean halt; below the claims' 0.25, since test series halt a little differently
CLOSEST = 1.1  # two λ within this factor differ by the luck of training alone

Between = Callable[[float, float], float | None]  # None where there is no room


def between_lambdas(low: float, high: float) -> float | None:
    """Return the geometric mean, in two digits so that splits come to share it."""
    if high < CLOSEST * low:
        return None
    return float(f"{math.sqrt(low * high) if low else high / 10:.2g}")


def between_thresholds(low: float, high: float) -> float | None:
    """Return the arithmetic mean."""
    return round((low + high) / 2, 6)


def fillers(halts: dict[float, float], between: Between, most: int) -> Iterator[float]:
    """Yield knobs to try. The caller enters each one's mean halt in `halts`, NaN if it failed."""
    for _ in range(most):
        if (knob := next(_proposals(halts, between), None)) is None:
            return
        yield knob


def _proposals(halts: dict[float, float], between: Between) -> Iterator[float]:
    """Yield a knob between the neighbours on either side of each gap, the widest gap first."""
    known = {knob: halt for knob, halt in sorted(halts.items()) if not math.isnan(halt)}
    for early, late in sorted(pairwise(sorted(known.values())), key=lambda gap: gap[0] - gap[1]):
        for low, high in pairwise(known) if late - early > WIDEST else ():
            if (known[low] <= early) != (known[high] <= early):
                knob = between(low, high)
                if knob is not None and knob not in halts:
                    yield knob
