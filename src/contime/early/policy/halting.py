"""Decide with a network and a deterministic halting rule, in batches or on one live series."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decision, Decisions, Setting, Task
from contime.early.policy.model import Network, Prefixes, load
from contime.early.policy.stopping import Readiness, ReadinessPaths, hazard, setting


@dataclass(frozen=True)
class ThresholdModel:
    """Stops a series when its readiness reaches a threshold, or at a deadline."""

    network: Network
    readiness: Readiness
    setting: Setting
    static: tuple[int, ...] = ()  # the variables that are no evidence to stop on
    waits: bool = True  # False for the study's preset times, which hold for every series

    @classmethod
    def on_hazard(cls, network: Network, task: Task) -> Self:
        """Let a network's own policy give the readiness. It waits for the end until it is tuned."""
        return cls(network, partial(hazard, network), setting(), task.train.static)

    @property
    def encoder(self) -> str:
        return self.network.encoder

    def paths(self, series: SeriesSet, prefixes: Prefixes | None = None) -> ReadinessPaths:
        """Follow each series' readiness. `prefixes` spares running the network on them again."""
        grid, prefixes = self.network.grid, prefixes or self.network.prefixes(series)
        first = grid.step(series.first)
        return ReadinessPaths(
            grid, prefixes, self.readiness(prefixes), first, series.end, self.waits
        )

    def decide(self, series: SeriesSet) -> Decisions:
        return self.paths(series).decide(self.setting)

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        return self.network.prefix_probability(series, times)

    def monitor(self, series_id: str) -> "NetworkMonitor":
        return NetworkMonitor(self)

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays, settings = self.network.export()
        return arrays, settings | {"setting": self.setting, "static": list(map(int, self.static))}

    @classmethod
    def load(
        cls,
        arrays: dict[str, np.ndarray],
        settings: dict[str, Any],
        readiness: Readiness | None = None,
    ) -> Self:
        """Rebuild the model from `export`. Without a `readiness`, its own policy gives one."""
        network, found = load(arrays, settings), setting(**settings["setting"])
        return cls(network, readiness or partial(hazard, network), found, tuple(settings["static"]))


def deterministic(network: Network, task: Task) -> ThresholdModel:
    """Threshold a sampled policy's hazard, so that it keeps its mean halt on validation data."""
    rule = ThresholdModel.on_hazard(network, task)
    earliness = network.decide(task.validation).halt_time.mean() / task.horizon
    return replace(rule, setting=rule.paths(task.validation).meeting(earliness))


class NetworkMonitor:
    """Decides on one live series, by the same code that decides in batch.

    It keeps the encoder's state, its outputs after each step, and the sums of the open step.
    """

    def __init__(self, model: ThresholdModel) -> None:
        network, steps = model.network, model.network.grid.steps
        self._model, self._grid = model, network.grid
        self._edges = self._grid.edges.tolist()
        self._deadline = float(self._grid.time(self._grid.in_steps(model.setting["deadline"])))
        self._open = 0  # the step that is being filled, if any
        self._first = steps + 1  # the step of the first evidence
        self._quiet = -math.inf  # no decision is due before this time
        self._sums, self._carried = np.zeros((2, network.variables)), network.blank()
        # The steps still to come count as empty ones, which are never due.
        outputs = np.tile(network.prior, (1, 1 + steps, 1))
        self._prefixes = Prefixes(outputs, np.zeros((1, steps), bool))

    def observe(self, time: float, variable: int, value: float) -> None:
        step = bisect_left(self._edges, time) + 1
        if step > len(self._edges):
            return
        if step != self._open:
            self._close()
            self._open = step
        if step < self._first and variable not in self._model.static:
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
        marks, *parts, _ = np.split(state, ends)
        self._open, self._first, done = marks.astype(int).tolist()
        for array, values in zip(self._arrays(), parts, strict=True):
            array[:] = values.reshape(array.shape)
        self._quiet = math.inf if done else -math.inf

    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self._sums, self._carried, self._prefixes.outputs, self._prefixes.observed

    def _encode(self) -> tuple[np.ndarray, np.ndarray]:
        return self._model.network.extend(self._carried, self._open, self._sums)

    def _close(self) -> None:
        if self._open:
            self._prefixes.outputs[0, self._open :], self._carried = self._encode()
            self._prefixes.observed[0, self._open - 1] = True
            self._sums[:], self._open = 0, 0

    def _ready(self, ended: int) -> bool:
        readiness = self._model.readiness(self._prefixes)[0, self._first - 1 : ended]
        return bool(np.count_nonzero(readiness >= self._model.setting["threshold"]))

    def _decide(self, end: float) -> Decision:
        readiness, known = self._model.readiness(self._prefixes), np.array([[self._first], [end]])
        paths = ReadinessPaths(self._grid, self._prefixes, readiness, *known)
        made = paths.decide(self._model.setting)
        return Decision(float(made.halt_time[0]), made.probability[0], bool(made.stopped[0]))
