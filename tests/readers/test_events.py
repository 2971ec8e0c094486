"""Events cut their series and never change a label, and stays are read whole for risk."""

import numpy as np
import pandas as pd
import pytest

from contime import InputError, InputNotice
from contime.data.readers import Reading, read_labelled, read_new, read_training

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")
STEPS = 6


def each(values):
    return np.repeat(np.asarray(values), STEPS)


@pytest.fixture
def events(ward):
    """Series 101 to 106 have their event at these times, and the other four have none."""
    table, labels = ward(10, STEPS)
    onset = np.array([0, 2, 3, 3, 5, 2] + [np.nan] * 4)
    return table, labels.assign(label=np.where(onset >= 0, "ill", "well"), onset=onset)


def test_nothing_from_an_event_on_is_used(events, listing):
    table, labels = events
    reading = Reading(event_time="onset")
    with pytest.warns(InputNotice, match="left out 1 series that have no observation before"):
        schema, cohort = read_training(table, labels, reading=reading, horizon=4)
    assert schema.reading.positive == "ill"
    assert cohort.events.tolist() == [2, 3, 3, 5, 2] + [np.inf] * 4
    assert cohort.labels.tolist() == ["ill"] * 5 + ["well"] * 4 and cohort.left_out == 1
    assert cohort.series.end == pytest.approx([2, 3, 3, 5, 2, 5, 5, 5, 5])
    assert (cohort.series.end < cohort.events).all()
    assert cohort.series.ids[cohort.appearance].tolist() == [str(n) for n in range(102, 111)]

    after = table["time"] >= each(labels["onset"])
    spoilt = table.assign(pulse=table["pulse"].astype(object).mask(after, "arrest"))
    again = read_training(spoilt, labels, reading=reading, horizon=4)
    assert again[0] == schema and listing(again[1]) == listing(cohort)
    assert listing(read_labelled(schema, table, labels)) == listing(cohort)


def test_a_label_that_turns_positive_is_an_event(events, listing):
    table, labels = events
    expected = read_training(table, labels, reading=Reading(event_time="onset"))[1]
    turning = table.assign(label=np.where(table["time"] >= each(labels["onset"]), "ill", "well"))
    for X, y in ((turning[::-1], None), (table, turning.drop(columns="pulse"))):
        schema, cohort = read_training(X, y)
        assert listing(cohort) == listing(expected) and schema.variables == ("pulse",)
        assert cohort.events.tolist() == expected.events.tolist()
        assert cohort.labels.tolist() == expected.labels.tolist()
    steady = read_labelled(schema, turning[turning["id"].isin([101, 110])], None)
    assert steady.series.ids.tolist() == ["110"]


def test_event_times_are_on_the_clock_of_the_observations(events):
    table, labels = events
    day = pd.Timestamp("2031-05-06")
    dated = table.assign(time=day + pd.to_timedelta(table["time"], "h"))
    reading = Reading(event_time="onset", start="came")
    labels["came"] = day - pd.Timedelta("1h")
    with pytest.raises(InputError, match="'onset' and the observations' times are numbers and"):
        read_training(dated, labels, reading=reading)
    labels["onset"] = day + pd.to_timedelta(labels["onset"], "h")
    schema, cohort = read_training(dated, labels, reading=reading)
    assert cohort.events[:3].tolist() == [3 * 3600, 4 * 3600, 4 * 3600]
    with pytest.raises(InputError, match=r"no column 'came' for --start .* as --static"):
        read_new(schema, dated)


def test_an_event_long_after_the_horizon_stays_an_event_and_moves_no_clock(events):
    table, labels = events
    labels["onset"] += 500
    table = pd.concat([table, table[table["time"] == 0].assign(time=900)])
    _, cohort = read_training(table, labels, reading=Reading(event_time="onset"), horizon=5)
    assert cohort.labels.tolist() == labels["label"].tolist()
    assert cohort.events[:2].tolist() == [500, 502] and (cohort.series.end == 5).all()


def test_with_no_label_a_stay_is_positive_if_it_has_an_event_time(events):
    table, labels = events
    onsets = labels[["id", "onset"]].dropna()
    schema, cohort = read_training(table, onsets, reading=Reading(event_time="onset"), rolling=True)
    assert cohort.labels.tolist() == ["1"] * 5 + ["0"] * 4 and schema.reading.positive == "1"
    assert np.diff(cohort.times.offsets).tolist() == [2, 3, 3, 5, 2, 6, 6, 6, 6]


def test_stays_with_a_label_in_each_row_are_read_whole(ward):
    table = ward(2, STEPS)[0].assign(label=[1, 1, 0, 0, 1, 1] + [0] * 6)
    table.loc[[3, 11], "pulse"] = np.nan
    schema, cohort = read_training(table[::-1], None, reading=Reading(positive=1), rolling=True)
    assert schema.timeline.horizon == 5 and cohort.events.tolist() == [0, np.inf]
    assert cohort.row_labels.value.tolist() == table["label"].tolist()
    assert cohort.times.time.tolist() == table["time"].tolist() and len(cohort.series.time) == 10

    times = [0, 10, 20, 30, 41, 42]  # only the last gap but one is over twice the longest stay
    later = read_new(schema, table[:6].assign(time=times))
    assert later.times.time.tolist() == times[:4] and later.series.end.tolist() == [30]
    assert "gap of over twice the longest training stay (5)" in later.notes[0]


def test_rolling_risk_needs_the_time_of_the_events(ward):
    with pytest.raises(InputError, match=r"nothing says when the events happen.*--event-time"):
        read_training(*ward(), rolling=True)
