"""Score a risk model on labelled stays: its risks over all times, and its alarms."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from contime.data.readers import Cohort, Schema, collected_notes, notify
from contime.early.observations import only
from contime.early.scoring.ranges import report_ranges
from contime.errors import InputError
from contime.evaluation import intervals, quality, ranking, wording
from contime.evaluation.assessment import Assessment
from contime.evaluation.intervals import Score, Statistic
from contime.evaluation.quality import Evaluation, Predictions
from contime.risk.alarms import day_length, raise_alarms
from contime.risk.predictor import RiskPredictor
from contime.risk.targets import Targets

CLASSES = ("no event", "event")
BASELINE = "time since admission"
# Those that would count rows above the threshold. The alarms' own scores take their place.
_BY_ROW = ("sensitivity", "specificity", "ppv", "alarm_rate", "accuracy", "balanced_accuracy")


@dataclass(frozen=True)
class ScoredStays:
    """Labelled stays with a model's risk at each of their rows."""

    targets: Targets
    risk: np.ndarray  # [rows]
    groups: np.ndarray  # [stays] a number for each patient

    @classmethod
    def of(cls, predictor: RiskPredictor, cohort: Cohort) -> Self:
        targets = Targets.of(cohort, predictor.within)
        return cls(targets, predictor.model.risks(cohort.series, targets.rows), cohort.groups)

    def take(self, stays: np.ndarray) -> Self:
        """Keep the stays at those positions, which rise."""
        risk = self.risk[np.isin(self.targets.rows.owner, stays)]
        return type(self)(self.targets.take(stays), risk, self.groups[stays])

    def predictions(self, threshold: float) -> Predictions:
        """Give each row as one example, which is flagged if its risk is above the threshold."""
        return Predictions(
            self.targets.positive.astype(int),
            np.column_stack([1 - self.risk, self.risk]),
            (self.risk > threshold).astype(int),
            self.groups[self.targets.rows.owner],
        )


@dataclass(frozen=True, kw_only=True)
class RiskEvaluation(Evaluation):
    """Scores of rolling risks. `counts`, `confusion`, calibration and net benefit are of rows.

    `sensitivity` is the share of events with an alarm at most `within` before them, and
    `lead_time` the mean time from the first such alarm. `ppv` is the share of alarms on a positive
    row. `events` and `flagged` count events and alarms.
    """

    stays: int
    event_count: int
    alarm_count: int

    @property
    def size(self) -> int:
        return self.stays

    @property
    def events(self) -> int:
        return self.event_count

    @property
    def flagged(self) -> int:
        return self.alarm_count

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"rows": sum(self.counts)}


@dataclass(frozen=True, kw_only=True)
class RiskAssessment(RiskEvaluation, Assessment):
    """A risk model's scores, beside those of the time since admission alone."""

    template = "risk_evaluation.html"
    within: str  # for people, as `snooze` is
    snooze: str
    unit: str  # of the lead time
    baseline: Evaluation | None  # with AUROC and AUPRC alone
    over_baseline: Score | None  # the paired difference in AUROC

    @property
    def compared(self) -> dict[str, Evaluation]:
        return {self.method: self} | ({BASELINE: self.baseline} if self.baseline else {})

    def to_json(self) -> dict[str, Any]:
        baseline = self.baseline and {
            name: score.to_json() for name, score in self.baseline.scores.items() if score
        }
        return super().to_json() | {"time_since_admission": baseline}

    def headline(self) -> str:
        return (
            f"The risk of an event within {self.within}, on {self.stays:,} stays with "
            f"{sum(self.counts):,} rows."
        )

    def remarks(self) -> list[str]:
        said = [
            f"{self.flagged:,} alarms were raised for {self.events:,} events, at a threshold of "
            f"{self.threshold:.3g} and a snooze of {self.snooze}.",
            f"Sensitivity is the share of events with an alarm at most {self.within} before them. "
            f"Lead times are in {self.unit}.",
            "A stay that ends with no event counts as having none.",
        ]
        if self.events < wording.FEW:
            said.append(f"Caution: there are only {self.events} events, so the scores are rough.")
        if self.over_baseline is not None and not self.over_baseline.low > 0:
            said.append(f"Caution: the AUROC is not clearly above that of the {BASELINE} alone.")
        return said


def evaluate_cohort(
    predictor: RiskPredictor, read: Callable[[Schema], Cohort], against: RiskPredictor | None = None
) -> RiskAssessment:
    """Score a model on the labelled cohort that `read` gives for its schema, as `evaluate` does."""
    if against and against.within != predictor.within:
        raise InputError("--against: the two models must have the same --within")
    cohort = read(predictor.schema)
    scored = ScoredStays.of(predictor, cohort)
    with collected_notes() as notes:
        report_ranges(predictor.profile, cohort.series)
        if unwatched := scored.targets.unwatched:
            notify(f"{unwatched:,} events have no earlier row to alarm on, and are not counted")
        differences = None
        if against is not None:
            other = ScoredStays.of(against, read(against.schema))
            differences = _differences(predictor, scored, against, other)
    return replace(
        assess(predictor, scored, cohort.by),
        notes=tuple(dict.fromkeys([*cohort.notes, *notes])),
        shifts=predictor.profile.shifts(cohort.series),
        against=differences,
    )


