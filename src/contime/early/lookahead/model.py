"""A fitted `lookahead` model, deciding in batches or live. It needs only NumPy and Numba."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decisions, EarlyModel, Goal, Setting
from contime.early.lookahead import storage
from contime.early.lookahead.batch import each_series
from contime.early.lookahead.classifier.fitted import FittedClassifier
from contime.early.lookahead.frontier import Frontier
from contime.early.lookahead.monitor import LookaheadMonitor
from contime.early.lookahead.paths import Paths
from contime.early.lookahead.rule import (
    NO_TABLES,
    BreakEvenTables,
    HaltingRule,
    make_rule,
    preset,
    read,
)
from contime.early.lookahead.series_kernel import Observations
from contime.threads import in_chunks


@dataclass(frozen=True)
class LookaheadModel(FittedClassifier):
    """A prefix classifier and its halting rule, at one operating point."""

    tables: BreakEvenTables = NO_TABLES
    setting: Setting = field(default_factory=lambda: preset(1.0))
    # A fresh fit alone has these. They hold predictions for training series, and are not saved.
    frontier: Frontier | None = field(default=None, repr=False)
    blind: tuple[tuple[np.ndarray, "LookaheadModel"], ...] = field(default=(), repr=False)

    @classmethod
    def load(cls, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> Self:
        return cls(
            *storage.unpack_classifier(arrays, settings), *storage.unpack_rule(arrays, settings)
        )

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays, settings = storage.pack(self.scale, self.classifier, self.background, self.tables)
        return arrays, settings | {"setting": dict(self.setting)}

    @property
    def preset_time(self) -> float | None:
        """The fraction of the timeline at which all series stop; None if the rule adapts."""
        return None if self.setting["price"] else self.setting["deadline"]

    def settings(self, goals: Sequence[Goal]) -> list[Setting]:
        if self.frontier is None:
            raise ValueError("a loaded model has no held-out predictions to choose on: fit again")
        return [self.frontier.setting(goal) for goal in goals]

    def under(self, setting: Setting) -> Self:
        return replace(self, setting=dict(setting))

    def folds(self) -> list[tuple[np.ndarray, EarlyModel]]:
        shared: dict[str, Any] = {k: getattr(self, k) for k in ("tables", "setting", "frontier")}
        return [(positions, replace(model, **shared)) for positions, model in self.blind]

    def monitor(self, series_id: str) -> LookaheadMonitor:
        return LookaheadMonitor(self.runner, self._rule)

    def decide(self, series: SeriesSet) -> Decisions:
        def work(each: list[Observations], ends: np.ndarray) -> tuple:
            traces = self.runner.decide(self._rule, each, ends)
            return (
                np.array([times[-1] for times, _, _ in traces]),
                np.array([rows[-1] for _, rows, _ in traces]),
                np.array([stopped for _, _, stopped in traces], bool),
            )

        return _joined(in_chunks(work, each_series(self.scale, series), self._ends(series)))

    def trace(self, series: SeriesSet) -> list[tuple[np.ndarray, np.ndarray]]:
        """Give, per series, the fraction of the timeline and the prediction at every check."""
        chunks = in_chunks(self._checks, each_series(self.scale, series), self._ends(series))
        return [(times / self.scale.horizon, rows) for some in chunks for times, rows in some]

    def sweep(self, series: SeriesSet, settings: Sequence[Setting]) -> list[Decisions]:
        rules = [make_rule(self.tables, setting, self.scale.horizon) for setting in settings]
        columns = each_series(self.scale, series), series.first, self._ends(series)
        by_rule = zip(*in_chunks(partial(self._sweep, rules), *columns), strict=True)
        return list(map(_joined, by_rule))

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        times = self._within(series, np.atleast_2d(times))
        found = self.probabilities(series, np.sort(times)).reshape(*times.shape, -1)
        return np.take_along_axis(found, times.argsort().argsort()[..., None], axis=1)

    def contributions(self, series: SeriesSet, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits = self.logit_parts(series, self._within(series, np.reshape(times, (-1, 1)))[:, 0])
        return logits[:, 0], logits[:, 1:]

    @cached_property
    def _rule(self) -> HaltingRule:
        return make_rule(self.tables, self.setting, self.scale.horizon)

    def _ends(self, series: SeriesSet) -> np.ndarray:
        return np.minimum(series.end, self.scale.horizon, dtype=float)

    def _within(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        """Clip `times` [series, times] to the end of each series and to the horizon."""
        if np.isnan(times).any():
            raise ValueError("a time is NaN")
        return np.clip(times, 0.0, self._ends(series)[:, None], dtype=float)

    def _checks(self, each: list[Observations], ends: np.ndarray) -> list[tuple]:
        """List the times and predictions of every check that any rule could make."""
        waiting = make_rule(self.tables, preset(1.0), self.scale.horizon)
        waiting = waiting._replace(hop=np.zeros_like(waiting.hop))
        return [trace[:2] for trace in self.runner.decide(waiting, each, ends)]

    def _sweep(
        self,
        rules: list[HaltingRule],
        each: list[Observations],
        first: np.ndarray,
        ends: np.ndarray,
    ) -> list[tuple]:
        """Stop each rule at the earlier of a check that all rules share and its own deadline."""
        paths = Paths.join(self._checks(each, ends))
        times, break_evens, made = paths.fraction, {}, []  # times are here in the data's unit
        for key, table in {id(rule.table.log_price): rule.table for rule in rules}.items():
            break_evens[key] = read(table, times / self.scale.horizon, paths.probability)[1]
            break_evens[key][paths.last] = -np.inf  # a series that ends stops under any rule
        deadlines, which = np.unique([rule.deadline for rule in rules], return_inverse=True)
        dues = np.maximum(deadlines, first[:, None])
        at_dues = self.runner.probabilities(each, np.minimum(dues, ends[:, None]))
        for rule, column in zip(rules, which, strict=True):
            stops = np.flatnonzero(break_evens[id(rule.table.log_price)] <= rule.log_price)
            check = stops[np.searchsorted(stops, paths.offsets[:-1])]
            due, at_due = dues[:, column] <= times[check], at_dues[column :: len(deadlines)]
            halt_time = np.where(due, dues[:, column], times[check])
            probability = np.where(due[:, None], at_due, paths.probability[check])
            made.append((halt_time, probability, due | (check < paths.last)))
        return made


def _joined(chunks: Sequence[tuple]) -> Decisions:
    """Join the halt times, probabilities and `stopped` of each chunk of series."""
    return Decisions(*map(np.concatenate, zip(*chunks, strict=True)))
