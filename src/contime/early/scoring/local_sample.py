"""Recalibrating an early model, and setting its threshold, on labelled series from a new site."""

from dataclasses import replace

from contime.data.readers import Cohort
from contime.early.contract import Goal
from contime.early.predictor import EarlyPredictor
from contime.early.recalibrated import RecalibratedModel
from contime.early.scoring.held_out import HeldOut, LabelledSeries
from contime.early.scoring.operating_point import OperatingPoints
from contime.evaluation.flagging import Flagging
from contime.evaluation.tuning import LocalTuning, tune_on_sample


def tune_on_cohort(
    predictor: EarlyPredictor, cohort: Cohort, goal: Goal | None, flagging: Flagging | None
) -> tuple[EarlyPredictor, LocalTuning]:
    """Recalibrate a predictor and set its threshold. What is None stays as it was.

    Every stored operating point is measured again, so that a later `tune` without data rests on
    this sample too.
    """
    predictor.ranges.report(cohort.series)
    old, classes = predictor.operating, predictor.classes
    chosen, data = old.nearest(goal or old.goal), LabelledSeries.of(cohort, classes)
    model = predictor.model if chosen.setting is None else predictor.model.under(chosen.setting)
    held_out = HeldOut.of(data, model, predictor.horizon)
    event = predictor.event_among(data.labels)
    settings = [point.setting for point in old.points if point.setting]
    swept = held_out.sweep([settings]) if settings else [held_out.decide()]
    made = dict(zip((point.goal for point in old.points), swept, strict=True))

    before = held_out.predictions(made[chosen.goal], old.weights, event)
    local = tune_on_sample(before, classes, event, flagging or old.flagging, old.weights)
    points = []
    for point, decisions in zip(old.points, swept, strict=True):
        new = replace(decisions, probability=local.recalibration(decisions.probability))
        counts = local.risks.counts
        points.append(held_out.operating_point(point.goal, point.setting, new, counts, event))
    operating = OperatingPoints(tuple(points), chosen.goal, local.flagging, local.weights, old.card)
    operating = replace(operating, card=operating.card_with_goal().recalibrated(local))
    model = RecalibratedModel.of(model, local.recalibration)
    return replace(predictor, model=model, operating=operating, earlier_checksum=None), local
