"""Describe how one variable went in one series, in words and as a small line chart."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from contime.data.readers import Schema
from contime.data.series import SeriesSet
from contime.pages.charts import Axis, polyline

MOST_WORDS = 4  # of a category's course


@dataclass(frozen=True)
class Course:
    """A variable's observations up to some time."""

    text: str
    points: str = ""  # of an SVG line, for numbers that were measured over time


def course(schema: Schema, series: SeriesSet, index: int, name: str, until: float) -> Course:
    """Summarise what series `index` holds of the user's variable `name`, up to a time."""
    inputs = [column for column, title in enumerate(schema.columns) if title == name]
    variable = next(each for each in schema.own if inputs[0] in each.inputs)
    suffixes = dict(zip(variable.inputs, variable.suffixes, strict=True))
    rows = slice(series.offsets[index], series.offsets[index + 1])
    time, column, value = series.time[rows], series.variable[rows], series.value[rows]
    seen = (time <= until) & np.isin(column, inputs)
    if variable.event:
        count = int(seen.sum())
        return Course({0: "not recorded", 1: "recorded once"}.get(count, f"recorded {count} times"))

    number = seen & np.isin(column, [each for each in inputs if "=" not in suffixes[each]])
    indicators = column[seen & ~number & (value != 0)]  # a category's other words are at 0
    words = [suffixes[each].removeprefix("=") for each, _ in groupby(indicators)]
    if len(words) > MOST_WORDS:
        words[1 : 2 - MOST_WORDS] = ["…"]
    parts = filter(None, [_numbers(value[number]), " → ".join(words)])
    text = "; ".join(parts) or ("not given" if variable.static else "not measured")
    if len(np.unique(value[number])) < 2:
        return Course(text)
    height = Axis(value[number].min(), value[number].max()).position(value[number])
    return Course(text, polyline(Axis(0, until).position(time[number]), height))


def _numbers(values: np.ndarray) -> str:
    """Give the first and the last value, and any extreme that lies beyond both."""
    if len(np.unique(values)) < 2:
        return "".join(f"{value:.5g}" for value in values[:1]) + " throughout" * (len(values) > 1)
    ends = values[0], values[-1]
    extremes = {"lowest": values.min(), "highest": values.max()}
    beyond = [f"{word} {value:.5g}" for word, value in extremes.items() if value not in ends]
    return ", ".join([f"{ends[0]:.5g} → {ends[1]:.5g}", *beyond])
