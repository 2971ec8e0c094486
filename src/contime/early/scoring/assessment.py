"""Scoring an early model on labelled series, beside preset halting, or recalibrating it on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from contime.data.readers import Cohort, Schema, Timeline, collected_notes, notify
from contime.early.contract import Decisions, Goal
from contime.early.predictor import EarlyPredictor
from contime.early.recalibrated import Recalibrated
from contime.early.scoring.held_out import HeldOut, LabelledSeries
from contime.early.scoring.ranges import report_ranges
from contime.errors import InputError, listed
from contime.evaluation import quality
from contime.evaluation.assessment import Assessment
from contime.evaluation.flagging import Flagging, threshold_of
from contime.evaluation.intervals import Score
from contime.evaluation.quality import Evaluation, Predictions
from contime.evaluation.tuning import LocalTuning, tune_on_sample

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVE = [Goal(earliness=e) for e in (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)]
PRESET_POINTS = 21

Curve = tuple[tuple[float, float], ...]  # (mean halt time, AUROC)


@dataclass(frozen=True, kw_only=True)
class EarlyAssessment(Assessment):
    """An early model's scores and those of its references. Halts are fractions of the horizon."""

    horizon: str
    unit: str  # of lead times
    lengths_differ: bool  # by class
    matched: bool  # that bears on the answers, so series were ranked at the times that they share
    preset: Evaluation | None  # its classifier, stopped at one time for all, as early on average
    waiting: Evaluation | None  # its classifier at each series' end, or the horizon if sooner
    curve: Curve  # the method's other operating points, where one fit gives them
    preset_curve: Curve

    @property
    def quality(self) -> Evaluation:
        """The method's own scores, which `preset` and `waiting` are compared with."""
        return self

    @property
    def compared(self) -> dict[str, Evaluation]:
        rivals = {"preset halting": self.preset, "waiting to the end": self.waiting}
        return super().compared | {name: r for name, r in rivals.items() if r is not None}

    def remarks(self) -> list[str]:
        matched = (
            "Lengths differ by class, so AUROC and AUPRC compare each two series at the last "
            "time when both were still being observed."
        )
        waiting = (
            "So that length gives nothing away, waiting to the end labels each series no later "
            "than one drawn from another class ends."
        )
        evened = self.lengths_differ and self.waiting is not None
        lead = [f"Lead times are in {self.unit}."] * (self.lead_time is not None)
        return [*super().remarks(), *lead, *[matched] * self.matched, *[waiting] * evened]

    def plot(self) -> "Figure":
        """Draw AUROC against the mean halt, beside preset halting."""
        from contime.evaluation.plots import tradeoff

        return tradeoff(self, self.curve, self.preset_curve, self.horizon)

    def headline(self) -> str:
        return f"{self.method} on {sum(self.counts):,} series, with a horizon of {self.horizon}."

    def figures(self) -> list[tuple["Figure", str]]:
        caption = "The trade-off: up and left is better. Preset halting has the same classifier."
        return [] if self.auroc is None else [(self.plot(), caption)]


def evaluate_cohort(
    predictor: EarlyPredictor,
    read: Callable[[Schema], Cohort],
    against: EarlyPredictor | None = None,
) -> EarlyAssessment:
    """Score a model on the labelled cohort that `read` gives for its schema, as `evaluate` does."""
    with collected_notes() as notes:
        cohort = read(predictor.schema)
        report_ranges(predictor.profile, cohort.series)
        found = evaluate(predictor, LabelledSeries.of(cohort, predictor.classes), cohort.by)
        rival = (against, read(against.schema)) if against else None
        paired = _differences((predictor, cohort), rival) if rival else None
    shifts = predictor.profile.shifts(cohort.series)
    return replace(found, notes=tuple(dict.fromkeys(notes)), shifts=shifts, against=paired)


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


