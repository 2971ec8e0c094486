"""Times are believed, but for those beyond 1.5 horizons."""

import numpy as np
import pandas as pd
import pytest

from contime import InputError
from contime.data.readers import Reading, Schema, Timeline, read_new, read_training

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")
STAY = [0, 0.5, 4.75, 13, 21.25, 24]


def table(*series):
    rows = [(i, time, 1.5 + time % 7) for i, times in enumerate(series) for time in times]
    return pd.DataFrame(rows, columns=["id", "time", "x"])


def read(times, origin="zero", blank=()):
    """The used times of one series, its end, and the notes, under a horizon of 24."""
    rows = pd.concat([table(times), table(blank).assign(x=np.nan)]).astype(float)
    cohort = read_new(Schema(Reading(), Timeline(False, origin, 24), ("x",)), rows)
    return cohort.series.time.tolist(), cohort.series.end[0], " ".join(cohort.notes)


@pytest.mark.parametrize("origin", ["zero", "first"])
def test_a_time_beyond_one_and_a_half_horizons_is_unused_and_moves_no_clock(origin):
    assert read([0, 1, 36], origin) == ([0, 1], 36, "")
    for times, blank in (([0, 1, 36.5, 2400], []), ([0, 1], [9999])):
        used, end, notes = read(times, origin, blank)
        assert (used, end) == ([0, 1], 1)
        assert "beyond 1.5 horizons" in notes and "another unit" in notes and "'0'" in notes


@pytest.mark.parametrize(
    "times", [[0, 23], [19, 19.5], [0, 0.01, 0.02, 0.03, 0.04, 0.05], STAY * 2]
)
def test_gaps_late_starts_and_repeats_are_believed(times):
    assert read(times) == (sorted(times), max(times), "")


@pytest.mark.parametrize("blank", [-1e5, -0.5])
def test_a_row_without_a_value_starts_no_clock(blank):
    assert read(STAY, "first", [blank]) == (STAY, 24, "")


def test_values_from_before_the_start_are_known_at_zero():
    used, end, notes = read([-7000, -3, 2])
    assert (used, end) == ([0, 0, 2], 2) and "known at 0" in notes


def test_a_series_that_begins_after_the_horizon_has_no_observation():
    used, end, notes = read([25, 26])
    assert (used, end) == ([], 0) and "no usable observation" in notes


def test_yearly_visits_are_used_beside_monthly_ones():
    rows = table(*[range(0, 900, 30)] * 8, *[range(0, 2500, 365)] * 2)
    _, cohort = read_training(rows, [0, 1] * 5, horizon=365)
    assert cohort.left_out == 0 and cohort.series.time[-4:].tolist() == [0, 365, 0, 365]


def test_a_few_long_series_do_not_stretch_the_horizon():
    schema, cohort = read_training(table(*[STAY] * 39, [*STAY, 9999]), [0, 1] * 20)
    assert schema.timeline.horizon == 24
    assert len(cohort.notes) == 1 and "'39'" not in cohort.notes[0]  # a model file names no id


def test_given_starts():
    rows, labels = table([99, 103, 110], [7, 12]), pd.DataFrame({"id": [0, 1], "label": [0, 1]})
    reading = Reading(start="came")
    _, cohort = read_training(rows, labels.assign(came=[100, 2]), reading=reading)
    assert cohort.series.time.tolist() == [0, 3, 10, 5, 10]
    with pytest.raises(InputError, match="no start for series '1'"):
        read_training(rows, labels.assign(came=[100, None]), reading=reading)
