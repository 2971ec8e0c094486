"""Tune, fit and sweep a method through its `fit`: lookahead, and the methods that users add."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from contime.early import methods
from contime.early.contract import EarlyModel, PrefixClassifier, Task, Tunable
from contime.errors import InputError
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

    best, *others = grid_points(method, params)
    model, lowest = fit(task, middle, best), np.inf
    for index, point in enumerate([best, *others] if others else []):
        candidate = fit(task, middle, point) if index else model
        made = candidate.decide(data.task.validation)
        yield data.validated(_run(data, candidate, {"knob": middle} | point, stage="tune"), made)
        loss = made.cost(data.task.validation_labels, task.horizon, params["delay_price"])
        if loss < lowest:
            best, model, lowest = point, candidate, loss

    for replicate in range(params["seeds"]):
        seeded = replace(task, seed=data.seed(replicate))
        model = fit(seeded, middle, best) if replicate else model
        run = _run(data, model, best, replicate)
        if isinstance(model, Tunable):
            yield from curves.over_earliness(data, run, model)
        else:
            for knob in knobs:
                own = model if knob == middle else fit(seeded, knob, best)
                both = own.decide(data.task.validation), own.decide(data.test)
                yield data.tested(_run(data, own, {"knob": knob} | best, replicate), own, both)
        if not isinstance(model, PrefixClassifier):
            continue
        # The simple rules on the method's own classifier show what its rule adds.
        for name, at in params["baselines"].items():
            run = data.run({}, replicate, method=name, variant=f"{params['method']}-classifier")
            rule = curves.Baseline(model, task.horizon, params["steps"] if name == "e-gru" else 0)
            yield from curves.over_thresholds(data, run, rule, at)


def grid_points(method: Any, params: dict[str, Any]) -> list[dict[str, Any]]:
    """List the keywords to try in a method's `fit`.

    The optimiser's settings that `fit` names are crossed with the config's grid, or else with the
    method's `GRID`. The config's settings fix a keyword at one value.
    """
    if not hasattr(method, "fit"):
        raise InputError(f"{method.__file__}: needs `RULE`, or `fit(task, earliness, progress)`")
    signature = inspect.signature(method.fit)
    axes = {k: values for k, values in params["optimiser"].items() if k in signature.parameters}
    axes |= getattr(method, "GRID", {}) if params["grid"] is None else params["grid"]
    axes |= {name: [value] for name, value in params["settings"].items()}
    try:
        signature.bind("task", "earliness", "progress", **axes)
    except TypeError as error:
        raise InputError(f"{method.__file__}: fit(task, earliness, progress): {error}") from None
    return [dict(zip(axes, point, strict=True)) for point in product(*axes.values())]


def _run(
    data: SeriesSplit, model: EarlyModel, params: dict[str, Any], replicate: int = 0, **fields: Any
) -> Run:
    """Make a model's record, with the learning curves that it offers as `curves`."""
    learning = {name: [*map(float, curve)] for name, curve in getattr(model, "curves", {}).items()}
    return data.run(params, replicate, curves=learning, **fields)
