"""Conventional names are honoured, nothing else is guessed, and splits keep patients whole."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime.data.readers import Reading, read_labelled, read_notes, read_training

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")
STEPS = 6


def each(values):
    return np.repeat(np.asarray(values), STEPS)


# From a generator and the number of series, an attribute that looks like a key and is none.
PREDICTORS = {
    "birthweight": lambda r, n: r.normal(3400, 500, n).round(),
    "PT": lambda r, n: r.integers(10, 30, n),
    "urine_sg": lambda r, n: r.integers(1002, 1035, n),
    "admission_number": lambda r, n: r.integers(1, 9, n),
    "severity": lambda r, n: np.sort(r.integers(0, 60, n)),
    "stage": lambda r, n: [f"T{t}N{t % 3}" for t in r.integers(0, 12, n)],
    "prior_readmissions": lambda r, n: r.integers(0, 4, n),
    "predicted_mortality": lambda r, n: r.random(n),
    "los_angeles": lambda r, n: r.integers(0, 2, n),
}


def test_predictors_are_used_whatever_their_names_and_values(ward):
    table, labels = ward(120, STEPS)
    random = np.random.default_rng(0)
    baseline = labels.assign(**{name: make(random, 120) for name, make in PREDICTORS.items()})
    table["platelets"] = random.integers(150, 400, len(table)) * 1000
    schema, _ = read_training(table, baseline, static=baseline)
    assert set(schema.attributes) == set(PREDICTORS) and schema.measured == ["platelets", "pulse"]
    assert list(schema.left_out) == ["label"]


@pytest.mark.parametrize("form", ["wide", "long", "static"])
def test_conventional_names_are_left_out_of_every_table_until_use_names_them(ward, form):
    table, labels = ward()
    names = ["Subject ID", "MRN", "RecordID", "hadm-id", "Length_of_stay", "LOS", "disposition"]
    static = labels[["id"]].assign(**dict.fromkeys(names, np.arange(24)))
    if form != "static":
        table, static = table.merge(static), None
    table = table.melt(["id", "time"]) if form == "long" else table
    schema, cohort = read_training(table, labels, static=static)
    assert schema.variables == ("pulse",) and set(schema.left_out) == set(names)
    assert any("'LOS'" in note and "outcome" in note for note in cohort.notes)
    assert (
        "LOS" in read_training(table, labels, static=static, reading=Reading(use="los"))[0].columns
    )


def test_a_birth_starts_no_clock(ward):
    table, labels = ward()
    table = table.melt(["id", "time"])
    table["time"] = pd.Timestamp("2031-05-06") + pd.to_timedelta(table["time"], "h")
    births = labels[["id"]].assign(time=pd.Timestamp("1960-01-01"), variable="MEDS_BIRTH")
    schema, cohort = read_training(pd.concat([births, table]), labels)
    assert schema.timeline.horizon == 3 * 3600 and (cohort.series.end == 3 * 3600).all()


def test_a_patient_column_groups_the_series_from_any_table(ward):
    table, labels = ward(60, STEPS)
    patient = np.arange(60) % 20
    named = labels.assign(PatientID=[f"P{number:03}" for number in patient])
    wide = table.assign(person_id=each(patient))
    for X, y, static, reading in [
        (table, named, None, Reading()),
        (table, labels, named.drop(columns="label"), Reading()),
        (wide, labels, None, Reading()),
        (wide.melt(["id", "time"]), labels, None, Reading()),
        (table, named.assign(who=patient, PatientID=0), None, Reading(group="who")),
    ]:
        schema, cohort = read_training(X, y, static=static, reading=reading)
        assert schema.variables == ("pulse",) and cohort.groups.tolist() == patient.tolist()
        assert read_labelled(schema, X, y, static=static).groups.tolist() == patient.tolist()
    assert len(set(read_training(wide, labels, reading=Reading(use="person_id"))[1].groups)) == 60


def test_a_patient_column_groups_notes():
    notes = pd.DataFrame({"id": [1, 2, 3], "text": "fell", "label": [0, 1, 0], "MRN": [7, 8, 7]})
    assert read_notes(notes)["group"].tolist() == ["7", "8", "7"]
    apart = read_notes(notes[["id", "text"]], labels=notes.drop(columns="text"))
    assert apart["group"].tolist() == ["7", "8", "7"]
    assert "group" not in read_notes(notes, Reading(use="mrn"))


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


def test_a_series_is_a_copy_however_often_it_comes(ward):
    table = ward(20, 12)[0]
    copies = [table.query("id == 101").assign(id=new) for new in range(200, 220)]
    groups = read_training(pd.concat([table, *copies]), np.arange(40) % 2)[1].groups
    assert groups.tolist() == [*range(20)] + [0] * 20


def test_series_that_are_alike_because_the_data_is_coarse_are_no_copies(ward):
    table, labels = ward()
    assert len(set(read_training(table.assign(pulse=table["id"] % 2), labels)[1].groups)) == 24
