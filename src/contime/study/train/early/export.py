"""Write the models of a sweep as model files that `contime early predict` opens."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from contime.data.readers import Reading, Schema, Timeline
from contime.early.contract import Goal
from contime.early.policy.halting import deterministic
from contime.early.policy.model import Network
from contime.early.predictor import EarlyPredictor
from contime.early.scoring.held_out import HeldOut, LabelledSeries
from contime.early.training import new_card
from contime.errors import InputError
from contime.evaluation.flagging import Flagging
from contime.evaluation.shift import Profile
from contime.study.train.context import Context, Run
from contime.study.train.early.curves import Baseline
from contime.study.train.early.split import SeriesSplit


def export(entry: str, context: Context, model: dict[str, Any], out: Path) -> None:
    """Run a sweep again in memory, and write a file in `out` for each of `model`'s points.

    Sweeps store no models, since there are thousands. Networks come from the cache of trained
    members, and other methods are fitted again with their seed.
    """
    # With another `beside`, the cache does not take this for a forced rerun of the job.
    context = replace(context, beside="export")
    data = SeriesSplit(context)
    for product in resolve_name(entry)(context):
        run = product.run
        if "predictions" not in product.rows or not model.items() <= vars(run).items():
            continue
        if isinstance(product.model, Baseline):
            owner = context.params["method"]
            raise InputError(f"{run.variant} is a part of {owner}'s model: export {owner}/main")
        seed = f"-seed-{run.replicate}" if run.replicate else ""
        _predictor(product.model, run, data).save(out / f"knob-{run.params['knob']:g}{seed}.model")


def _predictor(model: Any, run: Run, data: SeriesSplit) -> EarlyPredictor:
    """Wrap a model so that it takes the likeliest class, as it does in the study."""
    task, dataset = data.task, data.dataset
    timeline = Timeline(timestamps=False, origin="zero", horizon=dataset.horizon)
    schema = Schema(Reading(), timeline, dataset.series.variables, classes=dataset.classes)
    if "schema" in dataset.facts:  # new files are read as the user's own were
        schema = Schema.from_json(dataset.facts["schema"])
    if isinstance(model, Network):  # the study samples a policy's actions; the commands do not
        model = deterministic(model, task)
    groups = pd.factorize(data.validation_units["group"])[0]
    validation = LabelledSeries(
        task.validation, task.validation_labels, groups, np.full(len(groups), np.inf)
    )
    held_out = HeldOut.of(validation, model, task.horizon)
    made = held_out.decide()
    goal, event = Goal(data.mean_halt(made)), 1 if task.classes == 2 else None
    counts = np.bincount(task.train_labels, minlength=task.classes).tolist()
    point = held_out.operating_point(goal, None, made, counts, event)
    typed = {str(name): name for name in schema.classes}
    card = new_card(run.method, task.encoder, schema, [typed[c] for c in dataset.classes])
    note = f"Trained by the study on split {run.split} of {run.dataset}, as {run.variant}."
    card = replace(card, notes=[note])
    predictor = EarlyPredictor(model, schema, card, Profile.of(task.train), (point,))
    return predictor.at(point, Flagging(balanced=False))
