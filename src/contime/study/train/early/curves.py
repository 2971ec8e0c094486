"""Trace a curve of score against halt time from one fit, by changing only when it stops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decisions, Goal, PrefixClassifier, Setting
from contime.study.train.context import Product, Run
from contime.study.train.early import gaps
from contime.study.train.early.split import SeriesSplit

# The papers' rules take their knob as this setting. Any other method is asked for an earliness.
PUBLISHED = {"e-gru": "threshold", "preset": "deadline"}


def over_earliness(data: SeriesSplit, run: Run, model: Any) -> Iterator[Product]:
    """Let a `Tunable` model choose its own setting for each wanted earliness."""
    knobs = data.params["points"]
    settings = model.settings([Goal(knob) for knob in knobs])
    return _trace(data, run, model, dict(zip(knobs, settings, strict=True)))


def over_thresholds(
    data: SeriesSplit, run: Run, model: Any, knobs: Sequence[float]
) -> Iterator[Product]:
    """Give a model that waits for the end these thresholds or preset times, and fill their gaps."""
    settings, halts = dict[float, Setting](), dict[float, float]()
    fillers = gaps.fillers(halts, gaps.between_thresholds, data.params["gap_fillers"])
    while knobs:
        new = {knob: model.setting | {PUBLISHED[run.method]: knob} for knob in knobs}
        made = model.sweep(data.task.validation, [*new.values()])
        halts.update(zip(knobs, map(data.mean_halt, made), strict=True))
        settings, knobs = settings | new, [*islice(fillers, 1)]
    return _trace(data, run, model, settings, model.decide(data.test).probability)


def _trace(
    data: SeriesSplit, run: Run, model: Any, settings: dict[float, Setting], final: Any = None
) -> Iterator[Product]:
    swept = [model.sweep(each, [*settings.values()]) for each in (data.task.validation, data.test)]
    for (knob, setting), *made in zip(settings.items(), *swept, strict=True):
        metrics = run.metrics | {f"setting_{name}": value for name, value in setting.items()}
        point = replace(run, params={"knob": knob} | run.params, metrics=metrics)
        yield data.tested(point, model.under(setting), made, final)


@dataclass(frozen=True)
class Baseline:
    """E-GRU's or Preset's rule on any classifier, between a series' first value and its end."""

    classifier: PrefixClassifier
    horizon: float
    steps: int  # at which the top probability is compared with the threshold; 0 for Preset
    setting: Setting = field(default_factory=lambda: {"threshold": 2.0, "deadline": 1.0})

    def under(self, setting: Setting) -> Self:
        return replace(self, setting=setting)

    def decide(self, series: SeriesSet) -> Decisions:
        return next(self.sweep(series, [self.setting]))

    def sweep(self, series: SeriesSet, settings: Sequence[Setting]) -> Iterator[Decisions]:
        deadlines = [each["deadline"] for each in settings]
        fractions = np.union1d(np.arange(1, self.steps + 1) / self.steps, deadlines)
        # Rounded, or 7/23 of 23 hours could fall just short of an observation at hour 7.
        times = np.maximum((fractions * self.horizon).round(12), series.first[:, None])
        times = np.minimum(times, np.minimum(series.end, self.horizon)[:, None])
        probability = self.classifier.prefix_probability(series, times)
        highest = np.maximum.accumulate(probability.max(axis=-1), axis=1)
        for each in settings:
            waits = (highest < each["threshold"]) & (fractions < each["deadline"])
            chosen = np.arange(len(series)), waits.sum(axis=1)
            yield Decisions(times[chosen], probability[chosen], times[chosen] < series.end)
