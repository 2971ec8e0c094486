"""An explanation as one self-contained page."""

from dataclasses import dataclass

import numpy as np

from contime.early.explain.explanation import Explanation, fixed_target, risk_path
from contime.evaluation.flagging import threshold_of
from contime.evaluation.page import render

MOST_SERIES = 1_000
MOST_POINTS = 120
SHOWN_VARIABLES = 6  # for each series
RANKED_VARIABLES = 25  # over all series


@dataclass(frozen=True)
class Bar:
    name: str
    size: float
    latest: str = ""


@dataclass(frozen=True)
class Panel:
    """One series. Times are fractions of the horizon."""

    record: dict  # its row of `predict`
    target: str
    risk: float
    halt: float
    halt_text: str
    before: str  # SVG points, in percent: the risk up to the halt
    after: str
    start: float
    bars: list[Bar]
    score: float


def explanation_page(explanation: Explanation) -> str:
    """The series keep their file's order. Of too many, those with the highest scores are shown."""
    predictor, cohort = explanation.predictor, explanation.cohort
    score = explanation.start + explanation.parts.sum(axis=1)
    highest = np.argsort(-score, kind="stable")[:MOST_SERIES]
    shown = cohort.appearance[np.isin(cohort.appearance, highest)]
    records = predictor.decide(cohort).iloc[shown].to_dict("records")
    importance, event = explanation.importance(), fixed_target(predictor)
    threshold = None
    if event is not None and len(predictor.classes) == 2:
        threshold = threshold_of(predictor.weights, event)
    timeline = predictor.schema.timeline
    return render(
        "early/explain.html",
        method=predictor.method,
        count=len(score),
        event=None if event is None else predictor.classes[event],
        threshold=threshold,
        horizon=timeline.duration(timeline.horizon),
        ranked=[Bar(str(name), size) for name, size in importance[:RANKED_VARIABLES].items()],
        unranked=max(0, len(importance) - RANKED_VARIABLES),
        panels=[_panel(explanation, *pair) for pair in zip(shown, records, strict=True)],
        widest=max(np.abs(explanation.parts[shown]).max(), 1e-9),
    )


def _panel(explanation: Explanation, index: int, record: dict) -> Panel:
    predictor, target = explanation.predictor, explanation.target[index]
    timeline = predictor.schema.timeline
    halt = float(explanation.decisions.halt_time[index])
    times, probability = risk_path(predictor, explanation.cohort.series, index, halt)
    points = np.column_stack([times / timeline.horizon, 1 - probability[:, target]]) * 100
    halt_text = timeline.duration(halt)
    if timeline.timestamps or timeline.origin != "zero":
        own = record["halt_time"]
        halt_text += f" ({own[:19].replace('T', ' ') if isinstance(own, str) else f'{own:.12g}'})"

    parts = explanation.parts[index]
    order = np.argsort(-np.abs(parts), kind="stable")
    names = [explanation.variables[variable] for variable in order[:SHOWN_VARIABLES]]
    bars = [
        Bar(name, parts[variable], _latest(explanation, index, name, halt))
        for name, variable in zip(names, order, strict=False)
    ]
    if len(rest := order[SHOWN_VARIABLES:]):
        bars.append(Bar(f"{len(rest)} more", parts[rest].sum()))
    return Panel(
        record,
        str(predictor.classes[target]),
        float(explanation.decisions.probability[index, target]),
        halt / timeline.horizon,
        halt_text,
        _steps(points[times <= halt]),
        _steps(points[times >= halt]),
        float(explanation.start[index]),
        bars,
        float(explanation.start[index] + parts.sum()),
    )


def _steps(points: np.ndarray) -> str:
    """Each risk holds until the next."""
    kept = points[np.unique(np.linspace(0, len(points) - 1, MOST_POINTS).round().astype(int))]
    corners = np.column_stack([np.repeat(kept[:, 0], 2)[1:], np.repeat(kept[:, 1], 2)[:-1]])
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in corners.tolist())


def _latest(explanation: Explanation, index: int, name: str, halt: float) -> str:
    """A variable's last value by the halt: a number, a category's word, or that it happened."""
    schema, series = explanation.predictor.schema, explanation.cohort.series
    own = next(variable for variable in schema.own if schema.columns[variable.first] == name)
    rows = slice(series.offsets[index], series.offsets[index + 1])
    place, value = series.variable[rows] - own.first, series.value[rows]
    seen = (series.time[rows] <= halt) & (place >= 0) & (place < len(own.suffixes))
    seen &= (place < own.numeric) | (value != 0)  # a category's other words are at 0
    if not seen.any():
        return "none"
    if own.event:
        return "yes"
    last = np.flatnonzero(seen)[-1]
    return own.suffixes[place[last]].removeprefix("=") or f"{value[last]:.5g}"
