"""`fit` asks where data has two readings, each answer gives its reading, and the model keeps it."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from contime import InputError
from contime.data.readers import (
    Reading,
    Schema,
    questions,
    read_labelled,
    read_new,
    read_static,
    read_training,
)

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")
DAY = pd.Timestamp("2031-05-06")


def fit(X, y, static=None, **options):
    """The schema comes back through JSON, as that of a saved model does."""
    schema, cohort = read_training(X, y, static=static, reading=Reading(**options))
    return Schema.from_json(json.loads(json.dumps(schema.to_json()))), cohort


GIVEAWAYS = {
    "a copy": lambda ill, noise: ill,
    "lower if ill": lambda ill, noise: noise - 9 * ill,
    "only if ill": lambda ill, noise: np.where(ill, noise, np.nan),
    "words": lambda ill, noise: np.where(ill, "morgue", np.where(noise > 0, "home", "ward")),
}


@pytest.mark.parametrize("kind", GIVEAWAYS)
def test_an_attribute_that_gives_the_label_away(ward, kind):
    table, labels = ward(40)
    noise = np.random.default_rng(1).normal(size=40)
    static = labels[["id"]].assign(x=GIVEAWAYS[kind](labels["label"], noise))
    for X, attributes in ((table, static), (pd.concat([table, static]), None)):
        with pytest.raises(InputError, match=r"'x' all but gives .*--ignore x .*--use x"):
            fit(X, labels, attributes)
    assert fit(table, labels, static, use="x")[0].attributes == ["x"]
    assert fit(table, labels, static, ignore="x")[0].attributes == []
    assert fit(table[4:], labels, static)[0].attributes == ["x"]  # 19 series of one class


def test_a_variable_that_is_constant_in_each_series_and_gives_one_of_three_classes_away(ward):
    table, labels = ward(60)
    labels["label"] = labels["id"] % 3
    with pytest.raises(InputError, match="'days' all but gives"):
        fit(table.assign(days=5 * (table["id"] % 3 == 1)), labels)


def test_strong_measurements_events_and_words_of_one_series_each_raise_no_question(ward):
    table, labels = ward(60)
    table["pulse"] += 100 * (table["id"] % 2)
    drug = labels.query("label == 1")[["id"]].assign(time=1, variable="pressor")
    trades = [f"trade {min(n // 2 * 2 + n % 2, 50)}" for n in range(60)]
    schema, _ = fit(
        pd.concat([table.melt(["id", "time"]), drug]), labels, labels.assign(job=trades)
    )
    assert schema.measured == ["pressor", "pulse"] and schema.attributes == ["job"]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 4), min_size=4, max_size=30))
def test_the_auroc_is_scikit_learns(scores):
    positive = np.arange(len(scores)) % 3 == 0
    expected = roc_auc_score(positive, scores)
    assert questions._auroc(np.array(scores), positive) == pytest.approx(expected)


def test_whole_numbers_that_never_repeat(ward):
    table, labels = ward(25)
    table["line"] = np.random.default_rng(0).permutation(100) * 17
    with pytest.raises(InputError, match=r"'line' .* never repeat in 100 rows.*--ignore line"):
        fit(table, labels)
    assert fit(table, labels, ignore="line")[0].measured == ["pulse"]
    for same in (table[1:], table.assign(line=table["line"] + 0.5)):
        assert fit(same, labels)[0].measured == ["line", "pulse"]
    assert fit(table, labels, use="line")[0].measured == ["line", "pulse"]


@pytest.mark.parametrize("form", ["frame", "csv", "long"])
def test_rows_with_no_time_but_another_date(ward, saved, listing, form):
    table, labels = ward()
    table["time"] = DAY + pd.to_timedelta(table["time"], "h")
    labs = labels[["id"]].assign(drawn=DAY + pd.Timedelta("2h"), lactate=2.5)
    X = pd.concat([table, labs, labels[["id"]].assign(age=70)])
    if form == "long":
        X = X.melt(["id", "time", "drawn"]).dropna(subset="value")
    X = saved(X.to_csv(index=False)) if form == "csv" else X
    with pytest.raises(InputError, match=r"24 rows .* 'drawn'.*--time time --time drawn.*--ignore"):
        fit(X, labels)
    schema, cohort = fit(X, labels, time=["time", "drawn"])
    assert {row[1] for row in listing(cohort) if row[2] == "lactate"} == {7200}
    assert schema.attributes == ["age"] and listing(read_new(schema, X)) == listing(cohort)
    assert fit(X, labels, ignore="drawn")[0].attributes == ["age", "lactate"]
    assert fit(X, labels, ignore="lactate")[0].attributes == ["age"]


@pytest.mark.parametrize("drawn", ["06MAY2031:02:00:00", "6-May-31 2:00", "Tue, 6 May 2031 2:00"])
def test_another_date_is_noticed_in_any_form_that_a_time_may_have(ward, listing, drawn):
    table, labels = ward()
    table["time"] = (DAY + pd.to_timedelta(table["time"], "h")).astype(str)
    X = pd.concat([table, labels[["id"]].assign(drawn=drawn, lactate=2.5)])
    with pytest.raises(InputError, match="a date in 'drawn'"):
        fit(X, labels)
    cohort = fit(X, labels, time=["time", "drawn"])[1]
    assert {row[1] for row in listing(cohort) if row[2] == "lactate"} == {7200}


def test_several_values_with_no_time(ward):
    table, labels = ward()
    X = pd.concat([table, *(labels[["id"]].assign(lactate=v, age=70) for v in (1.5, 4))])
    with pytest.raises(
        InputError, match=r"^[^\n]*'lactate' has no time, but several values[^\n]*$"
    ):
        fit(X, labels)


PADDING = {
    "empty": lambda real: real,
    "zeros": lambda real: real.fillna(0),
    "carried forward": lambda real: real.ffill(),
}


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("kind", PADDING)
def test_closing_runs_that_predict_the_label(ward, listing, kind, long):
    table, labels = ward(40, 12)
    ends = np.where(labels["label"], np.resize([3, 5, 8], 40), 11)
    real = table["pulse"] + table["time"] / 16
    table["pulse"] = PADDING[kind](real.mask(table["time"] > np.repeat(ends, 12)))
    table["age"] = 40 + table["id"] % 7
    X = table.melt(["id", "time"]).sample(frac=1, random_state=0) if long else table
    with pytest.raises(InputError, match=r"'pulse'.*--padding trim.*--padding keep"):
        fit(X, labels)
    for padding, expected in (("trim", ends.tolist()), ("keep", [11] * 40)):
        schema, cohort = read_training(X, labels, reading=Reading(padding=padding), horizon=11)
        for found in (cohort, read_new(schema, X), read_labelled(schema, X, labels[::-1])):
            assert found.series.end.tolist() == expected and listing(found) == listing(cohort)
    assert (fit(X, labels.assign(label=np.arange(40) // 20))[1].series.end == 11).all()


def test_zeros_that_pad_an_array_raise_the_question_and_nan_does_not():
    X, y = np.random.default_rng(0).normal(size=(40, 2, 6)), np.arange(40) % 2
    X[::2, :, 3:] = 0
    with pytest.raises(InputError, match="--padding"):
        fit(X, y)
    for same in (fit(X, y, padding="trim"), fit(np.where(X == 0, np.nan, X), y)):
        assert same[1].series.end.tolist() == [2, 5] * 20


def test_two_units_for_one_variable(ward, listing):
    table, labels = ward()
    X = table.melt(["id", "time"]).assign(ValueUOM=np.resize(["/min", " /MIN", "/ min", ""], 96))
    assert fit(X, labels)[0].measured == ["pulse"]
    X["ValueUOM"] = np.resize(["/min", "Hz"], 96)
    with pytest.raises(InputError, match=r"units for 'pulse'.*--unit ValueUOM.*--ignore ValueUOM"):
        fit(X, labels)
    assert fit(X, labels, ignore="valueuom")[0].measured == ["pulse"]
    schema, cohort = fit(X, labels, unit="valueuom")
    assert schema.measured == ["pulse [/min]", "pulse [Hz]"]
    assert listing(read_new(schema, X)) == listing(cohort)
    assert schema.encode("Pulse", 1.5, unit="hz") == [(1, 1.5)]
    with pytest.raises(InputError, match="no column 'valueuom'"):
        read_new(schema, X.drop(columns="ValueUOM"))
    both = pd.concat([X, X.assign(variable="rate")])
    assert len(fit(both, labels, unit="valueuom", ignore="rate")[0].measured) == 2


def test_a_prediction_time(ward, listing):
    table, labels = ward()
    labels["prediction_time"] = np.resize([1, 2, 2.5], 24)
    with pytest.raises(InputError, match=r"--until prediction_time.*--ignore prediction_time"):
        fit(table, labels)
    with pytest.raises(InputError, match="--until 'Prediction Time',"):
        fit(table, labels.rename(columns={"prediction_time": "Prediction Time"}))
    assert (fit(table, labels, ignore="prediction_time")[1].series.end == 3).all()
    schema, cohort = fit(table, labels, until="prediction_time")
    assert cohort.series.end.tolist() == [1, 2, 2] * 8
    assert listing(read_labelled(schema, table, labels)) == listing(cohort)
    assert listing(read_new(schema, table, static=labels)) == listing(cohort)
    assert read_static(schema, labels)["103"].until == 2.5
    assert "24 series have no cut-off" in read_new(schema, table).notes[0]


def test_all_questions_come_at_once(ward):
    table, labels = ward(40)
    X = table.assign(line=range(160), died=table["id"] % 2).melt(["id", "time"])
    X["unit"] = np.resize(["a", "b"], len(X))
    with pytest.raises(InputError) as asked:
        fit(X, labels.assign(prediction_time=2))
    assert str(asked.value).startswith("4 questions") and str(asked.value).count("\n") == 4
    answers = {"ignore": ["line", "died", "unit"], "until": "prediction_time"}
    assert fit(X, labels.assign(prediction_time=2), **answers)[0].measured == ["pulse"]


def test_an_outcome_on_every_row_may_tell_the_label_by_its_absence(ward):
    table, labels = ward(40)
    table["days_to_death"] = (table["id"] % 9).where(table["id"] % 2 == 1)
    for X in (table, table.melt(["id", "time"]).dropna()):
        with pytest.raises(InputError, match="'days_to_death' all but gives"):
            fit(X, labels)
    late = table.assign(days_to_death=table["days_to_death"].where(table["time"] == 2))
    assert fit(late, labels)[0].measured == ["days_to_death", "pulse"]


@pytest.mark.parametrize("rolling", [False, True])
def test_padding_that_fills_most_of_a_long_table_is_not_taken_for_events(ward, rolling):
    table, labels = ward(40, 12)
    table["pulse"] = (table["pulse"] + table["time"] / 16).where(
        table["time"] <= np.where(table["id"] % 2, 1, 6)
    )
    X = pd.concat([table.melt(["id", "time"]), labels[["id"]].assign(time=0, variable="seen")])
    labels["onset"] = np.where(labels["label"], 20, np.nan)
    with pytest.raises(InputError, match="--padding"):
        read_training(X, labels, reading=Reading(event_time="onset"), rolling=rolling)
