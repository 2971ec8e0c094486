"""Train any method at every point of a grid, and keep the one that validates best."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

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
    stage,
)
from contime.node.features import features_for
from contime.node.inputs import kind_of
from contime.node.model import Model, device_for, seeded
from contime.node.settings import build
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
    progress: Progress = lambda done, step: None,
) -> Fitted:
    """Train `method` at each point of `grid` and keep the model that validates best.

    `settings` override the method's defaults. With no `grid`, the method's own is used, less the
    settings given; `{}` trains one model. A point that diverges is recorded and passed over.
    """
    module, kind = methods.get(method), kind_of(train.inputs)
    where = device_for(module, device)
    if kind not in module.INPUTS:
        raise InputError(f"{method} takes {' or '.join(sorted(module.INPUTS))}, not {kind}")
    given = dict(settings or {})
    if grid is None:
        own = getattr(module, "GRIDS", {}).get(kind, module.GRID)
        grid = {name: values for name, values in own.items() if name not in given}
    base = getattr(module, "DEFAULTS", {}).get(kind, {}) | given
    try:
        points = list(ParameterGrid(dict(grid)))
    except (TypeError, ValueError) as error:
        raise InputError(f"grid: {error}") from None
    candidates = [build(module.Settings, base | point, method).pinned() for point in points]

    grid_points: list[GridPoint] = []
    best = None
    for index, (point, chosen) in enumerate(zip(points, candidates, strict=True)):
        tell = stage(progress, index, len(points), f"{method}: ")
        tell(0.0, "reading the inputs")
        features, x = features_for(module, kind, chosen).fit(train, chosen, where)
        held_out = replace(validation, inputs=features.transform(validation.inputs, where))
        shape, scale = Shape(features.shape, n_classes), getattr(features, "column_scale", None)
        problem = Problem(replace(train, inputs=x), held_out, shape, seed, where, tell, scale)
        started = time.process_time()
        try:
            with seeded(where, seed):
                trained = module.train(problem, chosen)
            probability = trained.predictor.probability(held_out.inputs)
        except DivergedError as error:
            seconds = time.process_time() - started
            grid_points.append(GridPoint(point, math.nan, {}, seconds, {}, str(error)))
            continue
        seconds = time.process_time() - started
        now = validation_scores(held_out.labels, probability, chosen)
        grid_points.append(GridPoint(point, now[0], trained.curves, seconds, trained.facts))
        if best is None or now > best[0]:
            model = Model(method, kind, n_classes, chosen, features, trained.predictor, where)
            best = now, model, index
    if best is None:
        raise DivergedError(f"{method}: {grid_points[0].failure}")
    progress(1.0, f"{method}: done")
    return Fitted(best[1], tuple(grid_points), best[2])
