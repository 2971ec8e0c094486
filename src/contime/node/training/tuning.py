"""Train any method at every point of a grid, and keep the one that validates best."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from contime.errors import InputError
from contime.node import methods
from contime.node.contract import (
    DivergedError,
    Examples,
    Fitted,
    GridPoint,
    Problem,
    Progress,
    Shape,
)
from contime.node.features import FEATURE_SETTINGS, features_for
from contime.node.inputs import kind_of
from contime.node.model import Model
from contime.node.settings import build
from contime.node.training.devices import device_for, seeded
from contime.node.training.selection import validation_scores


def fit(
    method: str,
    train: Examples,
    validation: Examples,
    *,
    n_classes: int,
    settings: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
) -> Fitted:
    """Train `method` at each point of `grid` and keep the model that validates best.

    `settings` override the method's defaults. With no `grid`, the method's own is used, less the
    settings given; `{}` trains one model. A point that diverges is recorded and passed over.
    """
    module, kind = methods.get(method), kind_of(train.inputs)
    where = device_for(module, device)
    if kind not in module.INPUTS:
        raise InputError(f"{method} takes {' or '.join(sorted(module.INPUTS))}, not {kind}")
    n_classes = int(n_classes)  # a NumPy integer would not go into a model file
    train, validation = _checked(train, n_classes), _checked(validation, n_classes)
    if len(np.unique(train.labels)) < 2:
        raise InputError("the training rows have only one class")
    given = dict(settings or {})
    if grid is None:
        own = getattr(module, "GRIDS", {}).get(kind, module.GRID)
        grid = {name: values for name, values in own.items() if name not in given}
    base = getattr(module, "DEFAULTS", {}).get(kind, {}) | given
    points = _points(grid)
    candidates = [build(module.Settings, base | point, method).pinned() for point in points]

    def report(index: int, done: float, message: str) -> None:
        if progress:
            progress((index + done) / len(points), f"{method}: {message}")

    grid_points: list[GridPoint] = []
    best, prepared = None, None
    for index, (point, chosen) in enumerate(zip(points, candidates, strict=True)):
        tell = partial(report, index)
        feature_class = features_for(module, kind, chosen)
        key = [feature_class, *(getattr(chosen, name, None) for name in FEATURE_SETTINGS)]
        if key != prepared:
            tell(0.0, "reading the inputs")
            features, x = feature_class.fit(train.inputs, chosen, where, train.patients)
            held_out = replace(validation, inputs=features.transform(validation.inputs, where))
            prepared = key
        shape = Shape(features.shape, n_classes)
        column_scale = getattr(features, "column_scale", None)
        problem = Problem(
            replace(train, inputs=x), held_out, shape, seed, where, tell, column_scale
        )
        started = time.process_time()
        try:
            with seeded(where, seed):
                trained = module.train(problem, chosen)
            now = validation_scores(
                held_out.labels, trained.predictor.probability(held_out.inputs), chosen
            )
        except DivergedError as error:
            grid_points.append(
                GridPoint(point, math.nan, {}, time.process_time() - started, {}, str(error))
            )
            continue
        seconds = time.process_time() - started
        grid_points.append(GridPoint(point, now[0], trained.curves, seconds, trained.facts))
        if best is None or now > best[0]:
            model = Model(method, kind, n_classes, chosen, features, trained.predictor, where)
            best = now, model, index
    if best is None:
        raise DivergedError(f"{method}: {grid_points[0].failure}")
    report(len(points), 0.0, "done")
    return Fitted(best[1], tuple(grid_points), best[2])


def _points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    try:
        return list(ParameterGrid(dict(grid)))
    except (TypeError, ValueError) as error:
        raise InputError(f"grid: {error}") from None


def _checked(examples: Examples, n_classes: int) -> Examples:
    labels = np.asarray(examples.labels)
    if labels.shape != (len(examples.inputs),) or len(labels) == 0:
        raise InputError(f"there are {len(examples.inputs)} inputs and {labels.size} labels")
    if not np.isin(labels, np.arange(n_classes)).all():
        raise InputError(f"labels must be whole numbers from 0 to {n_classes - 1}")
    return replace(examples, labels=labels.astype(np.int64))
