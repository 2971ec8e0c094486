"""Everything that runs per observation, compiled once and shared by batch and stream.

It is one file because Numba's cache does not notice an edit to a function in another file.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

STEPS = 40  # a series is checked at STEPS + 1 even times, and at its observations
REST = 1 / 256  # of the timeline, between checks at observations: bounds the work on dense data
DEPTH = 4  # of every tree
FAST, SLOW = 0.35, 0.1  # the weight of the newest value in the two moving averages
BRIEF, LATELY = 0.01, 0.1  # of the timeline, over which the two decaying counts forget

# A series' state is [ROWS, variables]. The first SUMMARIES rows are the classifier's inputs,
# plainest first (docs/methods/lookahead.md defines them); the rest is what their updates need.
LAST, MEAN, COUNT, LOW, HIGH, RECENT, FIRST, SINCE, SPREAD, SLOPE, LEVEL, FLOW = range(12)
DRIFT, TROUGH, PEAK, ROUGH, ROUGH_NOW, WIGGLE, RISE, FALL = range(12, 20)
ONSET, RATE, PACE, LOW_AT, HIGH_AT, ORDER, TOGETHER, PULSE, BURST = range(20, 29)
PLAIN, SUMMARIES = 12, 29
SEEN, SEEN_AT, MEAN_AT, SQUARES, SQUARES_AT, PRODUCTS, HELD_SUM, HELD_COUNT, TOTAL = range(29, 38)
BRIEF_COUNT, LATE_COUNT = range(38, 40)
ROWS = 40

# A series' clock, in the data's unit: its next check, its next even step, the check that its
# observations last asked for, and the time of the observations still held.
DUE, STEP, ASKED, HELD_AT = range(4)


class Scale(NamedTuple):
    horizon: float
    centre: np.ndarray  # [variables]
    width: np.ndarray  # [variables]


class Classifier(NamedTuple):
    """Boosted trees and a linear model. Two classes have one output, the log-odds."""

    split: np.ndarray  # [trees, 2^DEPTH − 1] uint32, in heap order; tree i adds to i % outputs
    threshold: np.ndarray  # [trees, 2^DEPTH − 1] float32; larger values go right
    leaf: np.ndarray  # [trees, 2^DEPTH] float32
    bounds: np.ndarray  # [2, linear inputs] float32, to which they are clipped
    weight: np.ndarray  # [outputs, 2, linear inputs] float32, of each and of its absolute value
    bias: np.ndarray  # [outputs]
    calibration: np.ndarray  # [2, 2 + outputs] gain, bend, offsets: at the start, at the horizon


class Rule(NamedTuple):
    """Stop at the deadline, or once waiting is worth no more than the price."""

    worth: np.ndarray  # [STEPS, knots] the log of the highest price at which waiting pays
    lowest: float  # the log-odds of the first knot
    spacing: float  # between knots
    price: float  # its log
    deadline: float  # in the data's unit
    hop: np.ndarray  # [STEPS] bool, the steps in which the classifier need not be asked


@njit(cache=True)
def absorb(scale: Scale, state: np.ndarray, clock: np.ndarray) -> None:
    """Update the summaries of each variable that holds values, with their mean."""
    t = clock[HELD_AT] / scale.horizon
    for v in range(state.shape[1]):
        if state[HELD_COUNT, v] == 0:
            continue
        s = state[:, v]
        # Linear for ordinary values and logarithmic for wild ones, which then spoil no mean.
        z = 3 * math.asinh((s[HELD_SUM] / s[HELD_COUNT] - scale.centre[v]) / scale.width[v] / 3)
        s[TOTAL] += math.asinh(s[HELD_SUM] / scale.width[v] / 3)
        n = s[SEEN] = s[SEEN] + 1
        gap = t - s[SEEN_AT]
        s[BRIEF_COUNT] = 1 + s[BRIEF_COUNT] * math.exp(-gap / BRIEF)
        s[LATE_COUNT] = 1 + s[LATE_COUNT] * math.exp(-gap / LATELY)
        s[BURST] = max(s[BURST], s[BRIEF_COUNT])
        if n == 1:
            s[FIRST] = s[LAST] = s[LOW] = s[HIGH] = s[RECENT] = s[LEVEL] = z
            s[ONSET] = s[LOW_AT] = s[HIGH_AT] = t
        else:
            jump = abs(z - s[LAST])
            s[ROUGH] += (jump - s[ROUGH]) / (n - 1)
            s[ROUGH_NOW] += (jump - s[ROUGH_NOW]) * max(SLOW, 1 / (n - 1))
            s[PACE] += (gap - s[PACE]) * max(SLOW, 1 / (n - 1))
            s[RISE], s[FALL] = max(s[RISE], z - s[RECENT]), max(s[FALL], s[RECENT] - z)
        if z < s[LOW]:
            s[LOW], s[LOW_AT] = z, t
        if z > s[HIGH]:
            s[HIGH], s[HIGH_AT] = z, t
        s[ORDER] = s[HIGH_AT] - s[LOW_AT]
        s[LAST], s[SEEN_AT], s[COUNT] = z, t, math.log(1 + n)
        s[RECENT] += (z - s[RECENT]) * max(FAST, 1 / n)
        s[LEVEL] += (z - s[LEVEL]) * max(SLOW, 1 / n)

        dz, dt = z - s[MEAN], t - s[MEAN_AT]  # Welford's updates
        s[MEAN] += dz / n
        s[MEAN_AT] += dt / n
        s[SQUARES] += dz * (z - s[MEAN])
        s[SQUARES_AT] += dt * (t - s[MEAN_AT])
        s[PRODUCTS] += dt * (z - s[MEAN])
        s[SPREAD] = math.sqrt(s[SQUARES] / n)
        s[SLOPE] = s[PRODUCTS] / (s[SQUARES_AT] + 0.01)
        s[WIGGLE] = s[ROUGH] / (s[SPREAD] + 1e-6)
        s[DRIFT] = s[RECENT] - s[MEAN]
        s[TROUGH], s[PEAK] = min(s[TROUGH], s[DRIFT]), max(s[PEAK], s[DRIFT])

    # A second pass, so that the order of the variables cannot matter.
    everyone = 0.0
    for v in range(state.shape[1]):
        everyone += state[LAST, v] - state[MEAN, v]
    for v in range(state.shape[1]):
        if state[HELD_COUNT, v]:
            own = state[LAST, v] - state[MEAN, v]
            state[TOGETHER, v] += (own * (everyone - own) - state[TOGETHER, v]) / state[SEEN, v]
            state[HELD_SUM, v] = state[HELD_COUNT, v] = 0.0


@njit(cache=True)
def observe(
    scale: Scale, state: np.ndarray, clock: np.ndarray, time: float, variable: int, value: float
) -> None:
    """Add an observation and ask for a check at its time, or as soon after as REST allows."""
    if time > clock[HELD_AT]:
        absorb(scale, state, clock)
    # Values are held until their time has passed, so that order within a time cannot matter.
    state[HELD_SUM, variable] += value
    state[HELD_COUNT, variable] += 1
    clock[HELD_AT] = time
    if time > clock[ASKED]:
        clock[ASKED] = max(time, clock[ASKED] + REST * scale.horizon)
        clock[DUE] = min(clock[DUE], clock[ASKED])


@njit(cache=True)
def summarise(
    scale: Scale, state: np.ndarray, clock: np.ndarray, time: float, inputs: np.ndarray
) -> None:
    """Fill `inputs` [1 + SUMMARIES · variables] with the time and the summaries at that time."""
    absorb(scale, state, clock)
    t, variables = time / scale.horizon, state.shape[1]
    for v in range(variables):
        state[SINCE, v] = t - state[SEEN_AT, v]
        state[PULSE, v] = state[LATE_COUNT, v] * math.exp(-state[SINCE, v] / LATELY)
        state[RATE, v] = state[SEEN, v] / (t + 0.02)
        state[FLOW, v] = state[TOTAL, v] / (t + 0.02)
    inputs[0] = t
    summaries, flat = inputs[1:], state.ravel()
    for i in range(len(summaries)):
        summaries[i] = flat[i]


@njit(cache=True, fastmath={"reassoc", "nnan", "nsz"})
def classify(classifier: Classifier, inputs: np.ndarray, probability: np.ndarray) -> None:
    """Fill `probability` [classes] with the calibrated softmax of trees + linear."""
    split, threshold, leaf, bounds, weight, bias, calibration = classifier
    outputs, t = len(bias), inputs[0]
    scores = probability[len(probability) - outputs :]
    probability[0] = 0.0
    for k in range(outputs):
        trees = 0.0
        for tree in range(k, len(leaf), outputs):
            node = np.uint32(0)
            for _ in range(DEPTH):
                node = np.uint32(2 * node + 1 + (inputs[split[tree, node]] > threshold[tree, node]))
            trees += leaf[tree, node - (2**DEPTH - 1)]
        linear = np.float32(0)
        for i in range(bounds.shape[1]):
            x = min(max(inputs[i], bounds[0, i]), bounds[1, i])
            linear += weight[k, 0, i] * x + weight[k, 1, i] * abs(x)
        scores[k] = trees + linear + bias[k]
    highest = lowest = probability[0]
    for score in scores:
        highest, lowest = max(highest, score), min(lowest, score)
    for k in range(outputs):
        logit = 0.0
        for side in range(2):
            gain = calibration[side, 0] + calibration[side, 1] * (highest - lowest)
            logit += (gain * scores[k] + calibration[side, 2 + k]) * (t if side else 1 - t)
        scores[k] = logit
    top, total = probability[0], 0.0
    for logit in probability:
        top = max(top, logit)
    for k in range(len(probability)):
        probability[k] = math.exp(probability[k] - top)
        total += probability[k]
    for k in range(len(probability)):
        probability[k] /= total


@njit(cache=True)
def log_odds(probability: np.ndarray) -> float:
    """What the rule sees of a prediction: the odds of class 1 of two, or of the top of many."""
    p = probability[1]
    if len(probability) > 2:
        for other in probability:
            p = max(p, other)
    return math.log((p + 1e-4) / (1 - p + 1e-4))


@njit(cache=True)
def step_at(fraction: float) -> int:
    return min(int(fraction * STEPS + 1e-9), STEPS - 1)


@njit(cache=True)
def worth_of_waiting(rule: Rule, fraction: float, probability: np.ndarray) -> float:
    row = rule.worth[step_at(fraction)]
    place = min(max((log_odds(probability) - rule.lowest) / rule.spacing, 0.0), len(row) - 1.0)
    knot = min(int(place), len(row) - 2)
    return row[knot] + (place - knot) * (row[knot + 1] - row[knot])


@njit(cache=True)
def check(
    scale: Scale,
    classifier: Classifier,
    rule: Rule,
    state: np.ndarray,
    clock: np.ndarray,
    inputs: np.ndarray,
    probability: np.ndarray,
) -> bool:
    """Take the check that is due, schedule the next, and say whether to stop."""
    time = clock[DUE]
    while scale.horizon * (clock[STEP] / STEPS) <= time:
        clock[STEP] += 1
    clock[DUE] = min(scale.horizon * (clock[STEP] / STEPS), rule.deadline)
    if clock[ASKED] > time:
        clock[DUE] = min(clock[DUE], clock[ASKED])
    if time < rule.deadline and rule.hop[step_at(time / scale.horizon)]:
        return False
    summarise(scale, state, clock, time, inputs)
    classify(classifier, inputs, probability)
    worth = worth_of_waiting(rule, time / scale.horizon, probability)
    return time >= rule.deadline or worth <= rule.price


@njit(cache=True)
def walk(
    scale: Scale,
    classifier: Classifier,
    rule: Rule,
    observations: tuple[np.ndarray, np.ndarray, np.ndarray],
    end: float,
    blank: tuple[np.ndarray, np.ndarray, np.ndarray],
    times: np.ndarray,
    probability: np.ndarray,
) -> tuple[int, bool]:
    """Run one series until it stops or ends; give the number of checks and whether it stopped.

    Each check leaves a row in `times` and `probability`, and the last row is the decision.
    """
    time, variable, value = observations
    state, clock, inputs = blank
    checks = 0
    for i in range(len(time) + 1):
        over = i == len(time) or time[i] > end
        while clock[DUE] <= end if over else clock[DUE] < time[i]:
            times[checks] = clock[DUE]
            checks += 1
            if check(scale, classifier, rule, state, clock, inputs, probability[checks - 1]):
                return checks, True
        if over:
            break
        observe(scale, state, clock, time[i], int(variable[i]), value[i])
    times[checks] = end
    summarise(scale, state, clock, end, inputs)
    classify(classifier, inputs, probability[checks])
    return checks + 1, False


@njit(cache=True)
def summarise_prefixes(
    scale: Scale,
    observations: tuple[np.ndarray, np.ndarray, np.ndarray],
    blank: tuple[np.ndarray, np.ndarray, np.ndarray],
    times: np.ndarray,
    inputs: np.ndarray,
) -> None:
    """Fill `inputs` [times, 1 + SUMMARIES · variables] for one series, at rising `times`."""
    time, variable, value = observations
    state, clock, _ = blank
    i = 0
    for row in range(len(times)):
        while i < len(time) and time[i] <= times[row]:
            observe(scale, state, clock, time[i], int(variable[i]), value[i])
            i += 1
        summarise(scale, state, clock, times[row], inputs[row])


@njit(cache=True)
def classify_rows(classifier: Classifier, inputs: np.ndarray, probability: np.ndarray) -> None:
    for row in range(len(inputs)):
        classify(classifier, inputs[row], probability[row])


@njit(cache=True)
def log_odds_rows(probability: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        out[row] = log_odds(probability[row])


@njit(cache=True)
def worth_rows(rule: Rule, fraction: np.ndarray, probability: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        out[row] = worth_of_waiting(rule, fraction[row], probability[row])
