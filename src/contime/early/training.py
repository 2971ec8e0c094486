"""Fitting a method to a user's series, and scoring it on those that each fit has not seen."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from contime.data.readers import Schema
from contime.early import methods
from contime.early.contract import CrossFitted, Decisions, Goal, Progress, Setting, Task, Tunable
from contime.early.predictor import EarlyPredictor
from contime.early.scoring.assessment import CURVE, EarlyAssessment, assess, evaluate
from contime.early.scoring.cross_validation import CrossValidation, Fold, Labelled
from contime.early.scoring.operating_point import GOALS, OperatingPoint, Operation
from contime.early.scoring.ranges import Ranges
from contime.evaluation import folds, quality
from contime.evaluation.flagging import Flagging, Risks, event_of
from contime.models.card import Card, given_options

VALIDATION = 0.2
# The seed of the folds. Scores of different seeds and options then differ by the models alone.
SAME_FOLDS = 0


@dataclass(frozen=True)
class Recipe:
    """All that a fit needs but its series."""

    method: str
    schema: Schema
    classes: tuple[Any, ...]
    goal: Goal
    flagging: Flagging
    seed: int
    device: str
    progress: Progress

    def cross_validated(self, data: Labelled) -> tuple[EarlyPredictor, EarlyAssessment]:
        predictor, trial, made = self._fit("Fitting", data, refits=True)
        others = [made[goal] for goal in CURVE if goal in made]
        found = assess(predictor, trial, made[self.goal], others)
        return _scored(predictor, "cross-validation", found), found

    def held_out(
        self, data: Labelled, share: float, refit: bool
    ) -> tuple[EarlyPredictor, EarlyAssessment]:
        kept, aside = folds.set_aside(data.labels, data.groups, share, self.seed)
        predictor = self.unscored(data.take(kept))
        found = evaluate(predictor, data.take(aside))
        if refit:
            predictor = self.unscored(data, "Fitting on all series")
        return _scored(predictor, "a held-out share", found), found

    def unscored(self, data: Labelled, stage: str = "Fitting") -> EarlyPredictor:
        return self._fit(stage, data, refits=False)[0]

    def _fit(
        self, stage: str, data: Labelled, refits: bool
    ) -> tuple[EarlyPredictor, CrossValidation, dict[Goal, Decisions]]:
        """The predictor, and the held-out decisions that its operating points rest on."""
        model, train, validation = self._train(stage, data)
        goals = list(dict.fromkeys([self.goal, *GOALS]))
        settings = model.settings(goals) if isinstance(model, Tunable) else []
        unseen: list[Fold] = [(validation, model)]
        own: list[list[Setting]] = []  # where each fold is a fit of its own
        if isinstance(model, CrossFitted):
            order = np.concatenate([train, validation])
            unseen = [(order[rows], blind) for rows, blind in model.folds()]
        elif refits:
            cuts = folds.cut(data.labels, data.groups, folds.FOLDS, SAME_FOLDS)
            unseen = [
                (aside, self._train(f"Cross-validating, fold {number}", data.take(kept))[0])
                for number, (kept, aside) in enumerate(cuts, 1)
            ]
            own = [blind.settings(goals) for _, blind in unseen if settings]
        trial = CrossValidation(data, unseen, self.schema.timeline.horizon)
        swept = trial.sweep(own or [settings] * len(unseen)) if settings else [trial.decide()]
        made = dict(zip(goals, swept, strict=False))
        counts = np.bincount(data.labels).tolist()
        event = event_of(self.classes, counts, self.schema.reading.positive)
        offers = tuple(
            _offer(trial, counts, event, goal, settings[index] if settings else None, made[goal])
            for index, goal in enumerate(made)
        )
        operation = Operation.at(offers, self.goal, self.flagging, self._card())
        model = model.under(settings[0]) if settings else model
        return EarlyPredictor(model, self.schema, operation, Ranges.of(data.series)), trial, made

    def _train(self, stage: str, data: Labelled) -> tuple[Any, np.ndarray, np.ndarray]:
        """A model, and the positions of its training and validation series."""

        def report(step: str, fraction: float) -> None:
            self.progress(f"{stage}: {step}", fraction)

        train, validation = folds.set_aside(data.labels, data.groups, VALIDATION, SAME_FOLDS)
        task = Task(
            data.series.take(train),
            data.labels[train],
            data.series.take(validation),
            data.labels[validation],
            len(self.classes),
            self.schema.timeline.horizon,
            self.seed,
            self.device,
            data.groups[train],
            data.groups[validation],
            self.goal.delay_price,
        )
        report("starting", 0)
        model = methods.get(self.method).fit(task, self.goal.earliness or 0.5, report)
        return model, train, validation

    def _card(self) -> Card:
        schema = self.schema
        return Card(
            "early",
            self.method,
            list(self.classes),
            list(dict.fromkeys(schema.columns)),
            schema.left_out,
            schema.timeline.duration(schema.timeline.horizon),
            given_options(schema.reading),
        )


def _offer(
    trial: CrossValidation,
    counts: list[int],
    event: int | None,
    goal: Goal,
    setting: Setting | None,
    made: Decisions,
) -> OperatingPoint:
    answers = trial.answers(made, [1.0] * len(counts), event)
    expected = {"halt_time": float(made.halt_time.mean() / trial.horizon)}
    # Ranking at shared times costs too much to repeat for every offer.
    if answers.by_time is None and not math.isnan(auroc := quality.auroc(answers)):
        expected["auroc"] = auroc
    risks = Risks.of(counts, event, answers.labels, made.probability, answers.predicted >= 0)
    return OperatingPoint(goal, setting, expected, risks)


def _scored(predictor: EarlyPredictor, how: str, found: EarlyAssessment) -> EarlyPredictor:
    card = replace(predictor.card, scored_by=how, held_out=found.to_json())
    return replace(predictor, operation=replace(predictor.operation, card=card))
