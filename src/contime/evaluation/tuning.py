"""Recalibrating a model and setting its threshold on a local sample, for every kind of model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from contime.errors import InputError
from contime.evaluation import wording
from contime.evaluation.flagging import Flagging, RiskDistribution, choose, threshold_of
from contime.evaluation.quality import Evaluation, Predictions, assess
from contime.evaluation.recalibration import Recalibration

FEWEST = 3  # patients of each class
ENOUGH_EVENTS = 100


@dataclass(frozen=True)
class LocalTuning:
    """What a local sample gave. The model is to apply `recalibration` and then `weights`."""

    recalibration: Recalibration
    flagging: Flagging
    weights: tuple[float, ...]
    risks: RiskDistribution  # of the recalibrated probabilities, for tuning again without data
    before: Evaluation  # on the sample, as the model was
    after: Evaluation  # on the sample, as it now is

    def summary(self) -> list[str]:
        """Say in lines for a terminal what changed, and how uncertain the sample leaves it."""
        table = wording.side_by_side({"before": self.before, "after": self.after})
        heading = f"Recalibrated on {sum(self.after.counts):,} local examples. Scores on those:"
        return [heading, *wording.aligned(table), *uncertainty(self.after)]


def tune_on_sample(
    made: Predictions,
    classes: Sequence[Any],
    event: int | None,
    flagging: Flagging,
    old_weights: Sequence[float],
) -> LocalTuning:
    """Recalibrate a model's predictions, and choose the threshold that `flagging` asks for."""
    flagging.check(len(classes))
    decided = made.predicted >= 0
    recalibration = recalibrate(made, classes)
    probability = recalibration(made.probability)
    counts = np.bincount(made.labels).tolist()
    exact = RiskDistribution.of(counts, event, made.labels, probability, decided, exact=True)
    weights = flagging.weights(exact, len(classes))
    exact.require_flags(weights)
    tuned = replace(
        made,
        probability=probability,
        predicted=np.where(decided, choose(probability, weights), -1),
        by_time=None if made.by_time is None else recalibration(made.by_time),
    )
    # Both net benefits weigh a false flag by the new threshold, so that they can be compared.
    before, after = (
        assess(replace(each, lead_time=None), classes, event, None, threshold_of(weights, event))
        for each in (made, tuned)
    )
    before = replace(before, threshold=threshold_of(old_weights, event))
    risks = RiskDistribution.of(counts, event, made.labels, probability, decided)
    return LocalTuning(recalibration, flagging, weights, risks, before, after)


def recalibrate(made: Predictions, classes: Sequence[Any]) -> Recalibration:
    """Fit a recalibration to the decided rows, or refuse if a class has too few patients."""
    decided = made.take(made.predicted >= 0)
    for index, name in enumerate(classes):
        if (count := len(np.unique(decided.groups[decided.labels == index]))) < FEWEST:
            lost = np.count_nonzero((made.labels == index) & (made.predicted < 0))
            raise InputError(
                f"the local sample has {count} patients of class {name!r}; recalibration needs at "
                f"least {FEWEST} of each class, and about {ENOUGH_EVENTS} to be reliable"
                + f"; {lost:,} more series ended undecided, so try a lower earliness"
                * bool(lost)
            )
    return Recalibration.fit(decided.labels, decided.probability)


def uncertainty(found: Evaluation) -> list[str]:
    """Say how far new patients' scores may lie from those of the tuning sample."""
    said = []
    if (sensitivity := found.sensitivity) is not None and found.threshold is not None:
        said.append(
            f"The threshold is {found.threshold:.3g}. It rests on {found.events:,} events, so the "
            f"sensitivity on new patients may be anywhere from {sensitivity.low:.2f} to "
            f"{sensitivity.high:.2f} (95% interval)."
        )
    if (rarest := min(found.counts)) < ENOUGH_EVENTS:
        said.append(
            f"Caution: the sample is small, with {rarest} of the rarest class, which leaves the "
            f"probabilities uncertain too. About {ENOUGH_EVENTS} fix a sensitivity within 0.08."
        )
    return [*said, "These scores are of the sample that tuned it: check them on other patients."]
