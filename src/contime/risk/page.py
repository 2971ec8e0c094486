"""Write a risk model's explanation as one self-contained page."""

import numpy as np

from contime.early.explain import panels
from contime.pages.rendering import class_colours
from contime.risk.explanation import RiskExplanation


def explanation_page(explanation: RiskExplanation) -> str:
    """List the stays from the highest risk down, each with its risk over time and its alarms."""
    predictor, cohort, rows = explanation.predictor, explanation.cohort, explanation.rows
    timeline = predictor.schema.timeline
    score = explanation.start + explanation.parts.sum(axis=1)
    score[np.diff(rows.offsets) == 0] = -np.inf

    def explained(stay: int) -> panels.ExplainedSeries:
        own = slice(rows.offsets[stay], rows.offsets[stay + 1])
        risk, alarms = explanation.risk[own], rows.time[own][explanation.alarm[own]]
        return panels.ExplainedSeries(
            stay,
            {0: "no alarm", 1: "1 alarm"}.get(len(alarms), f"{len(alarms)} alarms"),
            len(alarms) > 0,
            explanation.time[stay],
            rows.time[own],
            np.column_stack([1 - risk, risk]),
            1,
            explanation.start[stay],
            explanation.parts[stay],
            alarms.tolist(),
        )

    return panels.series_page(
        "risk.html",
        predictor.schema,
        cohort,
        [explained(stay) for stay in panels.highest_first(score, cohort)],
        parts=explanation.parts,
        drawn=[1],
        threshold=predictor.threshold,
        card=predictor.card,
        notes=predictor.notes(cohort),
        classes=["no event", "the event"],
        colours=class_colours(2, 1),
        within=timeline.duration(predictor.within),
        snooze=timeline.duration(predictor.snooze),
        at_peak=explanation.at == "peak",
        alarmed=len(np.unique(rows.owner[explanation.alarm])),
    )
