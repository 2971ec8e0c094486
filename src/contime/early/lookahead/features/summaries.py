"""Running summaries of each variable, updated one observation at a time."""

import math
from typing import Any, NamedTuple

import numpy as np

from contime.data.series import SeriesSet
from contime.early.lookahead.compiled import inline, inner
from contime.models.rounding import rounded_scale

FAST, SLOW = 0.35, 0.1  # the weight of the newest value in the two moving averages
BRIEF, LATELY = 0.01, 0.1  # of the timeline, over which the two decaying counts forget

# Each variable's inputs to the classifier, plainest first. docs/methods/lookahead.md defines them.
_PLAIN = "last mean count low high recent first since spread slope level flow"
_ELABORATE = (
    "drift trough peak rough rough_now wiggle rise fall "
    "onset rate pace low_at high_at order together pulse burst"
)
_FOR_UPDATES = (
    "seen seen_at mean_at squares squares_at products held_sum held_count total brief_count "
    "late_count"
)
NAMES = f"{_PLAIN} {_ELABORATE} {_FOR_UPDATES}".split()
PLAIN, SUMMARIES = NAMES.index("drift"), NAMES.index("seen")
# One variable's state. `numbers` lies over the named fields.
_FIELDS: Any = {name: (np.float64, 8 * index) for index, name in enumerate(NAMES)}
STATE = np.dtype(_FIELDS | {"numbers": ((np.float64, len(NAMES)), 0)})


class Scale(NamedTuple):
    """How times and values are standardised before they are summarised."""

    horizon: float
    centre: np.ndarray  # [variables]
    width: np.ndarray  # [variables]
    static: np.ndarray  # [variables] bool: attributes, which alone are no evidence to stop on


def fit_scale(series: SeriesSet, horizon: float) -> Scale:
    """Find each variable's median, and a width that is 1 for a standard normal."""
    centre, width = np.zeros((2, len(series.variables)))
    inside = series.time <= horizon
    value = series.value if inside.all() else series.value[inside]
    variable = series.variable.astype(np.min_scalar_type(len(centre)))[inside]  # sorts far faster
    ends = np.cumsum(np.bincount(variable, minlength=len(centre)))
    for v, values in enumerate(np.split(value[np.argsort(variable, kind="stable")], ends[:-1])):
        if len(values):
            low, centre[v], high = np.quantile(values, [0.05, 0.5, 0.95])
            # A variable that is nearly always the same has no range between its quantiles.
            width[v] = (high - low) / 3.29 or np.abs(values - centre[v]).mean()
    centre, width = rounded_scale(series, centre, width)
    return Scale(float(horizon), centre, width, np.isin(np.arange(len(centre)), series.static))


def input_count(scale: Scale) -> int:
    return 1 + SUMMARIES * len(scale.centre)


@inner
def absorb(scale: Scale, state: Any, t: float) -> bool:
    """Update each variable that holds values, with their mean; say if any is no attribute."""
    measured, everyone = False, 0.0
    for v in range(len(state)):
        s = state[v]
        if s.held_count:
            measured |= not scale.static[v]
            _update(s, scale.centre[v], scale.width[v], t)
        everyone += s.last - s.mean
    # A second pass, so that the order of the variables cannot matter.
    for v in range(len(state)):
        s = state[v]
        if s.held_count:
            own = s.last - s.mean
            s.together += (own * (everyone - own) - s.together) / s.seen
            s.held_sum = s.held_count = 0.0
    return measured


@inner
def _update(s: Any, centre: float, width: float, t: float) -> None:
    # Linear for ordinary values and logarithmic for wild ones, which then spoil no mean.
    z = 3 * math.asinh((s.held_sum / s.held_count - centre) / width / 3)
    s.total += math.asinh(s.held_sum / width / 3)
    n = s.seen = s.seen + 1
    gap = t - s.seen_at
    s.brief_count = 1 + s.brief_count * math.exp(-gap / BRIEF)
    s.late_count = 1 + s.late_count * math.exp(-gap / LATELY)
    s.burst = max(s.burst, s.brief_count)
    if n == 1:
        s.first = s.last = s.low = s.high = s.recent = s.level = z
        s.onset = s.low_at = s.high_at = t
    else:
        jump, share = math.fabs(z - s.last), max(SLOW, 1 / (n - 1))
        s.rough += (jump - s.rough) / (n - 1)
        s.rough_now += (jump - s.rough_now) * share
        s.pace += (gap - s.pace) * share
        s.rise, s.fall = max(s.rise, z - s.recent), max(s.fall, s.recent - z)
    if z < s.low:
        s.low, s.low_at = z, t
    if z > s.high:
        s.high, s.high_at = z, t
    s.order = s.high_at - s.low_at
    s.last, s.seen_at, s.count = z, t, math.log(1 + n)
    s.recent += (z - s.recent) * max(FAST, 1 / n)
    s.level += (z - s.level) * max(SLOW, 1 / n)

    dz, dt = z - s.mean, t - s.mean_at  # Welford's updates
    s.mean += dz / n
    s.mean_at += dt / n
    s.squares += dz * (z - s.mean)
    s.squares_at += dt * (t - s.mean_at)
    s.products += dt * (z - s.mean)
    s.spread = math.sqrt(s.squares / n)
    s.slope = s.products / (s.squares_at + 0.01)
    s.wiggle = s.rough / (s.spread + 1e-6)
    s.drift = s.recent - s.mean
    s.trough, s.peak = min(s.trough, s.drift), max(s.peak, s.drift)


@inline
def summarise(state: Any, t: float, inputs: np.ndarray) -> None:
    """Fill `inputs` [1 + SUMMARIES · variables] with t and the summaries at t."""
    inputs[0] = t
    for v in range(len(state)):
        s = state[v]
        s.since = t - s.seen_at
        s.pulse = s.late_count * math.exp(-s.since / LATELY) if s.seen else 0.0
        s.rate, s.flow = s.seen / (t + 0.02), s.total / (t + 0.02)
        for row in range(SUMMARIES):
            inputs[np.uint64(1 + row * len(state) + v)] = s.numbers[row]
