"""Fit a risk model with its calibration, threshold and card, or tune one on a local sample."""

from dataclasses import replace

import numpy as np

from contime.data.readers import Cohort, Horizon, Schema, notify
from contime.early.contract import Progress
from contime.early.scoring.ranges import report_ranges
from contime.errors import InputError
from contime.evaluation import folds, quality, tuning
from contime.evaluation.recalibration import Recalibration
from contime.evaluation.shift import Profile
from contime.models.card import Card, given_options
from contime.risk.alarms import AlarmCurves, AlarmGoal, day_length
from contime.risk.assessment import CLASSES, RiskAssessment, ScoredStays, assess
from contime.risk.classifier import RollingClassifier
from contime.risk.predictor import RiskPredictor, read_length
from contime.risk.targets import Targets


def fit(
    schema: Schema,
    cohort: Cohort,
    within: Horizon,
    snooze: Horizon,
    goal: AlarmGoal,
    seed: int,
    progress: Progress,
) -> tuple[RiskPredictor, RiskAssessment]:
    """Fit a model, and score it on held-out stays. `RiskModel` says what the arguments mean."""
    from contime.risk.training import train  # LightGBM takes a second to import

    window = read_length("within", within, schema.timeline)
    quiet = window if snooze is None else read_length("snooze", snooze, schema.timeline)
    targets = Targets.of(cohort, window)
    _require_examples(targets, cohort.groups, schema.timeline.duration(window))

    model, held, risk = train(cohort.series, targets, cohort.groups, seed, progress)
    progress("setting the threshold", 0.9)
    scored = ScoredStays(targets.take(held), risk, cohort.groups[held])
    made = scored.predictions(1)
    model, scored = _recalibrated(model, scored, Recalibration.fit(made.labels, made.probability))
    curves = AlarmCurves.of(scored.targets, scored.risk, quiet, day_length(schema.timeline))
    quiet = curves.default_snooze(goal, window) if snooze is None else quiet
    predictor = RiskPredictor(
        model,
        schema,
        window,
        quiet,
        goal,
        1.0,
        curves,
        Profile.of(cohort.series),
        _card(schema, cohort, targets),
        seed,
    ).tuned()
    if snooze is None and quiet < window:
        shorter = schema.timeline.duration(quiet)
        notify(f"the snooze is {shorter}, as a longer one puts that sensitivity out of reach")
    # These stays set the calibration, so they cannot also judge it.
    found = assess(predictor, scored)
    found = replace(found, calibration_slope=None, calibration_intercept=None, notes=cohort.notes)
    return replace(predictor, card=predictor.card.scored("cross-validation", found)), found


def tune(
    predictor: RiskPredictor, goal: AlarmGoal | None, snooze: Horizon, cohort: Cohort | None
) -> tuple[RiskPredictor, RiskAssessment | None, RiskAssessment | None]:
    """Change when a model alarms. With local stays, recalibrate and score it before and after."""
    timeline = predictor.schema.timeline
    quiet = predictor.snooze if snooze is None else read_length("snooze", snooze, timeline)
    if cohort is None:
        if goal is None and snooze is None:
            raise InputError(
                "say what to change: sensitivity, alarms-per-day, threshold, snooze or data"
            )
        return predictor.tuned(goal, quiet), None, None
    report_ranges(predictor.profile, cohort.series)
    scored = ScoredStays.of(predictor, cohort)
    before = assess(predictor, scored)
    old = scored.predictions(predictor.threshold)
    recalibration = tuning.recalibrate(old, CLASSES)
    model, scored = _recalibrated(predictor.model, scored, recalibration)
    curves = AlarmCurves.of(scored.targets, scored.risk, quiet, day_length(timeline))
    card = replace(predictor.card, local_sample=_counts(scored.targets))
    predictor = replace(predictor, model=model, curves=curves, card=card).tuned(goal, quiet)
    after = assess(predictor, scored)
    # Both net benefits weigh a false alarm by the new threshold, so that they can be compared.
    benefit = quality.assess(old, CLASSES, 1, None, predictor.threshold).net_benefit
    before = replace(before, net_benefit=benefit)
    return replace(predictor, card=predictor.card.scored("the local sample", after)), before, after


def _require_examples(targets: Targets, groups: np.ndarray, within: str) -> None:
    patients = groups[targets.rows.owner]
    for chosen, which in ((targets.positive, "an"), (~targets.positive, "no")):
        if (count := len(np.unique(patients[chosen]))) < folds.FEWEST:
            raise InputError(
                f"only {count} patients have a row with {which} event within {within} after it, "
                f"and at least {folds.FEWEST} are needed; check --within and the event times"
            )


def _recalibrated(
    model: RollingClassifier, scored: ScoredStays, recalibration: Recalibration
) -> tuple[RollingClassifier, ScoredStays]:
    risk = recalibration(np.column_stack([1 - scored.risk, scored.risk]))[:, 1]
    model = model.recalibrated(recalibration.slope, recalibration.offsets[1])
    return model, replace(scored, risk=risk)


def _counts(targets: Targets) -> dict[str, int]:
    """Count the stays without and with an event."""
    return dict(zip(CLASSES, np.bincount(targets.eventful, minlength=2).tolist(), strict=True))


def _card(schema: Schema, cohort: Cohort, targets: Targets) -> Card:
    reading, stays = schema.reading, len(cohort.series)
    event = f"the time in {reading.event_time!r} comes"
    if cohort.row_labels is not None:
        event = f"{reading.label or 'label'!r} is {reading.positive!r} now, or turns so"
    return Card(
        "risk",
        "rolling risk",
        list(CLASSES),
        variables=list(dict.fromkeys(schema.columns)),
        left_out=schema.left_out,
        reading=given_options(reading),
        known_from_start=schema.attributes,
        outcome=f"Whether {event} within {schema.timeline.duration(targets.within)}. A stay that "
        "ends with no event counts as having none.",
        event=CLASSES[1],
        sample_size=stays,
        sample_left_out=cohort.left_out,
        prevalence={name: count / stays for name, count in _counts(targets).items()},
        notes=list(cohort.notes),
    )
