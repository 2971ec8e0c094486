"""Run lookahead's compiled loop over many series, for decisions, probabilities or features."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numba import typeof

from contime.data.series import SeriesSet
from contime.early.lookahead.classifier.ensemble import Classifier, no_classifier
from contime.early.lookahead.compiled import plain
from contime.early.lookahead.features.shapes import Tracks
from contime.early.lookahead.features.summaries import STATE, Scale, input_count
from contime.early.lookahead.rule import NO_TABLES, HaltingRule, make_rule, preset
from contime.early.lookahead.series_kernel import (
    ASKED,
    MOST_CHECKS,
    Checks,
    Observations,
    SeriesMemory,
    run_series,
)

Times = Sequence[np.ndarray] | np.ndarray  # rising ones for each series
Trace = tuple[np.ndarray, np.ndarray, bool]  # a series' check times and predictions, and `stopped`

NO_OBSERVATIONS = np.zeros(0), np.zeros(0, np.int32), np.zeros(0)
NO_RULE = make_rule(NO_TABLES, preset(1.0), 1.0)


class SeriesRunner:
    """Call `run_series` with one classifier.

    It is compiled once, since finding its types anew would take longer than most calls do.
    """

    def __init__(self, scale: Scale, classifier: Classifier) -> None:
        self.scale, self.classifier = scale, classifier
        rest = NO_RULE, self.blank(), NO_OBSERVATIONS, 0.0, self.checks(1), True
        compiled = run_series.compile(tuple(map(typeof, (scale, classifier, *rest))))
        self.run = partial(compiled, scale, classifier)

    def blank(self) -> SeriesMemory:
        """Make the memory of a series with no observation yet."""
        clock, shapes = np.array([np.inf, -np.inf, np.inf]), self.classifier.shapes
        summaries = np.zeros(len(self.scale.centre), STATE)
        return SeriesMemory(clock, summaries, shapes and Tracks.blank(shapes))

    def checks(self, rows: int) -> Checks:
        inputs = np.empty((1, input_count(self.scale)), np.float32)
        return Checks(np.empty(rows), inputs, np.empty((rows, max(2, len(self.classifier.bias)))))

    def predict_at(self, memory: SeriesMemory, observations: Observations, at: Checks) -> None:
        """Fill in the checks at `at.times`, whatever a rule would do."""
        if len(at.times):
            until = math.nextafter(at.times[-1], math.inf)
            self.run(NO_RULE, memory, observations, until, at, False)

    def decide(self, rule: HaltingRule, each: list[Observations], ends: np.ndarray) -> list[Trace]:
        """Check each series until the rule stops it, or else once more at its end."""
        times, inputs, probability = checks = self.checks(MOST_CHECKS)
        traces = []
        for observations, end in zip(each, ends.tolist(), strict=True):
            memory, until = self.blank(), math.nextafter(end, math.inf)
            count = self.run(rule, memory, observations, until, checks, True)
            if not (stopped := bool(memory.clock[ASKED] == math.inf)):
                times[count] = end
                last = Checks(times[count : count + 1], inputs, probability[count:])
                self.predict_at(memory, NO_OBSERVATIONS, last)
                count += 1
            traces.append((times[:count].copy(), probability[:count].copy(), stopped))
        return traces

    def probabilities(self, each: list[Observations], times: Times) -> np.ndarray:
        """Predict [rows, classes] at each series' own times, laid end to end."""
        at, start = self.checks(sum(map(len, times))), 0
        for observations, own in zip(each, times, strict=True):
            checks = Checks(plain(own), at.inputs, at.probability[start:])
            self.predict_at(self.blank(), observations, checks)
            start += len(own)
        return at.probability

    def memories_at(self, each: list[Observations], times: np.ndarray) -> Iterator[SeriesMemory]:
        """Yield each series' memory at its own of `times` [series]."""
        at = self.checks(1)
        for observations, time in zip(each, times, strict=True):
            memory, at.times[0] = self.blank(), time
            self.predict_at(memory, observations, at)
            yield memory


def each_series(scale: Scale, series: SeriesSet) -> list[Observations]:
    """Check a set of series, and split it into the arrays that `run_series` takes."""
    time, value = plain(series.time), plain(series.value)
    variable, count = plain(series.variable, np.int32), len(scale.centre)
    if not time.shape == variable.shape == value.shape == (series.offsets[-1],):
        raise ValueError("the series' times, variables and values differ in number")
    if len(series.variables) != count or not ((variable >= 0) & (variable < count)).all():
        raise ValueError(f"the series must have the model's {count} variables")
    if not (time >= 0).all() or not (series.end >= 0).all():
        raise ValueError("the series' times must count from 0")
    spans = map(slice, series.offsets[:-1].tolist(), series.offsets[1:].tolist())
    return [(time[rows], variable[rows], value[rows]) for rows in spans]


def inputs_at(
    scale: Scale, each: list[Observations], times: Times, columns: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """Compute those `columns` of the inputs [rows, inputs] at each series' own rising times."""
    runner, width = SeriesRunner(scale, no_classifier()), input_count(scale)
    inputs = np.empty((sum(map(len, times)), len(np.arange(width)[columns])), np.float32)
    whole = np.empty((max(map(len, times), default=0), width), np.float32)
    unused, start = np.empty((1, 2)), 0
    for observations, own in zip(each, times, strict=True):
        runner.predict_at(runner.blank(), observations, Checks(plain(own), whole, unused))
        inputs[start : start + len(own)] = whole[: len(own), columns]
        start += len(own)
    return inputs
