"""Pair a network with a deterministic halting rule, as the commands fit, save and serve it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decisions, Setting, Task
from contime.early.policy import model
from contime.early.policy.hazard import Hazard
from contime.early.policy.monitor import NetworkMonitor
from contime.early.policy.stopping import Readiness, ReadinessPaths, setting


@dataclass(frozen=True)
class ThresholdModel:
    """Stops a series when its readiness reaches a threshold, or at a deadline."""

    network: model.Network
    readiness: Readiness
    setting: Setting
    static: tuple[int, ...] = ()  # the variables that are no evidence to stop on
    waits: bool = True  # False for the study's preset times, which hold for every series

    def paths(self, series: SeriesSet, prefixes: model.Prefixes | None = None) -> ReadinessPaths:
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

    def monitor(self, series_id: str) -> NetworkMonitor:
        return NetworkMonitor(self.network, self.readiness, self.setting, self.static)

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
        network = model.load(arrays, settings)
        found = setting(**settings["setting"])
        return cls(network, readiness or Hazard(network), found, tuple(settings["static"]))


def deterministic(network: model.Network, task: Task) -> ThresholdModel:
    """Threshold a sampled policy's hazard, so that it keeps its mean halt on validation data."""
    rule = ThresholdModel(network, Hazard(network), setting(), task.train.static)
    earliness = network.decide(task.validation).halt_time.mean() / task.horizon
    return replace(rule, setting=rule.paths(task.validation).meeting(earliness))
