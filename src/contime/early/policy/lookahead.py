"""Run lookahead's halting rule on an encoder's prefix probabilities, in place of its trees'."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from contime.early.contract import Setting, Task
from contime.early.lookahead.classifier.prefixes import cut_folds
from contime.early.lookahead.frontier import Frontier
from contime.early.lookahead.paths import Paths
from contime.early.lookahead.rule import NO_TABLES, BreakEvenTable, BreakEvenTables, preset, read
from contime.early.lookahead.storage import STORED_AS, unpack_rule
from contime.early.policy.model import Network, Prefixes, load
from contime.early.policy.stopping import NEVER
from contime.early.prefix_rule import TunableModel


def _readiness(table: BreakEvenTable, prefixes: Prefixes) -> np.ndarray:
    """Give minus the log of the highest price at which waiting pays: [series, steps]."""
    count, steps, classes = prefixes.probability.shape
    fraction = np.tile(np.arange(1, steps + 1) / steps, count)
    return -read(table, fraction, prefixes.probability.reshape(-1, classes))[1].reshape(-1, steps)


_UNSET = partial(_readiness, NO_TABLES.under({}))  # `under` replaces it


def frontier(network: Network, task: Task) -> Frontier:
    """Learn the rule from each validation series, between its first measurement and its end."""
    series, labels, groups = task.validation, task.validation_labels, task.validation_groups
    grid, probability = network.grid, network.prefixes(series).probability
    last = grid.step(series.end).clip(max=grid.steps)
    first = np.minimum(grid.step(series.first), last) - 1
    fractions = np.minimum(grid.edges, series.end[:, None]) / grid.horizon
    spans = zip(fractions, probability, first, last, strict=True)
    paths = Paths.join([(f[a:b], p[a:b]) for f, p, a, b in spans])
    fold = cut_folds(labels, np.arange(len(labels)) if groups is None else groups)
    return Frontier(paths, labels, fold)


@dataclass(frozen=True)
class EncoderLookahead(TunableModel):
    """Stops at the end of the first step after which waiting is not worth its price."""

    tables: BreakEvenTables = NO_TABLES

    @classmethod
    def on(cls, network: Network, task: Task) -> Self:
        """Learn the rule on the validation series. The model waits for the end until tuned."""
        learnt = frontier(network, task)
        model = cls(network, _UNSET, {}, task.train.static, tables=learnt.tables).under(preset(1.0))
        return replace(model, choose=lambda goals: list(map(learnt.setting, goals)))

    @classmethod
    def restore(cls, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> Self:
        """Rebuild the model from `export`."""
        (tables, setting), static = unpack_rule(arrays, settings), tuple(settings["static"])
        return cls(load(arrays, settings), _UNSET, {}, static, tables=tables).under(setting)

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        (arrays, settings), tables = super().export(), self.tables
        arrays |= {STORED_AS[name]: getattr(tables, name) for name in ("by_brier", "by_errors")}
        return arrays, settings | {"lowest": tables.lowest, "spacing": tables.spacing}

    @property
    def preset_time(self) -> float | None:
        """The fraction of the timeline at which all series stop; None if the rule adapts."""
        return None if self.setting["price"] else self.setting["deadline"]

    def under(self, setting: Setting) -> Self:
        """Take one of lookahead's settings, whose price gives the threshold."""
        readiness, price = partial(_readiness, self.tables.under(setting)), setting["price"]
        threshold = -math.log(price) if price else NEVER
        return replace(self, readiness=readiness, setting=setting | {"threshold": threshold})
