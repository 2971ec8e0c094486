"""Times as users write them, origins and horizons."""

from datetime import timedelta

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime import Dialect, InputError, InputNotice
from contime.data.readers import Reading, read_new, read_training
from contime.data.readers.values.timestamps import parse_many, parse_timestamp

AFTERNOON = 1711893900 * 10**6  # 2024-03-31 14:05 UTC


def table(times, ids="a"):
    return pd.DataFrame({"id": ids, "time": times, "x": [1.5 * i for i in range(len(times))]})


def trained(times, horizon=None, origin="auto", **dialect):
    """Six series with these times."""
    own = table(times)
    rows = pd.concat([own.assign(id=i, x=own["x"] + i % 4) for i in range(6)], ignore_index=True)
    reading, labels = Reading(dialect=Dialect(**dialect)), [0, 1] * 3
    return read_training(rows, labels, static=None, reading=reading, horizon=horizon, origin=origin)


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
        ("20240331140500", False),
        (20240331140500, False),
        (202403311405.0, False),
        ("20240331160500.000+0200", True),
        ("2024-03-31T14:05:00Z", True),
        ("2024-03-31 16:05:00+02", True),
        ("2024-03-31 14:05:00 UTC", True),
        ("31/03/2024 08:35 -0530", True),
    ],
)
def test_spellings_of_one_moment(text, zoned):
    found = trained([text], "1h")[1]
    assert (found.starts[0], found.zoned) == (AFTERNOON, zoned)


def test_midnight_in_its_three_spellings():
    assert not trained(["2024-03-30 24:00", "3/31/2024 12:00 AM", "2024-03-31"], "1h")[
        1
    ].series.time.any()


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/02/2024", "03/02/2024"], "row 0: '01/02/2024' may be day-first or month-first"),
        (["24/01/05"], "may be day-first"),
        (["13/02/2024", "02/14/2024"], "row 1: .* valid day-first timestamp"),
        (["2024-02-30"], "row 0: time '2024-02-30' is neither"),
        (["2024-03-31 14:05 CST"], "is neither"),
        (["14:05", "14:50"], "look like times of day"),
        (["00:05", "01:05", "soon"], "row 2: .* not a duration"),
        ([20240331, 20240401], "date without separators"),
        (["2024-03-31 14:05", "2024-03-31 15:05Z"], "row 1: .* only one has a time zone"),
    ],
)
def test_times_that_cannot_be_trusted(times, message):
    with pytest.raises(InputError, match=message):
        trained(times)


def test_one_date_or_the_option_settles_the_order():
    for times, dates, days in [
        (["01/02/2024", "13/02/2024"], None, 12),
        (["01/02/2024", "03/02/2024"], "day-first", 2),
        (["01/02/2024", "03/02/2024"], "month-first", 60),
    ]:
        assert trained(times, dates=dates)[1].series.time[1] == days * 86400


def test_elapsed_time_is_true_across_a_clock_change():
    text = ["2024-03-31T01:30+01:00", "2024-03-31T03:30+02:00"]
    for times in (text, pd.to_datetime(text, utc=True).tz_convert("Europe/Berlin")):
        schema, cohort = trained(times)
        assert cohort.series.time[:2].tolist() == [0, 3600]
        halt = schema.timeline.user_time(1800, cohort.starts[0], True)
        assert halt == "2024-03-31T01:00:00.000000+00:00"


@pytest.mark.parametrize(
    "times",
    [
        ["-00:30", "01:30", "36:15"],
        ["-0:30:00", "1:30:00.0", "1 day, 12:15:00"],
        ["-1 days +23:30:00", "0 days 01:30:00", "1 days 12:15:00"],
        pd.to_timedelta([-30, 90, 2175], "min"),
    ],
)
def test_durations_are_hours(times):
    with pytest.warns(InputNotice, match="known at 0"):
        schema, cohort = trained(times, "2d")
    assert (schema.timeline.horizon, *cohort.series.time[:3]) == (48, 0, 1.5, 36.25)


@pytest.mark.parametrize("times", [[1.7e9, 1.7e9 + 60], [-60, 0]])
def test_epoch_times_and_countdowns_count_from_each_series_first(times):
    with pytest.warns(InputNotice, match="counted from its own first time"):
        schema, cohort = trained(times)
    assert (schema.timeline.origin, schema.timeline.horizon) == ("first", 60)
    assert schema.timeline.user_time(30, cohort.starts[0], False) == times[0] + 30


def test_times_of_another_kind_than_the_models():
    schema = trained([0.5, 48])[0]
    for time, kind in [("2024-03-31", "timestamps"), ("01:30", "durations")]:
        with pytest.raises(InputError, match=f"are {kind}, but the model was fitted on numbers"):
            read_new(schema, table([time]))


def test_a_horizon_has_a_unit_where_the_times_have_one():
    stamps, numbers = ["2024-03-01", "2024-03-03"], [0, 2]
    for horizon in ("48h", "2 days", "2880min", timedelta(days=2)):
        assert trained(stamps, horizon)[0].timeline.horizon == 172800
    assert trained(numbers, "2.5")[0].timeline.horizon == 2.5
    for times, horizon in [(stamps, 48), (stamps, "2m"), (numbers, "48h"), (numbers, 0)]:
        with pytest.raises(InputError, match="horizon"):
            trained(times, horizon)


@pytest.mark.parametrize("times", [["2024-03-31", "NA"], pd.to_datetime(["2024-03-31", None])])
def test_a_measurement_needs_its_time(times):
    with pytest.raises(InputError, match="row 1: the time is missing"):
        read_new(trained(["2024-03-01", "2024-03-03"])[0], table(times))


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(
        ["2024-02-29", "2023-02-29", "1969-12-31", "0000-01-01", "13/2/2024", "1.2.24"]
    ),
    st.sampled_from(["", "T14", " 14:05", " 24:00", " 23:59:60", "T14:05:09", " 2:05", "T1405"]),
    st.sampled_from(["", "", ".5", ".", ".123456", ".1234567", " PM"]),
    st.sampled_from(["", "", "Z", "+02", "-0330", "+05:45", "+24:00", "+02:60", "+2"]),
    st.sampled_from([None, "day-first", "month-first"]),
)
def test_timestamps_read_at_once_are_those_read_one_by_one(day, clock, more, zone, dates):
    if found := parse_many(pa.array([text := day + clock + more + zone]), dates):
        assert (found[0].item(), found[1]) == parse_timestamp(text, dates)


@pytest.mark.parametrize(
    ("text", "zoned", "dates"),
    [
        ("2024-03-31 14:05", False, None),
        ("2024-03-31T16:05:00+02:00", True, None),
        ("31.03.2024 14:05", False, "day-first"),
        ("3/31/2024 2:05 PM UTC", True, "month-first"),
    ],
)
def test_the_commonest_timestamps_are_read_at_once(text, zoned, dates):
    assert parse_many(pa.array([text]), None) == (AFTERNOON, zoned, dates)
