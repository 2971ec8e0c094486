"""Run the classifier and the halting rule on one live series, an observation at a time."""

import math
from typing import Any

import numpy as np

from contime.early.contract import Decision
from contime.early.lookahead.batch import NO_OBSERVATIONS, NO_RULE, SeriesRunner
from contime.early.lookahead.features.summaries import NAMES
from contime.early.lookahead.rule import HaltingRule
from contime.early.lookahead.series_kernel import ASKED, DUE, HELD_AT, Checks, SeriesMemory
from contime.errors import InputError

NO_CHECKS = Checks(np.empty(0), np.empty((1, 0), np.float32), np.empty((1, 2)))
MISFIT = "the saved state of a series does not fit this model"
_SUM, _COUNT, _STRIDE = NAMES.index("held_sum"), NAMES.index("held_count"), len(NAMES)


class LookaheadMonitor:
    """Hold the values of the current time, and summarise and check them when the time moves on."""

    def __init__(self, runner: SeriesRunner, rule: HaltingRule | None = None) -> None:
        """Without a rule it never stops, and has no horizon."""
        self._runner, self._rule, self._idle_until = runner, rule, math.inf
        self._horizon = runner.scale.horizon if rule else math.inf
        self._memory, self._checks = runner.blank(), runner.checks(1)
        # One number is reached several times faster through these than through its array.
        self._clock: Any = self._memory.clock.data
        self._numbers: Any = self._memory.summaries["numbers"].reshape(-1).data

    def observe(self, time: float, variable: int, value: float) -> None:
        if time <= self._horizon:
            self._numbers[variable * _STRIDE + _SUM] += value
            self._numbers[variable * _STRIDE + _COUNT] += 1
            self._clock[HELD_AT] = self._idle_until = time

    def advance(self, time: float) -> Decision | None:
        if time <= self._idle_until:
            return None
        clock, checks, rule = self._clock, self._checks, self._rule
        if rule is None:
            self._runner.run(NO_RULE, self._memory, NO_OBSERVATIONS, time, NO_CHECKS, False)
            return None
        taken = self._runner.run(rule, self._memory, NO_OBSERVATIONS, time, checks, True)
        self._idle_until = min(clock[DUE], clock[HELD_AT])
        if taken and clock[ASKED] == math.inf:
            return Decision(checks.times.item(), checks.probability[0].copy(), True)
        return None

    def finish(self, end: float) -> Decision:
        end = min(float(end), self._horizon)
        decision = self.advance(math.nextafter(end, math.inf))
        return decision or Decision(end, self.probability(end), False)

    def hold_at(self, time: float) -> None:
        """Move the values of the current time to an earlier one, after all that are summarised."""
        self._clock[HELD_AT] = self._idle_until = time

    def probability(self, time: float) -> np.ndarray:
        memory = _filled(self._runner.blank(), self._memory.arrays)
        self._checks.times[0] = min(time, self._horizon)
        self._runner.predict_at(memory, NO_OBSERVATIONS, self._checks)
        return self._checks.probability[0].copy()

    def state(self) -> np.ndarray:
        return np.concatenate([part.ravel() for part in self._memory.arrays])

    def restore(self, state: np.ndarray) -> None:
        ends = np.cumsum([part.size for part in self._memory.arrays])
        if np.shape(state) != (ends[-1],) or np.isnan(state).any():
            raise InputError(MISFIT)
        tracks = _filled(self._memory, np.split(state, ends[:-1])).tracks
        if tracks and tracks.counts.min() < 0:  # `follow` indexes by them
            raise InputError(MISFIT)
        self._idle_until = -math.inf


def _filled(memory: SeriesMemory, parts: list[np.ndarray]) -> SeriesMemory:
    for own, part in zip(memory.arrays, parts, strict=True):
        own[:] = part.reshape(own.shape)
    return memory
