"""Tune, fit and sweep a method through its `fit`: lookahead, and the methods that users add."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from contime.early import methods
from contime.early.contract import EarlyModel, PrefixClassifier, Task, Tunable
from contime.early.tuning import candidates, cost
from contime.study.train.context import Context, Product, Run
from contime.study.train.early import curves
from contime.study.train.early.split import SeriesSplit


def sweep(context: Context) -> Iterator[Product]:
    """Choose the best point of the grid at the middle earliness, and trace each seed's curve."""
    data, params = SeriesSplit(context), context.params
    method, knobs = methods.get(params["method"]), params["points"]
    middle, task = sorted(knobs)[len(knobs) // 2], data.task
    if getattr(method, "CROSS_VALIDATES", False):  # or it would train on more series than others
        none = np.zeros(0, int)
        task = replace(task, validation=task.validation.take(none), validation_labels=none)

    def fit(task: Task, earliness: float, point: dict[str, Any]) -> EarlyModel:
        return method.fit(task, earliness, lambda stage, fraction: None, **point)

    best, *others = candidates(method, params["optimiser"], params["grid"], params["settings"])
    model, lowest = fit(task, middle, best), np.inf
    for index, point in enumerate([best, *others] if others else []):
        candidate = fit(task, middle, point) if index else model
        made = candidate.decide(data.task.validation)
        yield data.validated(_run(data, candidate, {"knob": middle} | point, stage="tune"), made)
        loss = cost(made, data.task.validation_labels, task.horizon, params["delay_price"])
        if loss < lowest:
            best, model, lowest = point, candidate, loss

    for replicate in range(params["seeds"]):
        seeded = replace(task, seed=data.seed(replicate))
        model = fit(seeded, middle, best) if replicate else model
        run = _run(data, model, best, replicate)
        if isinstance(model, Tunable):
            yield from curves.over_earliness(data, run, model, knobs)
        else:
            for knob in knobs:
                own = model if knob == middle else fit(seeded, knob, best)
                made_by = own.decide(data.task.validation), own.decide(data.test)
                record = _run(data, own, {"knob": knob} | best, replicate)
                yield data.tested(record, own.decide, *made_by, own)
        if isinstance(model, PrefixClassifier):
            yield from _baselines(data, model, replicate)


def _run(
    data: SeriesSplit, model: EarlyModel, params: dict[str, Any], replicate: int = 0, **fields: Any
) -> Run:
    """Make a model's record, with the learning curves that it offers as `curves`."""
    learning = {name: [*map(float, curve)] for name, curve in getattr(model, "curves", {}).items()}
    return data.run(params, replicate, curves=learning, **fields)


def _baselines(data: SeriesSplit, model: PrefixClassifier, replicate: int) -> Iterator[Product]:
    """Stop the method's own classifier by the simple rules, which shows what its rule adds."""
    params, horizon = data.params, data.task.horizon
    rules = {
        "preset": partial(curves.preset_on, model, horizon),
        "e-gru": partial(curves.e_gru_on, model, horizon, params["steps"]),
    }
    for name, knobs in params["baselines"].items():
        run = data.run({}, replicate, method=name, variant=f"{params['method']}-classifier")
        yield from curves.over_thresholds(data, run, rules[name], knobs)
