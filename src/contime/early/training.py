"""Fitting a method to a user's series, and scoring it on those that each fit has not seen."""

from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from contime.data.readers import Schema
from contime.early import methods
from contime.early.contract import CrossFitted, Decisions, Goal, Progress, Setting, Task, Tunable
from contime.early.predictor import EarlyPredictor
from contime.early.scoring.assessment import CURVE, EarlyAssessment, assess, evaluate
from contime.early.scoring.held_out import Fold, HeldOut, LabelledSeries
from contime.early.scoring.operating_point import GOALS, OperatingPoints
from contime.early.scoring.ranges import Ranges
from contime.evaluation import folds
from contime.evaluation.flagging import Flagging, event_of
from contime.evaluation.shift import Profile
from contime.models.card import Card, given_options

VALIDATION = 0.2
# The seed of the folds. Scores of different seeds and options then differ by the models alone.
SAME_FOLDS = 0


@dataclass(frozen=True)
class Trainer:
    """Fits a method with one set of options, and scores it in one of three ways."""

    method: str
    schema: Schema
    classes: tuple[Any, ...]
    goal: Goal
    flagging: Flagging
    seed: int
    device: str
    progress: Progress
    encoder: str | None = None

    def cross_validated(self, data: LabelledSeries) -> tuple[EarlyPredictor, EarlyAssessment]:
        """Fit on all series, and score each with a fit that has not seen it."""
        predictor, held_out, made = self._fit("Fitting", data, refits=True)
        others = [made[goal] for goal in CURVE if goal in made]
        found = assess(predictor, held_out, made[self.goal], others)
        return _scored(predictor, "cross-validation", found)

    def held_out(
        self, data: LabelledSeries, share: float, refit: bool
    ) -> tuple[EarlyPredictor, EarlyAssessment]:
        """Score on one `share` of the series, and then with `refit` fit on them all."""
        kept, aside = folds.set_aside(data.labels, data.groups, share, self.seed)
        predictor = self.unscored(data.take(kept))
        found = evaluate(predictor, data.take(aside))
        if refit:
            predictor = self.unscored(data, "Fitting on all series")
        return _scored(predictor, "a held-out share", found)

    def unscored(self, data: LabelledSeries, stage: str = "Fitting") -> EarlyPredictor:
        """Fit on all series, without a score."""
        return self._fit(stage, data, refits=False)[0]

    def _fit(
        self, stage: str, data: LabelledSeries, refits: bool
    ) -> tuple[EarlyPredictor, HeldOut, dict[Goal, Decisions]]:
        """Fit a predictor, and give the held-out decisions that its operating points rest on."""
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
        held_out = HeldOut(data, unseen, self.schema.timeline.horizon)
        swept = held_out.sweep(own or [settings] * len(unseen)) if settings else [held_out.decide()]
        made = dict(zip(goals, swept, strict=False))
        counts = np.bincount(data.labels).tolist()
        event = event_of(self.classes, counts, self.schema.reading.positive)
        points = tuple(
            held_out.operating_point(goal, setting, made[goal], counts, event)
            for goal, setting in zip_longest(made, settings)
        )
        operating = OperatingPoints.at(points, self.goal, self.flagging, self._card(data, event))
        model = model.under(settings[0]) if settings else model
        summaries = Ranges.of(data.series), Profile.of(data.series)
        return EarlyPredictor(model, self.schema, operating, *summaries), held_out, made

    def _train(self, stage: str, data: LabelledSeries) -> tuple[Any, np.ndarray, np.ndarray]:
        """Train one model, and give the positions of its training and validation series too."""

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
            self.encoder,
        )
        report("starting", 0)
        model = methods.get(self.method).fit(task, self.goal.earliness or 0.5, report)
        return model, train, validation

    def _card(self, data: LabelledSeries, event: int | None) -> Card:
        schema = self.schema
        return Card(
            "early",
            self.method,
            list(self.classes),
            list(dict.fromkeys(schema.columns)),
            schema.left_out,
            schema.timeline.duration(schema.timeline.horizon),
            given_options(schema.reading),
            encoder=self.encoder,
            known_from_start=schema.attributes,
            outcome=self._outcome(event),
            sample_left_out=data.left_out,
            notes=list(data.notes),
        )

    def _outcome(self, event: int | None) -> str:
        """What the probability is of, in words."""
        reading = self.schema.reading
        if reading.event_time:
            what = f"the series has an event time in {reading.event_time!r}"
        elif event is None:
            return f"the series' class in {reading.label or 'label'!r}"
        else:
            verb = "turns" if self.schema.label_turns else "is"
            what = f"the series' {reading.label or 'label'!r} {verb} {self.classes[event]!r}"
        timed = reading.event_time or self.schema.label_turns
        return what + ", whether before the horizon or after it" * bool(timed)


def _scored(
    predictor: EarlyPredictor, how: str, found: EarlyAssessment
) -> tuple[EarlyPredictor, EarlyAssessment]:
    """Put the scores in the predictor's card, and the card's notes beside the scores."""
    card = replace(
        predictor.card.scored(how, found), achieved_earliness=float(found.halt_time or 0)
    )
    predictor = replace(predictor, operating=replace(predictor.operating, card=card))
    return predictor, replace(found, notes=tuple(card.notes))
