"""Timestamps, origins and horizons."""

from datetime import timedelta

import pandas as pd
import pytest

from contime import Dialect, InputError, InputNotice
from contime.data.readers import Timeline, read_observations

AFTERNOON = 1711893900 * 10**6  # 2024-03-31 14:05 UTC


def observed(times, ids="a", **dialect):
    return read_observations(pd.DataFrame({"id": ids, "time": times, "x": 1}), Dialect(**dialect))


@pytest.mark.parametrize(
    ("text", "zoned"),
    [
        ("2024-03-31 14:05", False),
        ("2024-03-31T14:05:00.000", False),
        ("2024/3/31 14:05", False),
        ("31.03.2024 14:05", False),
        ("3/31/2024 2:05 PM", False),
        ("31-Mar-24 14:05", False),
        ("31MAR2024:14:05:00", False),
        ("Sun, March 31st, 2024 at 2:05 p.m.", False),
        ("2024-03-31T14:05:00Z", True),
        ("2024-03-31 16:05:00+02", True),
        ("2024-03-31 14:05:00 UTC", True),
        ("31/03/2024 08:35 -0530", True),
    ],
)
def test_spellings_of_one_moment(text, zoned):
    found = observed([text])
    assert (found.time[0], found.zoned) == (AFTERNOON, zoned)


def test_midnight_in_its_three_spellings():
    assert len(set(observed(["2024-03-30 24:00", "3/31/2024 12:00 AM", "2024-03-31"]).time)) == 1


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/02/2024", "03/02/2024"], "row 0: '01/02/2024' may be day-first or month-first"),
        (["24/01/05"], "may be day-first"),
        (["13/02/2024", "02/14/2024"], "row 1: .* valid day-first timestamp"),
        (["2024-02-30"], "row 0: time '2024-02-30' is neither"),
        (["2024-03-31 14:05 CST"], "is neither"),
        (["14:05"], "is neither"),
        (["2024-03-31 14:05", "2024-03-31 15:05Z"], "row 1: .* only one has a time zone"),
        (["2024-03-31", "NA"], "row 1: the time is missing"),
        (pd.to_datetime(["2024-03-31", None]), "row 1: the time is missing"),
    ],
)
def test_times_that_cannot_be_trusted(times, message):
    with pytest.raises(InputError, match=message):
        observed(times)


def test_one_date_or_the_option_settles_the_order():
    day = 86400 * 10**6
    for found, days in [
        (observed(["01/02/2024", "13/02/2024"]), 12),
        (observed(["01/02/2024", "03/02/2024"], dates="day-first"), 2),
        (observed(["01/02/2024", "03/02/2024"], dates="month-first"), 60),
    ]:
        assert found.time[1] - found.time[0] == days * day


def test_elapsed_time_is_true_across_a_clock_change():
    text = ["2024-03-31T01:30+01:00", "2024-03-31T03:30+02:00"]
    for times in (text, pd.to_datetime(text, utc=True).tz_convert("Europe/Berlin")):
        found = observed(times)
        timeline = Timeline.infer(found)
        assert timeline.series(found).time.tolist() == [0, 3600]
        assert timeline.user_time(1800, found.first[0], True) == "2024-03-31T01:00:00.000000+00:00"


@pytest.mark.parametrize("times", [[1.7e9, 1.7e9 + 60], [-20, 40]])
def test_epoch_and_negative_times_count_from_each_series_first(times):
    found = observed(times)
    with pytest.warns(InputNotice, match="counted from its own first time"):
        timeline = Timeline.infer(found)
    assert timeline == Timeline(False, "first", 60)
    assert timeline.user_time(30, found.first[0], False) == times[0] + 30


def test_times_that_do_not_fit_a_fitted_timeline():
    timeline = Timeline.infer(observed([0.5, 48]))
    assert timeline == Timeline(False, "zero", 48)
    for times, message in [
        ([3, -1], "row 1: time -1 is negative"),
        ([1.7e9], "nothing is measured before the horizon"),
        (["2024-03-31"], "are timestamps, but the model was fitted on numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            timeline.series(observed(times))
    with pytest.warns(InputNotice, match="75% of the observations lie after"):
        timeline.series(observed([0, 60, 120, 180]))


def test_one_long_series_does_not_stretch_the_default_horizon():
    found = observed([0] * 30 + [47.2] * 29 + [1e6], list(range(30)) * 2)
    assert Timeline.infer(found).horizon == 48


def test_a_horizon_has_a_unit_exactly_when_times_are_timestamps():
    stamps, numbers = observed(["2024-03-01", "2024-03-03"]), observed([0, 2])
    for horizon in ("48h", "2 days", "2880min", timedelta(days=2)):
        assert Timeline.infer(stamps, horizon).horizon == 172800
    assert Timeline.infer(numbers, "1.5").horizon == 1.5
    for found, horizon in [(stamps, 48), (stamps, "2m"), (numbers, "48h"), (numbers, 0)]:
        with pytest.raises(InputError, match="horizon"):
            Timeline.infer(found, horizon)


def test_variables_are_matched_to_the_models_by_name():
    found = read_observations(pd.DataFrame({"id": "a", "time": [0], "B": 2, "new": 3}))
    timeline = Timeline(False, "zero", 1)
    with pytest.warns(InputNotice) as notices:
        series = timeline.series(found, ("a", "b"))
    assert (series.variable.tolist(), series.value.tolist()) == ([1], [2])
    assert "not seen in training: 'new'" in str(notices[0].message)
    assert "'a' are never measured" in str(notices[1].message)
    with pytest.raises(InputError, match="none of its variables"):
        timeline.series(found, ("c",))
