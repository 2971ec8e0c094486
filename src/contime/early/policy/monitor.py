"""Decide on one live series with a network, by the same code that decides in batch."""

import math
from bisect import bisect_left, bisect_right

import numpy as np

from contime.early.contract import Decision, Setting
from contime.early.policy.model import Network, Prefixes
from contime.early.policy.stopping import Readiness, ReadinessPaths


class NetworkMonitor:
    """Keeps the encoder's state, its outputs after each step, and the sums of the open step."""

    def __init__(
        self, network: Network, readiness: Readiness, setting: Setting, static: tuple[int, ...]
    ) -> None:
        self._network, self._readiness, self._setting = network, readiness, setting
        self._grid, self._static, steps = network.grid, static, network.grid.steps
        self._edges = self._grid.edges.tolist()
        self._deadline = float(self._grid.time(self._grid.in_steps(setting["deadline"])))
        self._open = 0  # the step that is being filled, if any
        self._first = steps + 1  # the step of the first evidence
        self._quiet = -math.inf  # no decision is due before this time
        self._sums, self._carried = np.zeros((2, network.variables)), network.blank()
        # The steps still to come count as empty ones, which are never due.
        self._prefixes = Prefixes(
            np.tile(network.prior, (1, 1 + steps, 1)), np.zeros((1, steps), bool)
        )

    def observe(self, time: float, variable: int, value: float) -> None:
        step = bisect_left(self._edges, time) + 1
        if step > len(self._edges):
            return
        if step != self._open:
            self._close()
            self._open = step
        if step < self._first and variable not in self._static:
            self._first = step
        self._sums[0, variable] += value
        self._sums[1, variable] += 1

    def advance(self, time: float) -> Decision | None:
        if time <= self._quiet:
            return None
        ended = bisect_left(self._edges, time)
        if self._open <= ended:
            self._close()
        if self._first <= ended and (self._deadline < time or self._ready(ended)):
            self._quiet = math.inf
            return self._decide(time)
        edge = self._edges[ended] if ended < len(self._edges) else math.inf
        self._quiet = min(edge, self._deadline) if self._deadline >= time else edge
        return None

    def finish(self, end: float) -> Decision:
        self._close()
        return self._decide(end)

    def probability(self, time: float) -> np.ndarray:
        ended = bisect_right(self._edges, time)
        outputs = self._encode()[0] if 0 < self._open <= ended else self._prefixes.outputs[0, ended]
        return outputs[:-2].copy()

    def state(self) -> np.ndarray:
        marks = [self._open, self._first, self._quiet == math.inf]
        return np.concatenate([marks, *self._arrays()], axis=None)

    def restore(self, state: np.ndarray) -> None:
        ends = np.cumsum([3, *(array.size for array in self._arrays())])
        if state.shape != (ends[-1],):
            raise ValueError(f"the state has the shape {state.shape}, not ({ends[-1]},)")
        (self._open, self._first, done), rest = (
            state[:3].astype(int).tolist(),
            np.split(state, ends),
        )
        for array, values in zip(self._arrays(), rest[1:-1], strict=True):
            array[:] = values.reshape(array.shape)
        self._quiet = math.inf if done else -math.inf

    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self._sums, self._carried, self._prefixes.outputs, self._prefixes.observed

    def _encode(self) -> tuple[np.ndarray, np.ndarray]:
        return self._network.extend(self._carried, self._open, self._sums)

    def _close(self) -> None:
        if self._open:
            self._prefixes.outputs[0, self._open :], self._carried = self._encode()
            self._prefixes.observed[0, self._open - 1] = True
            self._sums[:], self._open = 0, 0

    def _ready(self, ended: int) -> bool:
        readiness = self._readiness(self._prefixes)[0, self._first - 1 : ended]
        return bool(np.count_nonzero(readiness >= self._setting["threshold"]))

    def _decide(self, end: float) -> Decision:
        readiness, known = self._readiness(self._prefixes), np.array([[self._first], [end]])
        made = ReadinessPaths(self._grid, self._prefixes, readiness, *known).decide(self._setting)
        return Decision(float(made.halt_time[0]), made.probability[0], bool(made.stopped[0]))