def assess(
    predictor: RiskPredictor, scored: ScoredStays, by: np.ndarray | None = None
) -> RiskAssessment:
    """Score the risks, and the alarms that they raise. `by` [stays] names subgroups."""
    timeline, reading = predictor.schema.timeline, predictor.schema.reading
    made = scored.predictions(predictor.threshold)
    row_by = None if by is None else by.astype(str)[scored.targets.rows.owner]
    rows = quality.assess(made, CLASSES, 1, row_by, predictor.threshold)
    names: Any = [] if row_by is None else np.unique(row_by)
    subgroups: dict[str, Evaluation] = {
        title: _with_alarms(found, predictor, scored.take(np.flatnonzero(by == name)))
        for name, (title, found) in zip(names, rows.subgroups.items(), strict=True)
    }
    baseline, over_baseline = _baseline(scored, made, rows)
    return RiskAssessment(
        **vars(_with_alarms(replace(rows, subgroups=subgroups), predictor, scored)),
        method="rolling risk",
        label_name=reading.event_time or reading.label,
        within=timeline.duration(predictor.within),
        snooze=timeline.duration(predictor.snooze),
        unit="hours" if timeline.timestamps or timeline.durations else "the unit of your times",
        baseline=baseline,
        over_baseline=over_baseline,
    )


def _with_alarms(rows: Evaluation, predictor: RiskPredictor, scored: ScoredStays) -> RiskEvaluation:
    """Replace the scores of rows above the threshold by those of the alarms."""
    statistics, alarms = _alarm_statistics(predictor, scored)
    found: dict[str, Any] = {field.name: getattr(rows, field.name) for field in fields(rows)}
    found |= dict.fromkeys(_BY_ROW) | {name: each.score() for name, each in statistics.items()}
    stays, events = len(scored.groups), len(scored.targets.event_time)
    return RiskEvaluation(**found, stays=stays, event_count=events, alarm_count=alarms)


def _alarm_statistics(
    predictor: RiskPredictor, scored: ScoredStays
) -> tuple[dict[str, Statistic], int]:
    """Score the alarms, and count them."""
    targets, timeline = scored.targets, predictor.schema.timeline
    patient = np.unique(scored.groups, return_inverse=True)[1]
    alarm = raise_alarms(targets.rows, scored.risk, predictor.threshold, predictor.snooze)
    lead = targets.lead_times(only(targets.rows, alarm)) / (3600 if timeline.timestamps else 1)
    of_rows, of_events = patient[targets.rows.owner], patient[targets.event_stay]
    days = np.bincount(patient, targets.spans) / day_length(timeline)
    found = {
        "sensitivity": intervals.mean(np.isfinite(lead), of_events),
        "ppv": intervals.mean(targets.positive, of_rows, alarm),
        "alarms_per_day": intervals.rate(np.bincount(of_rows, alarm, len(days)), days),
        "lead_time": intervals.mean(lead, of_events, np.isfinite(lead), (0, math.inf)),
    }
    return {name: each for name, each in found.items() if each}, int(alarm.sum())


def _baseline(
    scored: ScoredStays, made: Predictions, rows: Evaluation
) -> tuple[Evaluation | None, Score | None]:
    """Rank rows by their time alone, in whichever direction does better, and compare AUROCs."""
    if rows.auroc is None:
        return None, None
    positive, time = scored.targets.positive, scored.targets.rows.time
    patient = np.unique(made.groups, return_inverse=True)[1]
    if (auroc := ranking.auroc(positive, time, patient)).value < 0.5:
        auroc = ranking.auroc(positive, time := -time, patient)
    auprc = ranking.auprc(positive, time, patient).score()
    alone = Evaluation(CLASSES, 1, rows.counts, rows.confusion, (), None, auroc.score(), auprc)
    return alone, ranking.auroc(positive, scored.risk, patient).minus(auroc)


def _differences(
    first: RiskPredictor, own: ScoredStays, second: RiskPredictor, other: ScoredStays
) -> dict[str, Score]:
    """Subtract the second model's scores from the first's, on the stays that both read alike."""
    ids = own.targets.rows.ids, other.targets.rows.ids
    _, ours, theirs = np.intersect1d(*ids, return_indices=True)
    alike = np.diff(own.targets.rows.offsets)[ours] == np.diff(other.targets.rows.offsets)[theirs]
    if alike.sum() < len(own.groups):
        notify(f"the differences are on the {alike.sum():,} stays that both models read alike")
    own, other = own.take(np.sort(ours[alike])), other.take(np.sort(theirs[alike]))
    if not alike.any() or not np.array_equal(own.targets.positive, other.targets.positive):
        raise InputError("--against: the two models read different stays or events in this data")
    made = own.predictions(first.threshold), other.predictions(second.threshold)
    rows = quality.differences(*made, 1, first.threshold)
    alarms = _alarm_statistics(first, own)[0]
    rivals = _alarm_statistics(second, replace(other, groups=own.groups))[0]
    return {name: score for name, score in rows.items() if name not in _BY_ROW} | {
        name: each.minus(rivals[name]) for name, each in alarms.items() if name in rivals
    }
