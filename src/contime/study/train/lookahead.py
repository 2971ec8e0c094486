"""The `lookahead` jobs: one fit for the whole curve, and variants that tell its parts apart.

`lookahead-classifier` is its classifier without its rule; `gru-d` is its rule on the shared GRU-D;
`same-grid` sees and decides only at its rivals' steps.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from contime.data.series import SeriesSet
from contime.early.contract import Decisions, Goal, Setting
from contime.early.lookahead.classifier.prefixes import cut_folds
from contime.early.lookahead.frontier import Frontier
from contime.early.lookahead.paths import Paths
from contime.early.lookahead.rule import preset
from contime.study.train.context import Context, Product, Run
from contime.study.train.series import SeriesSplit

GRID = np.linspace(0, 1, 241)  # at which the GRU-D is asked; finer than any of its time bins


def sweep(context: Context) -> Iterator[Product]:
    from contime.early.lookahead.training import train  # LightGBM takes a second to import

    data, params = SeriesSplit(context), context.params
    # The tool's lookahead trains on the validation series too, which its rivals here do not.
    task, test, none = data.task, data.test, np.zeros(0, int)
    task = replace(task, validation=task.validation.take(none), validation_labels=none)
    if steps := params.get("steps"):
        task = replace(task, train=on_grid(task.train, task.horizon, steps))
        test = on_grid(test, task.horizon, steps)
    model = train(task, lambda what, done: None)
    assert model.frontier is not None
    knobs, times = params["points"], params["preset_times"]
    runs = [data.run({"knob": knob}) for knob in knobs]
    runs += [data.run({"knob": t}, method="preset", variant="lookahead-classifier") for t in times]
    settings = [*model.settings([*map(Goal, knobs)]), *map(preset, times)]
    for run, setting, decided in zip(runs, settings, model.sweep(test, settings), strict=True):
        if steps:  # it may also stop between observations, where its rivals cannot
            halt = np.minimum(_step_ends(decided.halt_time, task.horizon, steps), test.end)
            decided = replace(decided, halt_time=halt)
        yield _product(data, run, model.frontier, setting, decided)


def on_grid(series: SeriesSet, horizon: float, steps: int) -> SeriesSet:
    """Each observation arrives at the end of its step, as it does for the GRU-D."""
    time = np.minimum(_step_ends(series.time, horizon, steps), series.end[series.owner])
    parts = series.owner, time, series.variable, series.value
    return SeriesSet.build(series.ids, *parts, series.variables, series.end, series.static)


def _step_ends(time: np.ndarray, horizon: float, steps: int) -> np.ndarray:
    return np.ceil((time / horizon * steps).round(9)).clip(1) / steps * horizon


def sweep_on_gru(context: Context) -> Iterator[Product]:
    from contime.study.train.early import tuned

    data, model = SeriesSplit(context), tuned(context).model
    labels, horizon = data.task.validation_labels, data.task.horizon

    def paths(series: SeriesSet) -> Paths:
        probability = model.prefix_probability(series, GRID * horizon)
        return Paths.on_grid(GRID, probability, np.minimum(series.end / horizon, 1))

    fold = cut_folds(labels, np.arange(len(labels)))
    frontier, test = Frontier(paths(data.task.validation), labels, fold), paths(data.test)
    for knob in context.params["points"]:
        setting = frontier.setting(Goal(knob))
        decisions = _in_unit(frontier.replay(setting, test), horizon)
        yield _product(data, data.run({"knob": knob}), frontier, setting, decisions)


def _product(
    data: SeriesSplit, run: Run, frontier: Frontier, setting: Setting, test: Decisions
) -> Product:
    """Its validation rows are the held-out ones on which the rule was chosen."""
    held_out = _in_unit(frontier.replay(setting), data.task.horizon)
    rows = {
        "validation": data.rows(run, pd.DataFrame({"label": frontier.labels}), held_out),
        "predictions": data.rows(run, data.test_units, test),
    }
    return Product(replace(run, metrics={"adapts": float(setting["price"] > 0)}), rows)


def _in_unit(decisions: Decisions, horizon: float) -> Decisions:
    return replace(decisions, halt_time=decisions.halt_time * horizon)
