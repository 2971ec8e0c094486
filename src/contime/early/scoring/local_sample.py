"""Recalibrating an early model, and setting its threshold, on labelled series from a new site."""

from dataclasses import replace

from contime.data.readers import Cohort
from contime.early.contract import Goal
from contime.early.predictor import EarlyPredictor
from contime.early.recalibrated import Recalibrated
from contime.early.scoring.held_out import HeldOut, LabelledSeries
from contime.early.scoring.ranges import report_ranges
from contime.evaluation.flagging import Flagging
from contime.evaluation.tuning import LocalTuning, tune_on_sample


def tune_on_cohort(
    predictor: EarlyPredictor, cohort: Cohort, goal: Goal | None, flagging: Flagging | None
) -> tuple[EarlyPredictor, LocalTuning]:
    """Recalibrate a predictor and set its threshold. What is None stays as it was.

    Every stored operating point is measured again, so that a later `tune` without data rests on
    this sample too.
    """
    report_ranges(predictor.profile, cohort.series)
    chosen, data = predictor.nearest(goal), LabelledSeries.of(cohort, predictor.classes)
    held_out = HeldOut.of(data, predictor.model, predictor.horizon)
    event, weights = predictor.event_among(data.labels), predictor.weights
    settings = [point.setting for point in predictor.points if point.setting]
    swept = held_out.sweep([settings]) if settings else [held_out.decide()]
    index = [point.goal for point in predictor.points].index(chosen.goal)

    before = held_out.predictions(swept[index], weights, event)
    flagging = flagging or predictor.flagging
    local = tune_on_sample(before, predictor.classes, event, flagging, weights)
    points, counts = [], local.risks.counts
    for old, made in zip(predictor.points, swept, strict=True):
        new = replace(made, probability=local.recalibration(made.probability))
        points.append(held_out.operating_point(old.goal, old.setting, new, counts, event))
    model = Recalibrated(predictor.model, local.recalibration)
    card = predictor.card.recalibrated(local)
    predictor = replace(predictor, model=model, card=card, points=tuple(points))
    return predictor.at(points[index], flagging, local.weights), local
