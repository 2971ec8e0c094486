"""From a user's files and wishes to a predictor. It needs no scikit-learn."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from contime.data.readers import Horizon, Reading, read_training
from contime.early import methods
from contime.early.contract import Goal, Progress
from contime.early.predictor import EarlyPredictor
from contime.early.scoring.assessment import EarlyAssessment, labelled
from contime.early.training import Recipe
from contime.errors import InputError
from contime.evaluation import folds
from contime.evaluation.flagging import Flagging

EARLINESS = 0.25


@dataclass(frozen=True)
class FinishedFit:
    predictor: EarlyPredictor
    assessment: EarlyAssessment | None
    classes: np.ndarray  # in the labels' own type


def fit(
    observations: Any,
    labels: Any,
    static: Any,
    reading: Reading,
    *,
    method: str,
    goal: Goal,
    flagging: Flagging,
    horizon: Horizon,
    origin: str,
    holdout: float | None,
    refit: bool,
    seed: int,
    device: str,
    progress: Progress,
) -> FinishedFit:
    """`EarlyClassifier` says what the arguments mean."""
    methods.get(method)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"the seed is a whole number from 0 up, not {seed}")
    share = folds.scoring_share(holdout, refit)
    schema, cohort = read_training(
        observations, labels, static=static, reading=reading, horizon=horizon, origin=origin
    )
    assert cohort.labels is not None
    classes = np.unique(cohort.labels)
    flagging.check(len(classes))
    data = labelled(cohort, classes.tolist())
    files = (str(given) for given in (labels, observations) if isinstance(given, str | Path))
    folds.require_examples(next(files, "y"), classes.tolist(), data.labels, data.groups)

    names = tuple(classes.tolist())
    recipe = Recipe(method, schema, names, goal, flagging, int(seed), device, progress)
    if share == 0:
        predictor, assessment = recipe.unscored(data), None
    elif share:
        predictor, assessment = recipe.held_out(data, share, refit)
    else:
        predictor, assessment = recipe.cross_validated(data)
    timeline = schema.timeline
    fitted_with = {
        "horizon": f"{timeline.horizon}s" if timeline.timestamps else timeline.horizon,
        "origin": "auto" if reading.start else timeline.origin,
        "holdout": None if holdout is None else float(holdout),
        "refit": bool(refit),
        "random_state": int(seed),
    }
    return FinishedFit(replace(predictor, fitted_with=fitted_with), assessment, classes)
