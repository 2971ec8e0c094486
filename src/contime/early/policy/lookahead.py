"""lookahead's halting rule on an encoder's prefix probabilities, in place of its trees'."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decisions, Goal, Setting, Task
from contime.early.lookahead.classifier.prefixes import cut_folds
from contime.early.lookahead.frontier import Frontier
from contime.early.lookahead.paths import Paths
from contime.early.lookahead.rule import STEPS, BreakEvenTable, BreakEvenTables, preset, read
from contime.early.policy import model
from contime.early.policy.halting import ThresholdModel
from contime.early.policy.model import Network, Prefixes
from contime.early.policy.monitor import NetworkMonitor
from contime.early.policy.stopping import NEVER, setting
from contime.errors import InputError


def _readiness(table: BreakEvenTable, prefixes: Prefixes) -> np.ndarray:
    """Give minus the log of the highest price at which waiting pays: [series, steps]."""
    count, steps, classes = prefixes.probability.shape
    fraction = np.tile(np.arange(1, steps + 1) / steps, count)
    return -read(table, fraction, prefixes.probability.reshape(-1, classes))[1].reshape(-1, steps)


def _paths(network: Network, series: SeriesSet) -> Paths:
    """Give each series' predictions, from the step of its first measurement to that of its end."""
    grid, probability = network.grid, network.prefixes(series).probability
    last = grid.step(series.end).clip(max=grid.steps)
    first = np.minimum(grid.step(series.first), last) - 1
    fractions = np.minimum(grid.edges, series.end[:, None]) / grid.horizon
    return Paths.join(
        [(f[a:b], p[a:b]) for f, p, a, b in zip(fractions, probability, first, last, strict=True)]
    )


@dataclass(frozen=True)
class EncoderLookahead:
    """Stops at the end of the first step after which waiting is not worth its price."""

    network: Network
    tables: BreakEvenTables
    setting: Setting
    static: tuple[int, ...] = ()
    frontier: Frontier | None = field(default=None, repr=False)  # not saved

    @classmethod
    def on(cls, network: Network, task: Task) -> Self:
        """Learn the rule on the validation series. The model waits for the end until tuned."""
        labels, groups = task.validation_labels, task.validation_groups
        fold = cut_folds(labels, np.arange(len(labels)) if groups is None else groups)
        frontier = Frontier(_paths(network, task.validation), labels, fold)
        return cls(network, frontier.tables, preset(1.0), task.train.static, frontier)

    @classmethod
    def load(cls, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> Self:
        arrays = dict(arrays)
        prices = np.array(arrays.pop("log_prices"), float)
        if prices.ndim != 3 or prices.shape[:2] != (2, STEPS) or prices.shape[2] < 2:
            raise InputError(f"the model is damaged: log_prices is {prices.shape}")
        tables = BreakEvenTables(prices[0], prices[1], settings["lowest"], settings["spacing"])
        network = model.load(arrays, settings)
        return cls(network, tables, settings["setting"], tuple(settings["static"]))

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        (arrays, settings), (*prices, lowest, spacing) = self._rule.export(), self.tables
        own = {"setting": self.setting, "lowest": lowest, "spacing": spacing}
        return arrays | {"log_prices": np.stack(prices)}, settings | own

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle what a model file would hold, and so no validation series' predictions."""
        return type(self).load, self.export()

    @cached_property
    def _rule(self) -> ThresholdModel:
        price, table = self.setting["price"], self.tables.under(self.setting)
        chosen = setting(-math.log(price) if price else NEVER, self.setting["deadline"])
        return ThresholdModel(self.network, partial(_readiness, table), chosen, self.static)

    @property
    def preset_time(self) -> float | None:
        """The fraction of the timeline at which all series stop; None if the rule adapts."""
        return None if self.setting["price"] else self.setting["deadline"]

    def settings(self, goals: Sequence[Goal]) -> list[Setting]:
        if self.frontier is None:
            raise InputError("a saved model has no validation series: fit it again")
        return [self.frontier.setting(goal) for goal in goals]

    def under(self, setting: Setting) -> Self:
        return replace(self, setting=dict(setting))

    def decide(self, series: SeriesSet) -> Decisions:
        return self._rule.decide(series)

    def sweep(self, series: SeriesSet, settings: Sequence[Setting]) -> list[Decisions]:
        prefixes, rules = self.network.prefixes(series), [self.under(s)._rule for s in settings]
        return [rule.paths(series, prefixes).decide(rule.setting) for rule in rules]

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        return self.network.prefix_probability(series, times)

    def monitor(self, series_id: str) -> NetworkMonitor:
        return self._rule.monitor(series_id)