def evaluate(
    predictor: EarlyPredictor, data: LabelledSeries, by: np.ndarray | None = None
) -> EarlyAssessment:
    """Score a model on series that it has not seen."""
    held_out = HeldOut.of(data, predictor.model, predictor.horizon)
    settings = [p.setting for p in predictor.points if p.setting and p.goal in CURVE]
    others = held_out.sweep([settings]) if settings else []
    return assess(predictor, held_out, held_out.decide(), others, by)


def assess(
    predictor: EarlyPredictor,
    held_out: HeldOut,
    made: Decisions,
    others: Sequence[Decisions],
    by: np.ndarray | None = None,
) -> EarlyAssessment:
    """Score the decisions that were `made`. `others` are those at other operating points."""
    timeline, weights = predictor.schema.timeline, predictor.weights
    event = predictor.event_among(held_out.labels)

    def scored(found: Predictions, by: np.ndarray | None = None) -> Evaluation:
        found, threshold = _in_hours(found, timeline), threshold_of(weights, event)
        return quality.assess(found, predictor.classes, event, by, threshold)

    def curve(points: Sequence[Decisions]) -> Curve:
        halts = [float(point.halt_time.mean() / held_out.horizon) for point in points]
        areas = [quality.auroc(held_out.predictions(point, weights, event)) for point in points]
        return tuple(sorted(zip(halts, areas, strict=True)))

    own = held_out.predictions(made, weights, event)
    preset, waiting, presets = None, None, []
    if held_out.has_prefixes:
        as_early = held_out.preset_time(made.halt_time.mean() / held_out.horizon)
        presets = held_out.presets([as_early, *np.linspace(0, held_out.horizon, PRESET_POINTS)])
        preset = scored(held_out.predictions(presets[0], weights, event))
        waiting = scored(held_out.waiting(weights, event))
    return EarlyAssessment(
        **vars(scored(own, by)),
        method=predictor.method,
        label_name=predictor.schema.reading.label or predictor.schema.reading.event_time,
        horizon=timeline.duration(timeline.horizon),
        unit="hours" if timeline.timestamps or timeline.durations else "the unit of your times",
        matched=own.by_time is not None,
        lengths_differ=held_out.lengths_differ,
        preset=preset,
        waiting=waiting,
        curve=curve([made, *others]) if others else (),
        preset_curve=curve(presets),
    )


def _differences(*both: tuple[EarlyPredictor, Cohort]) -> dict[str, Score]:
    """Subtract the second model's scores from the first's, on the series that both could read."""
    (first, cohort), (second, other) = both
    if list(map(str, first.classes)) != list(map(str, second.classes)):
        raise InputError(
            f"--against: that model's classes ({listed(second.classes)}) are not this one's "
            f"({listed(first.classes)})"
        )
    _, *rows = np.intersect1d(cohort.series.ids, other.series.ids, return_indices=True)
    data = [
        LabelledSeries.of(read, first.classes).take(own)
        for read, own in zip((cohort, other), rows, strict=True)
    ]
    if not len(rows[0]) or (data[0].labels != data[1].labels).any():
        raise InputError("--against: the two models read different series or labels in this data")
    if len(rows[0]) < len(cohort.series):
        notify(f"the differences are on the {len(rows[0]):,} series that both models could use")
    event, found = first.event_among(data[0].labels), []
    for predictor, series in zip((first, second), data, strict=True):
        held_out = HeldOut.of(series, predictor.model, predictor.horizon)
        made = held_out.decide()
        own = held_out.predictions(made, predictor.weights, event)
        own = replace(own, halt_time=made.halt_time / first.horizon)
        found.append(_in_hours(own, predictor.schema.timeline))
    return quality.differences(found[0], found[1], event, threshold_of(first.weights, event))


def _in_hours(found: Predictions, timeline: Timeline) -> Predictions:
    """Convert lead times to hours for timestamps, which a model counts in seconds."""
    assert found.lead_time is not None
    return replace(found, lead_time=found.lead_time / (3600 if timeline.timestamps else 1))
