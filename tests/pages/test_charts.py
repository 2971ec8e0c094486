"""The axes, lines and wording that the pages share."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime.pages.charts import MOST_POINTS, polyline, probability_axis
from contime.pages.rendering import class_names, percent


@settings(derandomize=True, deadline=None)
@given(st.floats(0.001, 1))
def test_the_largest_probability_fills_half_of_its_axis(largest):
    axis = probability_axis(largest)
    assert 50 <= axis.position(largest) <= 100 + 1e-9
    assert axis.high <= 1 and axis.ticks[0] == 0 and 2 <= len(axis.ticks) <= 6


def test_a_long_line_keeps_a_single_peak():
    heights = np.zeros(10_000)
    heights[4321] = 100
    points = polyline(np.linspace(0, 100, len(heights)), heights).split()
    assert "43.2,0.0" in points and len(points) <= MOST_POINTS + 2


def test_steps_hold_each_height_until_the_next():
    line = polyline(np.array([0.0, 50]), np.array([10.0, 30]), steps=True)
    assert line == "0.0,90.0 50.0,90.0 50.0,70.0"


@pytest.mark.parametrize(
    ("classes", "column", "names"),
    [
        ([0, 1], "died", ["died = 0", "died = 1"]),
        (["No", "Yes"], None, ["label = No", "label = Yes"]),
        (["admit", "home"], "outcome", ["admit", "home"]),
    ],
)
def test_coded_classes_get_their_columns_name(classes, column, names):
    assert class_names(classes, column) == names


def test_no_probability_is_shown_as_certain():
    assert list(map(percent, [0, 0.0234, 1])) == ["under 0.1%", "2.3%", "over 99.9%"]
