"""Write an early classifier's explanation as one self-contained page."""

import numpy as np

from contime.early.explain import panels
from contime.early.explain.explanation import Explanation, fixed_target, risk_path
from contime.early.predictor import unseen
from contime.evaluation.flagging import choose, threshold_of
from contime.pages.rendering import class_colours, class_names


def explanation_page(explanation: Explanation) -> str:
    """List the series from the highest risk down, each with its risk over time and its causes.

    With more than two classes, the risk is the probability of the series' own label.
    """
    predictor, cohort, decisions = explanation.predictor, explanation.cohort, explanation.decisions
    classes = class_names(predictor.classes, predictor.schema.reading.label)
    event = fixed_target(predictor)
    labels = choose(decisions.probability, predictor.weights)
    observed = ~unseen(cohort.series.first, decisions.halt_time)
    score = np.where(observed, explanation.start + explanation.parts.sum(axis=1), -np.inf)

    def explained(index: int) -> panels.ExplainedSeries:
        halt = float(decisions.halt_time[index])
        times, probability = risk_path(predictor, cohort.series, index, halt)
        kept = slice(None if observed[index] else 0)
        return panels.ExplainedSeries(
            index,
            classes[labels[index]] if observed[index] else "no label",
            bool(observed[index] and labels[index] == event),
            halt,
            times[kept],
            probability[kept],
            explanation.target[index],
            explanation.start[index],
            explanation.parts[index],
            undecided=bool(observed[index] and not decisions.stopped[index]),
        )

    counted = observed & decisions.stopped
    return panels.series_page(
        "early.html",
        predictor.schema,
        cohort,
        [explained(index) for index in panels.highest_first(score, cohort)],
        parts=explanation.parts,
        drawn=range(len(classes)) if event is None else [event],
        threshold=None if event is None else threshold_of(predictor.weights, event),
        span=predictor.horizon,
        card=predictor.card,
        notes=predictor.notes(cohort),
        classes=classes,
        colours=class_colours(len(classes), event),
        event=event,
        label_counts=np.bincount(labels[counted], minlength=len(classes)).tolist(),
    )
