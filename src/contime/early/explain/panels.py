"""Lay out explained series for a page: each one's probabilities over time, and what drove them.

The pages of early decisions and of rolling risk share these parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from contime.data.readers import Cohort, Schema
from contime.early.explain.courses import Course, course
from contime.pages.charts import Axis, polyline, probability_axis
from contime.pages.rendering import render

MOST_SERIES = 1_000  # beyond this a browser struggles
SHOWN_VARIABLES = 6  # for each series
RANKED_VARIABLES = 15  # over all series


@dataclass(frozen=True)
class ExplainedSeries:
    """One series' answer at one time, with its history. Times are on the model's timeline."""

    index: int  # in the cohort
    status: str  # such as its label
    flagged: bool
    time: float  # at which it is explained; the line after this is drawn faintly
    times: np.ndarray  # [times], with `time` among them; none if nothing was observed
    probability: np.ndarray  # [times, classes]
    target: int  # the class whose log-odds are explained
    start: float  # the log-odds that no variable accounts for
    parts: np.ndarray  # [variables]
    alarms: Sequence[float] = ()
    undecided: bool = False

    @property
    def answer(self) -> np.ndarray:
        """[classes] the probabilities at `time`."""
        return self.probability[self.times.searchsorted(self.time)]


@dataclass(frozen=True)
class Driver:
    """A variable, its contribution, and its course."""

    name: str
    contribution: float
    course: Course


@dataclass(frozen=True)
class Panel:
    """What the page shows of one series."""

    id: str
    series: ExplainedSeries
    when: str
    x: Axis  # in the unit that the page names
    y: Axis
    lines: dict[int, tuple[str, str]]  # class → SVG points up to the explained time, and after it
    drivers: list[Driver]


def highest_first(score: np.ndarray, cohort: Cohort) -> list[int]:
    """Order as many series as a page can hold by falling score. Ties keep their file's order."""
    order = np.argsort(-score[cohort.appearance], kind="stable")[:MOST_SERIES]
    return cohort.appearance[order].tolist()


def series_page(
    template: str,
    schema: Schema,
    cohort: Cohort,
    explained: Sequence[ExplainedSeries],
    *,
    parts: np.ndarray,
    drawn: Sequence[int],
    threshold: float | None,
    span: float = 0,
    **context: Any,
) -> str:
    """Render a page that lists `explained` in the order given.

    Args:
        parts: [series, variables] the contributions in the whole cohort, to rank variables by.
        drawn: The classes that get a line in every chart.
        span: The least length of each chart's time axis.
    """
    names = list(dict.fromkeys(schema.columns))
    unit, length = _time_unit(schema, max([span, *(one.time for one in explained)]))

    def panel(one: ExplainedSeries) -> Panel:
        x = Axis(0, one.times.max(initial=span) / length)
        y = probability_axis(one.probability[:, drawn].max(initial=threshold or 0))
        across, up = x.position(one.times / length), y.position(one.probability)
        sides = one.times <= one.time, one.times >= one.time
        lines: Any = {c: [polyline(across[s], up[s, c], steps=True) for s in sides] for c in drawn}
        order = np.argsort(-np.abs(one.parts), kind="stable")
        drivers = [
            Driver(
                names[v], one.parts[v], course(schema, cohort.series, one.index, names[v], one.time)
            )
            for v in order[:SHOWN_VARIABLES]
        ]
        if len(rest := order[SHOWN_VARIABLES:]):
            drivers.append(Driver(f"{len(rest)} more", one.parts[rest].sum(), Course("")))
        when = _when(schema, cohort, one, unit, length)
        return Panel(cohort.series.ids[one.index], one, when, x, y, lines, drivers)

    panels = [panel(one) for one in explained]
    importance = sorted(zip(names, np.abs(parts).mean(axis=0), strict=True), key=lambda p: -p[1])
    return render(
        template,
        panels=panels,
        total=len(cohort.series),
        threshold=threshold,
        unit=unit,
        unit_length=length,
        ranked=importance[:RANKED_VARIABLES],
        unranked=len(importance[RANKED_VARIABLES:]),
        widest=max([1e-9, *(abs(driver.contribution) for p in panels for driver in p.drivers)]),
        shown_variables=SHOWN_VARIABLES,
        **context,
    )


def _time_unit(schema: Schema, span: float) -> tuple[str, float]:
    """Name the unit for a page's times, with its length on the model's timeline.

    Bare numbers have no unit that we could know, so the name is empty for them.
    """
    if not schema.timeline.timestamps:
        return "hours" * schema.timeline.durations, 1
    units = {"days": 86400, "hours": 3600, "minutes": 60}
    return next((pair for pair in units.items() if span > 3 * pair[1]), ("seconds", 1))


def _when(schema: Schema, cohort: Cohort, one: ExplainedSeries, unit: str, length: float) -> str:
    """Give the explained time since the series' start, and on the user's own clock."""
    own = schema.timeline.user_time(one.time, cohort.starts[one.index], cohort.zoned)
    elapsed = np.format_float_positional(one.time / length, 3, fractional=False, trim="-")
    if isinstance(own, str):
        return f"{elapsed} {unit} ({own[:19].replace('T', ' ')}{' UTC' * cohort.zoned})"
    elapsed = f"{elapsed} {unit}" if unit else f"time {elapsed}"
    return elapsed if own == one.time else f"{elapsed} ({own:.12g} in your data)"
