"""The compiled loop over one series, which training, batch and stream all share.

The kernel checks no index. `each_series` checks the series that it is given, and `storage` a model.
"""

from typing import Any, NamedTuple

import numpy as np

from contime.early.lookahead.classifier.ensemble import Classifier, classify, gain_at, softmax
from contime.early.lookahead.compiled import inner, kernel
from contime.early.lookahead.features.shapes import Shapes, follow
from contime.early.lookahead.features.summaries import (
    Scale,
    absorb,
    summarise,
)
from contime.early.lookahead.rule import (
    STEPS,
    HaltingRule,
    break_even_at,
    step_at,
)

REST = 1 / 256  # of the timeline, between checks at observations: bounds the work on dense data
MOST_CHECKS = STEPS + round(1 / REST) + 5

# A series' clock, in the data's unit: its next check, the check that its observations last asked
# for, and the time of the values that it holds. Infinity stands for none.
DUE, ASKED, HELD_AT = range(3)

Observations = tuple[np.ndarray, np.ndarray, np.ndarray]  # times, variables, values


class SeriesMemory(NamedTuple):
    """All that is known of a series, however long it is."""

    clock: np.ndarray
    summaries: np.ndarray  # [variables] of STATE
    tracks: Any  # `Tracks` if the classifier has shapes, or else None

    @property
    def arrays(self) -> list[np.ndarray]:
        """Views of all its numbers, in the order in which a stream's state file holds them."""
        return [self.clock, self.summaries["numbers"].T, *(self.tracks or ())]


class Checks(NamedTuple):
    """Output buffers with a row for each check, which is one call of the classifier.

    Where an array has too few rows, its last row is written over.
    """

    times: np.ndarray
    inputs: np.ndarray  # [rows, inputs] float32
    probability: np.ndarray  # [rows, classes]


# Numba drops a branch on an argument that is None, so a model without shapes compiles none of them.
@inner
def _follow(shapes: Shapes | None, memory: SeriesMemory, time: float) -> None:
    if shapes is not None:
        follow(shapes, memory.tracks, time, memory.summaries)


@inner
def _add_shapes(shapes: Shapes | None, memory: SeriesMemory, t: float, logits: np.ndarray) -> None:
    if shapes is not None:
        gain = gain_at(shapes.gain, t, memory.tracks.scores)
        for k in range(len(logits)):
            logits[k] += gain * memory.tracks.scores[k]


@kernel
def run_series(
    scale: Scale,
    classifier: Classifier,
    rule: HaltingRule,
    memory: SeriesMemory,
    observations: Observations,
    until: float,
    checks: Checks,
    ruled: bool,
) -> int:
    """Take the observations and the checks strictly before `until`; give the number of checks.

    If `ruled`, checks start at the first measurement and end when the rule stops the series.
    Otherwise they are at `checks.times`, which rise.
    """
    time, variable, value = observations
    clock, horizon, count = memory.clock, scale.horizon, 0
    for i in range(len(time) + 1):
        now = min(time[i], until) if i < len(time) else until
        # Values are held until their time has passed, so that order within a time cannot matter.
        held = clock[HELD_AT]
        if held < now:
            clock[HELD_AT] = np.inf
            if absorb(scale, memory.summaries, held / horizon) and held > clock[ASKED]:
                clock[ASKED] = max(held, clock[ASKED] + REST * horizon)
                clock[DUE] = min(clock[DUE], clock[ASKED])
            _follow(classifier.shapes, memory, held)

        while ruled or count < len(checks.times):
            due = clock[DUE] if ruled else checks.times[count]
            if not due < now:
                break
            t = due / horizon
            if ruled:
                step = step_at(t)
                hop = rule.hop[step] and due < rule.deadline
                while step < STEPS and horizon * (step / STEPS) <= due:
                    step += 1
                clock[DUE] = min(horizon * (step / STEPS), rule.deadline)
                if clock[ASKED] > due:
                    clock[DUE] = min(clock[DUE], clock[ASKED])
                if hop:
                    continue
            inputs = checks.inputs[min(count, len(checks.inputs) - 1)]
            probability = checks.probability[min(count, len(checks.probability) - 1)]
            checks.times[min(count, len(checks.times) - 1)] = due
            count += 1
            summarise(memory.summaries, t, inputs)
            classify(classifier, inputs, probability)
            _add_shapes(classifier.shapes, memory, t, probability)
            softmax(probability)
            if ruled and (
                due >= rule.deadline or break_even_at(rule.table, t, probability) <= rule.log_price
            ):
                clock[DUE] = clock[ASKED] = np.inf
                return count

        if not now < until:
            break
        own = memory.summaries[variable[i]]
        own.held_sum += value[i]
        own.held_count += 1
        clock[HELD_AT] = now
    return count
