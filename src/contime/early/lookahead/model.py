"""A fitted `lookahead` model, deciding in batches or live. It needs only NumPy and Numba."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decisions, EarlyModel, Goal, Setting
from contime.early.lookahead import storage
from contime.early.lookahead.batch import SeriesRunner, each_series
from contime.early.lookahead.classifier.contributions import Background, logit_parts
from contime.early.lookahead.classifier.ensemble import Classifier
from contime.early.lookahead.features.summaries import Scale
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
from contime.models import model_file
from contime.threads import in_chunks

Trace = tuple[np.ndarray, np.ndarray]  # the times of one series' checks, and its predictions


@dataclass(frozen=True)
class LookaheadModel:
    """A prefix classifier and its halting rule, at one operating point."""

    scale: Scale
    classifier: Classifier
    background: Background
    tables: BreakEvenTables = NO_TABLES
    setting: Setting = field(default_factory=lambda: preset(1.0))
    # A fresh fit alone has these. They hold predictions for training series, and are not saved.
    frontier: Frontier | None = field(default=None, repr=False)
    blind: tuple[tuple[np.ndarray, "LookaheadModel"], ...] = field(default=(), repr=False)
    known: dict[str, list[Trace]] = field(default_factory=dict, repr=False)  # see `knowing`

    @classmethod
    def load(cls, arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> Self:
        return cls(
            *storage.unpack_classifier(arrays, settings), *storage.unpack_rule(arrays, settings)
        )

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays, settings = storage.pack(self.scale, self.classifier, self.background, self.tables)
        return arrays, settings | {"setting": dict(self.setting)}

    def __reduce__(self) -> tuple[Callable[..., Self], tuple]:
        """Pickle through `load`, which checks and copies the arrays, even if they are mapped."""
        return type(self).load, self.export()

    @property
    def classes(self) -> int:
        return max(2, len(self.classifier.bias))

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
        return LookaheadMonitor(self._runner, self._rule)

    def decide(self, series: SeriesSet) -> Decisions:
        out, each, ends = self._undecided(len(series)), self._each(series), self._ends(series)

        def work(rows: slice) -> None:
            runs = self._runner.decide_each(self._rule, each[rows], ends[rows])
            for i, (times, probability, stopped) in enumerate(runs, rows.start):
                out.halt_time[i], out.probability[i] = times[-1], probability[-1]
                out.stopped[i] = stopped

        in_chunks(work, len(series))
        return out

    def knowing(self, series: SeriesSet) -> Self:
        """Keep the checks of these series, since a fold is both traced and swept."""
        return replace(self, known={_digest(series): self._traces(series)})

    def trace(self, series: SeriesSet) -> list[Trace]:
        """Give, per series, the fraction of the timeline and the prediction at every check."""
        traces = self._known(series) or self._traces(series)
        return [(times / self.scale.horizon, rows) for times, rows in traces]

    def sweep(self, series: SeriesSet, settings: Sequence[Setting]) -> list[Decisions]:
        rules = [make_rule(self.tables, setting, self.scale.horizon) for setting in settings]
        results = [self._undecided(len(series)) for _ in rules]
        each, first, ends = self._each(series), series.first, self._ends(series)
        known = self._known(series)

        def work(rows: slice) -> None:
            traces = known[rows] if known else self._checks(each[rows], ends[rows])
            swept = self._sweep(Paths.join(traces), each[rows], first[rows], ends[rows], rules)
            for out, made in zip(results, swept, strict=True):
                out.halt_time[rows], out.probability[rows], out.stopped[rows] = made

        in_chunks(work, len(series))
        return results

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        each, times = self._each(series), self._within(series, np.atleast_2d(times))
        out = np.empty((*times.shape, self.classes))

        def work(rows: slice) -> None:
            out[rows] = self._runner.probabilities(each[rows], times[rows])

        in_chunks(work, len(series))
        return out

    def contributions(self, series: SeriesSet, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        each, times = self._each(series), self._within(series, np.reshape(times, (-1, 1)))[:, 0]
        logits = np.empty((len(series), 1 + len(self.scale.centre), self.classes))

        def work(rows: slice) -> None:
            logits[rows] = logit_parts(self._runner, self.background, each[rows], times[rows])

        in_chunks(work, len(series))
        return logits[:, 0], logits[:, 1:]

    @cached_property
    def _rule(self) -> HaltingRule:
        return make_rule(self.tables, self.setting, self.scale.horizon)

    @cached_property
    def _runner(self) -> SeriesRunner:
        return SeriesRunner(self.scale, self.classifier)

    def _undecided(self, count: int) -> Decisions:
        return Decisions(np.empty(count), np.empty((count, self.classes)), np.zeros(count, bool))

    def _each(self, series: SeriesSet) -> list[Observations]:
        return each_series(self.scale, series)

    def _ends(self, series: SeriesSet) -> np.ndarray:
        return np.minimum(series.end, self.scale.horizon, dtype=float)

    def _within(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        """Clip `times` [series, times] to the end of each series and to the horizon."""
        if np.isnan(times).any():
            raise ValueError("a time is NaN")
        return np.clip(times, 0.0, self._ends(series)[:, None], dtype=float)

    def _known(self, series: SeriesSet) -> list[Trace] | None:
        return self.known.get(_digest(series)) if self.known else None

    def _traces(self, series: SeriesSet) -> list[Trace]:
        each, ends = self._each(series), self._ends(series)
        chunks = in_chunks(lambda rows: self._checks(each[rows], ends[rows]), len(series))
        return [own for some in chunks for own in some]

    def _checks(self, each: list[Observations], ends: np.ndarray) -> list[Trace]:
        waiting = make_rule(self.tables, preset(1.0), self.scale.horizon)
        runs = self._runner.decide_each(
            waiting._replace(hop=np.zeros_like(waiting.hop)), each, ends
        )
        return [(times.copy(), probability.copy()) for times, probability, _ in runs]

    def _sweep(
        self,
        paths: Paths,
        each: list[Observations],
        first: np.ndarray,
        ends: np.ndarray,
        rules: list[HaltingRule],
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Stop each rule at the earlier of a check that all rules share and its own deadline."""
        horizon, times = self.scale.horizon, paths.fraction  # here in the data's unit
        break_evens = {}
        for key, table in {id(rule.table.log_price): rule.table for rule in rules}.items():
            break_evens[key] = read(table, times / horizon, paths.probability)[1]
            break_evens[key][paths.last] = -np.inf  # a series that ends stops under any rule
        deadlines, which = np.unique([rule.deadline for rule in rules], return_inverse=True)
        dues = np.maximum(deadlines, first[:, None])
        at_dues = self._runner.probabilities(each, np.minimum(dues, ends[:, None]))
        for rule, column in zip(rules, which, strict=True):
            stops = np.flatnonzero(break_evens[id(rule.table.log_price)] <= rule.log_price)
            check = stops[np.searchsorted(stops, paths.offsets[:-1])]
            due = dues[:, column] <= times[check]
            yield (
                np.where(due, dues[:, column], times[check]),
                np.where(due[:, None], at_dues[:, column], paths.probability[check]),
                due | (check < paths.last),
            )


def _digest(series: SeriesSet) -> str:
    names = "offsets", "time", "variable", "value", "end"
    return model_file.checksum({name: getattr(series, name) for name in names}, {})
