"""Trace the curve of one fitted model, from one pass over the validation and the test series."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decisions, Goal, PrefixClassifier
from contime.study.train.context import Product, Run
from contime.study.train.early import gaps
from contime.study.train.early.split import SeriesSplit

AtKnob = Callable[[float], Decisions]  # the decisions on some series, at any value of the knob


def at_knob(run: Run, knob: float, **metrics: float) -> Run:
    """Return the record of one point of a curve."""
    return replace(run, params={"knob": knob} | run.params, metrics=run.metrics | metrics)


def over_earliness(
    data: SeriesSplit, run: Run, model: Any, knobs: Sequence[float]
) -> Iterator[Product]:
    """Let a `Tunable` model choose its own setting for each wanted earliness."""
    settings = model.settings([Goal(knob) for knob in knobs])
    swept = model.sweep(data.task.validation, settings), model.sweep(data.test, settings)
    for knob, setting, validation, test in zip(knobs, settings, *swept, strict=True):
        point = at_knob(run, knob, **{f"setting_{name}": value for name, value in setting.items()})
        tuned = model.under(setting)
        yield data.tested(point, tuned.decide, validation, test, tuned)


def over_thresholds(
    data: SeriesSplit,
    run: Run,
    rule: Callable[[SeriesSet], AtKnob],
    knobs: Sequence[float],
    model: Callable[[float], Any] = lambda knob: None,
) -> Iterator[Product]:
    """Apply a rule at given thresholds or preset times, and then at some that fill its gaps."""

    def decide(knob: float, series: SeriesSet) -> Decisions:
        return rule(series)(knob)

    validation, test, halts = rule(data.task.validation), rule(data.test), dict[float, float]()
    final = test(np.inf).probability
    for knob in chain(
        knobs, gaps.fillers(halts, gaps.between_thresholds, data.params["gap_fillers"])
    ):
        made = validation(knob), test(knob)
        halts[knob] = data.mean_halt(made[0])
        yield data.tested(at_knob(run, knob), partial(decide, knob), *made, model(knob), final)


def preset_on(classifier: PrefixClassifier, horizon: float, series: SeriesSet) -> AtKnob:
    """Stop any classifier at one time, given as a fraction of the timeline."""

    def decide(fraction: float) -> Decisions:
        times = _possible_halts(series, np.array([fraction]), horizon)
        probability = classifier.prefix_probability(series, times)[:, 0]
        return Decisions(times[:, 0], probability, times[:, 0] < series.end)

    return decide


def e_gru_on(classifier: PrefixClassifier, horizon: float, steps: int, series: SeriesSet) -> AtKnob:
    """Stop any classifier at the first step at which its top probability reaches a threshold."""
    times = _possible_halts(series, np.arange(1, steps + 1) / steps, horizon)
    probability = classifier.prefix_probability(series, times)
    highest = np.maximum.accumulate(probability.max(axis=-1), axis=1)

    def decide(threshold: float) -> Decisions:
        chosen = np.arange(len(series)), (highest[:, :-1] < threshold).sum(axis=1)
        return Decisions(times[chosen], probability[chosen], times[chosen] < series.end)

    return decide


def _possible_halts(series: SeriesSet, fractions: np.ndarray, horizon: float) -> np.ndarray:
    """[series, fractions] those times, kept between each series' first value and its end."""
    # Rounded, or 7/23 of 23 hours could fall just short of an observation at hour 7.
    times = np.maximum((fractions * horizon).round(12), series.first[:, None])
    return np.minimum(times, np.minimum(series.end, horizon)[:, None])
