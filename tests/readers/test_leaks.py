"""Nothing that gives the outcome away reaches a model, and what measures a patient does."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from contime import InputError, InputNotice
from contime.data.readers import Reading, read_labelled, read_new, read_training
from contime.data.readers.padding import ks_test

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")
STEPS = 6


def each(values):
    return np.repeat(np.asarray(values), STEPS)


# From a generator and the number of series, a column of a wide table.
KEYS = {
    "row number": lambda r, n: 70_000 + np.arange(n * STEPS),
    "shuffled row number": lambda r, n: r.permutation(n * STEPS),
    "row key with gaps": lambda r, n: np.cumsum(r.integers(1, 5000, n * STEPS)),
    "order number": lambda r, n: np.repeat(np.cumsum(r.integers(1, 50, n * STEPS // 2)), 2),
    "series number": lambda r, n: each(r.permutation(n)),
    "rising series number": lambda r, n: each(np.cumsum(r.integers(1, 90, n))),
    "long patient number": lambda r, n: each(r.choice(r.integers(10**7, 10**8, n // 2), n)),
    "short patient number": lambda r, n: each(r.permutation(5001 + np.arange(n) // 3)),
    "fraction of the file": lambda r, n: np.linspace(0, 1, n * STEPS),
    "patients in turn": lambda r, n: each(np.arange(n) // 2),
}
MEASURES = {
    "age": lambda r, n: each(r.integers(18, 91, n)),
    "age in days": lambda r, n: each(r.integers(7000, 33_000, n)),
    "birth weight": lambda r, n: each(r.normal(3400, 500, n).round()),
    "year of birth": lambda r, n: each(r.integers(1930, 2005, n)),
    "flat score": lambda r, n: each(r.integers(0, 20, n)),
    "score": lambda r, n: each(r.binomial(40, 0.35, n)),
    "cumulative dose": lambda r, n: r.integers(1, 500, (n, STEPS)).cumsum(axis=1).ravel(),
    "large cumulative dose": lambda r, n: r.integers(1, 10**5, (n, STEPS)).cumsum(axis=1).ravel(),
    "red cells": lambda r, n: each(r.normal(450, 50, n).round() * 10_000),
    "platelets": lambda r, n: r.integers(150_000, 400_000, n * STEPS),
    "pressure": lambda r, n: r.normal(120, 20, n * STEPS).round(),
}


@pytest.mark.parametrize("kind", [*KEYS, *MEASURES])
@settings(max_examples=6, derandomize=True, deadline=None)
@given(seed=st.integers(0, 999), series=st.sampled_from([24, 60, 300]))
def test_identifiers_are_left_out_whatever_their_name_and_measures_stay(ward, kind, seed, series):
    table, labels = ward(series, STEPS)
    table["x"] = (KEYS | MEASURES)[kind](np.random.default_rng(seed), series)
    forms = [(table, None), (table.melt(["id", "time"]), None)]
    if (table.groupby("id")["x"].nunique() == 1).all():
        forms.append((table.drop(columns="x"), table[["id", "x"]].drop_duplicates()))
    for observed, static in forms:
        schema, _ = read_training(observed, labels, static=static)
        assert ("x" in schema.left_out) == (kind in KEYS) != ("x" in schema.variables)


def test_names_tell_where_values_cannot_and_use_overrides(ward):
    table, labels = ward(24, STEPS)
    values = each(np.random.default_rng(0).choice([3, 18, 20, 31, 44, 47, 52, 68, 71, 90], 24))
    keys = ["patient_id", "PatientID", "MRN", "subject", "bed no", "encounternumber"]
    measures = ["fluid", "opioid", "num_admissions", "charlson_index", "patient_age"]
    keys += ["icu_stay", "hospital_number"]
    measures += ["sbp_at_admission", "glucose_adm", "pulse first visit", "cd4_number"]
    table = table.assign(**dict.fromkeys(keys + measures, values), unit_id=values % 3)
    table["age"] = each(20 + np.arange(24))
    with pytest.warns(InputNotice, match="left out .*: it identifies series or patients; --use"):
        assert set(read_training(table, labels)[0].left_out) == set(keys)
    assert "MRN" in read_training(table, labels, reading=Reading(use="mrn"))[0].variables


def test_a_name_neither_hides_a_row_key_nor_makes_one_of_a_measurement(ward):
    table, labels = ward(24, STEPS)
    measured = dict.fromkeys(["PT", "NO", "glucose_sample"], table["pulse"])
    table = table.assign(**measured, row_count=np.arange(len(table)))
    assert list(read_training(table, labels)[0].left_out) == ["row_count"]


def test_wards_with_a_few_series_each_are_no_patients(ward):
    table, labels = ward(48, STEPS)
    static = labels[["id"]].assign(ward=[f"W{number % 12}" for number in range(48)])
    schema, cohort = read_training(table, labels, static=static)
    assert "ward=w11" in schema.variables and len(set(cohort.groups)) == 48


def test_short_scattered_numbers_that_recur_are_patients(ward):
    table, labels = ward(160, STEPS)
    generator = np.random.default_rng(0)
    numbers = np.tile(generator.choice(np.arange(100, 1000), 40, replace=False), 4)
    schema, cohort = read_training(table.assign(x=each(numbers)), labels)
    assert schema.variables == ("pulse",) and cohort.groups.tolist() == [*range(40)] * 4


def test_a_word_among_them_does_not_hide_identifiers(ward):
    table, labels = ward(24, STEPS)
    table["x"] = each(np.array(["unknown", *range(880_001, 880_024)], object))
    assert read_training(table, labels)[0].variables == ("pulse",)


def test_a_patients_series_share_a_group(ward):
    table, labels = ward(60, STEPS)
    patient = np.arange(60) % 20
    codes = labels.assign(who=[f"P{number:03}" for number in patient])
    fits = [
        read_training(table, codes, reading=Reading(group="who")),
        read_training(table, labels, static=codes.drop(columns="label")),
        read_training(table.assign(x=each(10_000_000 + patient)), labels),
    ]
    for schema, cohort in fits:
        assert schema.variables == ("pulse",) and cohort.groups.tolist() == patient.tolist()


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.permutations(list(range(12)) * 2 + [0, 0, 12]))
def test_copies_of_a_series_share_a_group(ward, originals):
    table = ward(13, 8)[0].set_index("id")
    copies = [table.loc[101 + old].assign(id=new) for new, old in enumerate(originals)]
    groups = read_training(pd.concat(copies, ignore_index=True), np.arange(27) % 2)[1].groups
    assert groups.tolist() == pd.factorize(np.array(originals))[0].tolist()


def test_copies_that_were_cut_short_share_a_group(ward):
    table = ward(10, 12)[0].assign(pulse=np.random.default_rng(0).normal(80, 9, 120))
    cut = table.query("time < 9").assign(id=lambda rows: rows["id"] + 100)
    groups = read_training(pd.concat([table, cut]), np.arange(20) % 2)[1].groups
    assert groups.tolist() == [*range(10)] * 2


def test_zeros_that_end_an_array_s_series_are_named():
    X = np.random.default_rng(0).normal(size=(8, 2, 6))
    X[::2, :, 3:] = 0
    with pytest.warns(InputNotice, match="4 series end in steps of zeros"):
        read_training(X, np.arange(8) % 2)


def test_a_series_is_a_copy_however_often_it_comes(ward):
    table = ward(20, 12)[0]
    copies = [table.query("id == 101").assign(id=new) for new in range(200, 220)]
    groups = read_training(pd.concat([table, *copies]), np.arange(40) % 2)[1].groups
    assert groups.tolist() == [*range(20)] + [0] * 20


@pytest.mark.parametrize("form", ["wide", "long", "coded", "with an age"])
def test_empty_rows_that_end_the_series_of_one_class_are_padding(ward, form):
    table, labels = ward(40, 12)
    ends = np.where(labels["label"], np.resize([3, 5, 8], 40), 11)
    over = table["time"] > np.repeat(ends, 12)
    table["pulse"] = table["pulse"].mask(over, -1 if form == "coded" else np.nan)
    if form == "with an age":
        table["age"] = table["id"] - 80
    table = table.melt(["id", "time"]) if form == "long" else table
    with pytest.warns(InputNotice, match="the empty rows that end 20 series .* count as padding"):
        schema, cohort = read_training(table, labels, reading=Reading(missing=-1))
    assert cohort.series.end.tolist() == ends.tolist()
    assert (cohort.series.time <= ends[cohort.series.owner]).all()
    assert read_labelled(schema, table, labels).series.end.tolist() == ends.tolist()
    assert (read_new(schema, table).series.end == 11).all()


def test_empty_rows_still_show_that_a_series_was_watched(ward):
    table, labels = ward(40, 12)
    ill, time = table["id"] % 2 == 1, table["time"]
    forms = {
        "both classes fall silent": table.mask((table["id"] < 121) & (time > 5)),
        "one closing row": table.mask(ill & (time > 5))[~(ill & time.between(6, 10))],
        "sparse": table.mask((time > 0) & (ill | (time != 6))),
    }
    for name, form in forms.items():
        given = table.loc[form.index].assign(pulse=form["pulse"])
        assert (read_training(given, labels)[1].series.end == 11).all(), name


def test_series_that_are_alike_because_the_data_is_coarse_are_no_copies(ward):
    table, labels = ward()
    assert len(set(read_training(table.assign(pulse=table["id"] % 2), labels)[1].groups)) == 24


def test_a_labels_table_gives_no_outcome_away_as_a_static_table(ward, listing):
    table, labels = ward()
    outcomes = labels.assign(
        sex=np.resize(list("FFM"), 24),
        Length_of_stay=np.resize([3.5, 8, 2], 24),
        Survival=np.resize([-1, 9, 40], 24),
        x=np.where(labels["label"], "ward", "home"),
        time=np.resize([2.5, 30.5, 7], 24),
        left="2031-05-06 12:00",
    )
    schema, cohort = read_training(table, outcomes)
    assert schema.variables == ("pulse",)
    assert listing(read_new(schema, table, static=outcomes)) == listing(cohort)
    schema, _ = read_training(table, outcomes, static=outcomes)
    assert schema.variables == ("pulse", "sex=f", "sex=m")


@pytest.fixture
def events(ward):
    """Series 101 to 106 have their event at these times, and the other four have none."""
    table, labels = ward(10, STEPS)
    onset = np.array([0, 2, 3, 3, 5, 2] + [np.nan] * 4)
    return table, labels.assign(label=np.where(onset >= 0, "ill", "well"), onset=onset)


def test_nothing_from_an_event_on_is_used(events, listing):
    table, labels = events
    reading = Reading(event_time="onset")
    with pytest.warns(InputNotice, match="left out 1 series, as their event is not after"):
        schema, cohort = read_training(table, labels, reading=reading, horizon=4)
    assert schema.reading.positive == "ill"
    assert cohort.events.tolist() == [2, 3, 3, np.inf, 2] + [np.inf] * 4
    assert cohort.labels.tolist() == ["ill"] * 3 + ["well", "ill"] + ["well"] * 4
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
    with pytest.raises(InputError, match="the event times are numbers, but"):
        read_training(dated, labels, reading=reading)
    labels["onset"] = day + pd.to_timedelta(labels["onset"], "h")
    schema, cohort = read_training(dated, labels, reading=reading)
    assert cohort.events[:3].tolist() == [3 * 3600, 4 * 3600, 4 * 3600]
    with pytest.raises(InputError, match=r"no column 'came' for --start .* as --static"):
        read_new(schema, dated)


@pytest.mark.parametrize(("sizes", "shift"), [((8, 9), 2), ((40, 300), 0.5), ((900, 3000), 0.1)])
def test_the_test_of_two_samples_is_scipys(sizes, shift):
    some, others = (np.random.default_rng(n).normal(size=n).round(1) for n in sizes)
    theirs = ks_2samp(some + shift, others, method="asymp")
    assert ks_test(some + shift, others) == pytest.approx(
        (theirs.statistic, theirs.pvalue), rel=0.01
    )
