"""Read the training files, fit the chosen method and set its operating point."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from contime.data.readers import Horizon, Reading, read_training
from contime.early import encoders, methods
from contime.early.contract import Goal, Progress
from contime.early.predictor import EarlyPredictor
from contime.early.scoring.assessment import EarlyAssessment
from contime.early.scoring.held_out import LabelledSeries
from contime.early.training import Trainer
from contime.errors import InputError
from contime.evaluation import folds
from contime.evaluation.flagging import Flagging

EARLINESS = 0.25


@dataclass(frozen=True)
class FinishedFit:
    """A fitted predictor, with its held-out scores if any were asked for."""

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
    encoder: str | None = None,
) -> FinishedFit:
    """Fit a model to a user's data. `EarlyClassifier` says what the arguments mean."""
    methods.get(method)
    if encoder is not None:
        encoders.module_name(encoder)  # refuses an unknown one before any file is read
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"the seed is a whole number from 0 up, not {seed}")
    share = folds.scoring_share(holdout, refit)
    schema, cohort = read_training(
        observations, labels, static=static, reading=reading, horizon=horizon, origin=origin
    )
    assert cohort.labels is not None
    classes = np.unique(cohort.labels)
    flagging.check(len(classes))
    data = LabelledSeries.of(cohort, classes.tolist())
    files = (str(given) for given in (labels, observations) if isinstance(given, str | Path))
    folds.require_examples(next(files, "y"), classes.tolist(), data.labels, data.groups)

    names = tuple(classes.tolist())
    trainer = Trainer(method, schema, names, goal, flagging, int(seed), device, progress, encoder)
    if share == 0:
        predictor, assessment = trainer.unscored(data), None
    elif share:
        predictor, assessment = trainer.held_out(data, share, refit)
    else:
        predictor, assessment = trainer.cross_validated(data)
    timeline = schema.timeline
    fitted_with = {
        "horizon": f"{timeline.horizon}s" if timeline.timestamps else timeline.horizon,
        "origin": "auto" if timeline.origin == "start" else timeline.origin,
        "holdout": None if holdout is None else float(holdout),
        "refit": bool(refit),
        "random_state": int(seed),
    }
    return FinishedFit(replace(predictor, fitted_with=fitted_with), assessment, classes)
