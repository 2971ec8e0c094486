"""Run the classifier and the halting rule on one live series, an observation at a time."""

import math
from typing import Any

import numpy as np

from contime.early.contract import Decision
from contime.early.lookahead.batch import NO_OBSERVATIONS, SeriesRunner
from contime.early.lookahead.features.summaries import NAMES
from contime.early.lookahead.rule import HaltingRule
from contime.early.lookahead.series_kernel import ASKED, DUE, HELD_AT, SeriesMemory
from contime.errors import InputError

MISFIT = "the saved state of a series does not fit this model"
_SUM, _COUNT, _STRIDE = NAMES.index("held_sum"), NAMES.index("held_count"), len(NAMES)


class PrefixMonitor:
    """Hold the values of the current time, and summarise them when the time moves on."""

    def __init__(self, runner: SeriesRunner, horizon: float) -> None:
        self._runner, self._horizon, self._idle_until = runner, horizon, math.inf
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
        self._runner.summarise_before(self._memory, time)
        return None

    def hold_at(self, time: float) -> None:
        """Move the values of the current time to an earlier one, after all that are summarised."""
        self._clock[HELD_AT] = time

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
        saved = _filled(self._runner.blank(), np.split(state, ends[:-1]))
        if saved.tracks and saved.tracks.counts.min() < 0:  # `follow` indexes by them
            raise InputError(MISFIT)
        _filled(self._memory, saved.arrays)
        self._idle_until = -math.inf


class LookaheadMonitor(PrefixMonitor):
    """Follow one series, and stop it when the halting rule says so."""

    def __init__(self, runner: SeriesRunner, rule: HaltingRule) -> None:
        super().__init__(runner, runner.scale.horizon)
        self._rule = rule

    def advance(self, time: float) -> Decision | None:
        if time <= self._idle_until:
            return None
        clock, checks = self._clock, self._checks
        taken = self._runner.run(self._rule, self._memory, NO_OBSERVATIONS, time, checks, True)
        self._idle_until = min(clock[DUE], clock[HELD_AT])
        if taken and clock[ASKED] == math.inf:
            return Decision(checks.times.item(), checks.probability[0].copy(), True)
        return None

    def finish(self, end: float) -> Decision:
        end = min(float(end), self._horizon)
        decision = self.advance(math.nextafter(end, math.inf))
        return decision or Decision(end, self.probability(end), False)


def _filled(memory: SeriesMemory, parts: list[np.ndarray]) -> SeriesMemory:
    for own, part in zip(memory.arrays, parts, strict=True):
        own[:] = part.reshape(own.shape)
    return memory
