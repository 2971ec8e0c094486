"""How good and how early a fitted method is on unseen series, beside preset halting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from contime.data.readers import Cohort, listed
from contime.early.contract import Decisions, Goal
from contime.early.predictor import EarlyPredictor
from contime.early.scoring.cross_validation import CrossValidation, Labelled
from contime.errors import InputError
from contime.evaluation import quality
from contime.evaluation.assessment import Assessment
from contime.evaluation.flagging import event_of
from contime.evaluation.quality import Answers, Evaluation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVE = [Goal(earliness=e) for e in (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)]
PRESET_POINTS = 21

Curve = tuple[tuple[float, float], ...]  # (mean halt time, AUROC)


@dataclass(frozen=True, kw_only=True)
class EarlyAssessment(Assessment):
    """Halt times are fractions of the horizon."""

    horizon: str
    unit: str  # of lead times
    matched: bool  # lengths differ by class, so series were ranked at the times that they share
    preset: Evaluation | None  # its classifier, stopped at one time for all, as early on average
    waiting: Evaluation | None  # its classifier on all data up to the horizon
    curve: Curve  # the method's other operating points, where one fit gives them
    preset_curve: Curve

    @property
    def compared(self) -> dict[str, Evaluation]:
        rivals = {"preset halting": self.preset, "waiting to the end": self.waiting}
        return super().compared | {name: r for name, r in rivals.items() if r is not None}

    def remarks(self) -> list[str]:
        matched = (
            "Lengths differ by class, so AUROC and AUPRC compare each two series at the last "
            "time when both were still being observed."
        )
        lead = [f"Lead times are in {self.unit}."] * (self.lead_time is not None)
        return [*super().remarks(), *lead, *[matched] * self.matched]

    def plot(self) -> "Figure":
        from contime.evaluation.plots import tradeoff

        return tradeoff(self, self.curve, self.preset_curve, self.horizon)

    def headline(self) -> str:
        return f"{self.method} on {sum(self.counts):,} series, with a horizon of {self.horizon}."

    def figures(self) -> list[tuple["Figure", str]]:
        caption = "The trade-off: up and left is better. Preset halting has the same classifier."
        return [] if self.auroc is None else [(self.plot(), caption)]


def evaluate_cohort(predictor: EarlyPredictor, cohort: Cohort) -> EarlyAssessment:
    predictor.ranges.report(cohort.series)
    return evaluate(predictor, labelled(cohort, predictor.classes), cohort.by)


def evaluate(
    predictor: EarlyPredictor, data: Labelled, by: np.ndarray | None = None
) -> EarlyAssessment:
    trial = CrossValidation(
        data, [(np.arange(len(data.labels)), predictor.model)], predictor.horizon
    )
    settings = [o.setting for o in predictor.operation.offers if o.setting and o.goal in CURVE]
    others = trial.sweep([settings]) if settings else []
    return assess(predictor, trial, trial.decide(), others, by)


def labelled(cohort: Cohort, classes: Sequence[object]) -> Labelled:
    assert cohort.labels is not None
    position = {str(name): index for index, name in enumerate(classes)}
    names, labels = np.unique(cohort.labels.astype(str), return_inverse=True)
    if unknown := [name for name in names.tolist() if name not in position]:
        raise InputError(f"the labels {listed(unknown)} are not the model's ({listed(classes)})")
    events = np.full(len(labels), np.inf) if cohort.events is None else cohort.events
    labels = np.array([position[name] for name in names])[labels]
    return Labelled(cohort.series, labels, cohort.groups, events)


def assess(
    predictor: EarlyPredictor,
    trial: CrossValidation,
    made: Decisions,
    others: Sequence[Decisions],
    by: np.ndarray | None = None,
) -> EarlyAssessment:
    """`made` are the trial's decisions, and `others` those at other operating points."""
    classes, timeline, event = predictor.classes, predictor.schema.timeline, predictor.event
    if event is None:
        event = event_of(classes, np.bincount(trial.labels, minlength=2).tolist())

    def answered(decisions: Decisions) -> Answers:
        answers = trial.answers(decisions, predictor.weights, event)
        assert answers.lead_time is not None
        return replace(answers, lead_time=answers.lead_time / (3600 if timeline.timestamps else 1))

    def curve(points: Sequence[Decisions]) -> Curve:
        halts = [float(point.halt_time.mean() / trial.horizon) for point in points]
        return tuple(sorted(zip(halts, map(quality.auroc, map(answered, points)), strict=True)))

    answers = answered(made)
    preset, waiting, presets = None, None, []
    if trial.has_prefixes:
        as_early = trial.preset_time(made.halt_time.mean() / trial.horizon)
        presets = trial.presets([as_early, *np.linspace(0, trial.horizon, PRESET_POINTS)])
        preset, waiting = (quality.assess(answered(presets[i]), classes, event) for i in (0, -1))
    return EarlyAssessment(
        **vars(quality.assess(answers, classes, event, by)),
        method=predictor.method,
        horizon=timeline.duration(timeline.horizon),
        unit="hours" if timeline.timestamps or timeline.durations else "the unit of your times",
        matched=answers.by_time is not None,
        preset=preset,
        waiting=waiting,
        curve=curve([made, *others]) if others else (),
        preset_curve=curve(presets),
    )
