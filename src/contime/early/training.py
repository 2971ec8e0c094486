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
from contime.early.scoring.operating_point import GOALS
from contime.evaluation import folds
from contime.evaluation.flagging import Flagging, event_of
from contime.evaluation.shift import Profile
from contime.models.card import Card, given_options

VALIDATION = 0.2
# The seed of the folds. Scores of different seeds and options then differ by the models alone.
SAME_FOLDS = 0


@dataclass(frozen=True)
class Trainer:
    """Fits a method with one set of options, and scores it."""

    card: Card  # names the method, its encoder and the classes
    schema: Schema
    goal: Goal
    flagging: Flagging
    seed: int
    device: str
    progress: Progress

    def fit(
        self, data: LabelledSeries, share: float | None, refit: bool
    ) -> tuple[EarlyPredictor, EarlyAssessment | None]:
        """Fit a predictor, and score it on that `share` of the series, or None to cross-validate.

        With a share, only `refit` trains the final model on all series.
        """
        if share == 0:
            return self._fit("Fitting", data)[0], None
        if share:
            kept, aside = folds.set_aside(data.labels, data.groups, share, self.seed)
            predictor = self._fit("Fitting", data.take(kept))[0]
            found = evaluate(predictor, data.take(aside))
            if refit:
                predictor = self._fit("Fitting on all series", data)[0]
        else:
            predictor, held_out, made = self._fit("Fitting", data, cross_validate=True)
            others = [made[goal] for goal in CURVE if goal in made]
            found = assess(predictor, held_out, made[self.goal], others)
        card = predictor.card.scored("a held-out share" if share else "cross-validation", found)
        card = replace(card, achieved_earliness=float(found.halt_time or 0))
        return replace(predictor, card=card), replace(found, notes=tuple(card.notes))

    def _fit(
        self, stage: str, data: LabelledSeries, cross_validate: bool = False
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
        elif cross_validate:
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
        event = event_of(self.card.classes, counts, self.schema.reading.positive)
        points = tuple(
            held_out.operating_point(goal, setting, made[goal], counts, event)
            for goal, setting in zip_longest(made, settings)
        )
        card = replace(self.card, outcome=_outcome(self.schema, self.card.classes, event))
        predictor = EarlyPredictor(model, self.schema, card, Profile.of(data.series), points)
        return predictor.at(points[0], self.flagging), held_out, made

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
            len(self.card.classes),
            self.schema.timeline.horizon,
            self.seed,
            self.device,
            data.groups[train],
            data.groups[validation],
            self.goal.delay_price,
            self.card.encoder,
        )
        report("starting", 0)
        model = methods.get(self.card.method).fit(task, self.goal.earliness or 0.5, report)
        return model, train, validation


def new_card(method: str, encoder: str | None, schema: Schema, classes: list[Any]) -> Card:
    """Start the card of an early model, with what is known before it is fitted."""
    return Card(
        "early",
        method,
        classes,
        list(dict.fromkeys(schema.columns)),
        schema.left_out,
        schema.timeline.duration(schema.timeline.horizon),
        given_options(schema.reading),
        encoder=encoder,
        known_from_start=schema.attributes,
    )


def _outcome(schema: Schema, classes: list[Any], event: int | None) -> str:
    """Say in words what the probability is of."""
    reading = schema.reading
    if reading.event_time:
        what = f"the series has an event time in {reading.event_time!r}"
    elif event is None:
        return f"the series' class in {reading.label or 'label'!r}"
    else:
        verb = "turns" if schema.label_turns else "is"
        what = f"the series' {reading.label or 'label'!r} {verb} {classes[event]!r}"
    timed = reading.event_time or schema.label_turns
    return what + ", whether before the horizon or after it" * bool(timed)
