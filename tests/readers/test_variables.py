"""Words, codes and attributes as a model's inputs."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime import InputError, InputNotice
from contime.data.readers import Reading, Schema, read_new, read_static, read_training
from contime.data.readers.tables import observations
from contime.data.series import SeriesSet

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")


def long(table):
    return table.melt(["id", "time"]).astype({"value": object})


def one_row(variable, value, time=0):
    return pd.DataFrame({"id": "new", "time": time, "variable": variable, "value": [value]})


def named(schema, pairs):
    return {schema.variables[index]: value for index, value in pairs}


@pytest.fixture(scope="module")
def mixed(ward):
    """A long table with words among numbers, codes and an attribute, its labels, and its schema."""
    table, labels = ward()
    pain = np.resize(np.array([3, 0, "Asleep", 7, 2, "unable", 1], object), len(table))
    pain[0] = "ask Dr Okafor"
    codes = labels[["id"]].assign(time=1, variable=np.where(labels["label"], "pressor", "saline"))
    sex = labels[["id"]].assign(variable="sex", value=np.resize(["F", "F", "M"], len(labels)))
    rare = one_row("DRUG//orphan", None).assign(id=101)
    table = pd.concat([long(table.assign(pain=pain)), codes, sex, rare], ignore_index=True)
    return table, labels, read_training(table, labels, reading=Reading(missing=["-1", "?"]))[0]


def test_words_among_numbers_become_categories(mixed):
    table, labels, schema = mixed
    with pytest.warns(InputNotice, match="words among the numbers of 'pain' are read as categ"):
        read_training(table, labels)
    words = {"pain=asleep": 0, "pain=unable": 0, "pain=(other)": 0}
    assert named(schema, schema.encode("pain", "4")) == {"pain": 4}
    assert named(schema, schema.encode("Pain", " ASLEEP")) == words | {"pain=asleep": 1}
    assert schema.encode("pain", "ａｓｌｅｅｐ") == schema.encode("pain", "asleep")
    assert named(schema, schema.encode("pain", "sedated")) == words | {"pain=(other)": 1}
    assert schema.columns[:5] == ("pain", "pain", "pain", "pain", "pressor")


def test_a_word_in_a_wholly_numeric_variable_stays_an_error(mixed):
    with pytest.raises(InputError, match="row 0: 'high' in 'pulse' is not a finite number"):
        read_new(mixed[2], one_row("pulse", "high"))
    for cell in ("high", "inf", "36,6", 1e16, 10**400, [1]):
        with pytest.raises(InputError):
            mixed[2].encode("pulse", cell)


def test_a_code_with_no_value_is_an_event_and_a_missing_number_is_not(mixed):
    schema = mixed[2]
    assert named(schema, schema.encode("pressor", None)) == {"pressor": 1}
    assert [schema.encode("pulse", gap) for gap in (None, "NA", -1, "-1.0", "?")] == [[]] * 5


def test_a_code_that_seldom_has_a_value_is_an_event_where_it_has_none(ward, listing):
    table, labels = ward()
    drug = labels[["id"]][:9].assign(time=1, variable="heparin", value=[5.0] + [np.nan] * 8)
    schema, cohort = read_training(pd.concat([long(table), drug]), labels)
    given = [row[2:] for row in listing(cohort) if row[2] != "pulse"]
    assert given == [("heparin", 5)] + [("heparin=(no value)", 1)] * 8
    assert named(schema, schema.encode("heparin", None)) == {"heparin=(no value)": 1}
    assert read_new(schema, drug[1:]).series.first.tolist() == [1] * 8


def test_an_empty_column_of_a_melted_table_is_no_event(ward):
    table, labels = ward()
    table = table.assign(lactate=np.resize([1.5, np.nan, np.nan], len(table)), troponin=np.nan)
    assert read_training(long(table), labels)[0].variables == ("lactate", "pulse")


def test_a_schema_is_plain_json_and_holds_nothing_rare(mixed):
    stored = json.dumps(mixed[2].to_json())
    assert Schema.from_json(json.loads(stored)) == mixed[2]
    assert "okafor" not in stored.lower() and "orphan" not in stored


def test_a_word_of_one_patient_is_rare_however_many_stays_they_had(ward):
    table, labels = ward()
    static = labels[["id"]].assign(job=["astronaut"] * 4 + ["clerk"] * 20, who=np.arange(24) // 4)
    schema, _ = read_training(table, labels, static=static, reading=Reading(group="who"))
    assert schema.variables == ("pulse", "job=clerk", "job=(other)")


def test_words_alone_need_use_or_a_static_table(ward):
    table, labels = ward()
    table["status"] = np.where(table["id"] % 2, "died", "home")
    for form in (table, long(table)):
        schema, _ = read_training(form, labels)
        assert schema.variables == ("pulse",) and "words alone" in schema.left_out["status"]
        schema, _ = read_training(form, labels, reading=Reading(use="status", ignore="pulse"))
        assert schema.variables == ("status=died", "status=home")


def test_numbers_with_units_are_refused_and_dates_are_left_out(ward):
    table, labels = ward()
    with pytest.raises(InputError, match=r"row 0: '\d+ bpm' in 'pulse' is not a number"):
        read_training(table.assign(pulse=table["pulse"].astype(str) + " bpm"), labels)
    dated = table.assign(stored="2031-05-06 04:00", seen=pd.Timestamp("2031-05-06"))
    assert set(read_training(dated, labels)[0].left_out) == {"stored", "seen"}


def test_attributes_are_the_same_as_a_table_or_as_rows_with_no_time(ward, listing):
    table, labels = ward()
    static = labels[["id"]].assign(age=np.resize([71, 38, 55], 24), sex=np.resize(list("FFM"), 24))
    schema, cohort = read_training(table, labels, static=static)
    assert [schema.variables[index] for index in schema.static] == ["age", "sex=f", "sex=m"]
    assert named(schema, read_static(schema, static)["102"].attributes) == {
        "age": 38,
        "sex=f": 1,
        "sex=m": 0,
    }
    for form in (pd.concat([table, static]), pd.concat([long(table), static.melt("id")])):
        assert listing(read_training(form, labels)[1]) == listing(cohort)
        assert listing(read_new(schema, form)) == listing(cohort)
    with pytest.raises(InputError, match="attributes 'age', 'sex'; pass their table as --static"):
        read_new(schema, table)
    with pytest.raises(InputError, match="id '101' has conflicting ages"):
        read_new(schema, table, static=pd.concat([static, static.assign(age=1)]))


def test_an_attribute_on_every_row_is_read_once_and_again_only_if_it_changes(ward, listing):
    table, labels = ward()
    table["time"] += 1
    static = labels[["id"]].assign(age=np.resize([71, 38, 55], 24), sex=np.resize(list("FFM"), 24))
    schema, cohort = read_training(table, labels, static=static)
    rows = table.merge(static)
    assert listing(read_new(schema, rows)) == listing(cohort)
    rows.loc[2:3, "age"] = 72
    assert listing(read_new(schema, rows)) == sorted([*listing(cohort), ("101", 3, "age", 72)])


def test_an_attribute_may_share_its_name_with_a_measurement(ward):
    table, labels = ward()
    schema, _ = read_training(table, labels, static=labels[["id"]].assign(pulse=70.5))
    assert schema.variables == ("pulse", "pulse (static)") and schema.static == (1,)


def test_a_measurement_that_lost_its_time_is_no_attribute(ward):
    table, labels = ward()
    with pytest.raises(InputError, match="row 7: the time is missing"):
        read_training(table.assign(time=table["time"].mask(table.index == 7)), labels)


def test_too_many_variables_are_refused(ward):
    table = pd.concat([one_row(f"v{n}", 1.5, n % 2).assign(id=n % 4) for n in range(501)])
    with pytest.raises(InputError, match="501 variables, and the limit is 500"):
        read_training(table, [0, 1, 0, 1])


CELLS = {
    "pulse": [80, "72.5", None, "NA", -1, "?", True],
    "pain": [3, "0", "asleep", "UNABLE", "new word", None, "<5"],
    "pressor": [None, "", 1, 0],
    "unknown": [1, "word", None],
}
ROWS = st.lists(
    st.sampled_from(list(CELLS)).flatmap(
        lambda name: st.tuples(
            st.sampled_from("abc"), st.integers(0, 3), st.just(name), st.sampled_from(CELLS[name])
        )
    ),
    min_size=1,
    max_size=20,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(ROWS, st.sampled_from([1, 1 << 19]))
def test_a_series_reads_the_same_alone_among_others_and_live(mixed, listing, rows, batch):
    schema, table = mixed[2], pd.DataFrame(rows, columns=["id", "time", "variable", "value"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(observations, "_BATCH_CELLS", batch)
        together = listing(read_new(schema, table))
    assert together == [
        row for _, own in table.groupby("id") for row in listing(read_new(schema, own[::-1]))
    ]
    assert together == sorted(
        (series, time, schema.variables[index], value)
        for series, time, variable, cell in rows
        for index, value in schema.encode(variable, cell)
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 4), max_size=30))
def test_a_series_set_is_ordered_by_series_time_variable_and_value(rows):
    series = SeriesSet.build(np.arange(3), *np.array(rows, int).reshape(-1, 4).T, ("a", "b", "c"))
    built = zip(series.owner, series.time, series.variable, series.value, strict=True)
    assert list(built) == sorted(rows)


@pytest.mark.parametrize("expected", [0, 3, 100])
def test_sets_are_joined_whatever_size_was_expected(expected):
    whole = SeriesSet.build(np.arange(3), [0, 0, 1, 2], [0, 1, 2, 3], [0] * 4, [5, 6, 7, 8], ("a",))
    joined = SeriesSet.join([whole.take(np.array([index])) for index in range(3)], expected)
    assert (joined.offsets.tolist(), joined.value.tolist()) == ([0, 2, 3, 4], [5, 6, 7, 8])


def test_the_label_and_keys_do_not_count_towards_the_limit(ward):
    table, _ = ward(4)
    many = pd.DataFrame({f"v{n}": table["pulse"] for n in range(499)})
    X = pd.concat([table.assign(label=table["id"] % 2, subject_id=table["id"]), many], axis=1)
    assert len(read_training(X, None)[0].variables) == 500


def test_a_result_beyond_a_tests_range_is_its_number(ward, saved, listing):
    table, labels = ward()
    table["troponin"] = np.resize(["0,5", "<0,01", "12", "> 50", "≥50"], len(table))
    schema, cohort = read_training(saved(table.to_csv(sep=";", index=False)), labels)
    assert schema.variables == ("pulse", "troponin") and not cohort.notes
    assert {row[3] for row in listing(cohort) if row[2] == "troponin"} == {0.5, 0.01, 12, 50}
    assert schema.encode("pulse", ">200") == schema.encode("pulse", 200) == [(0, 200)]
    assert listing(read_new(schema, one_row("pulse", "<=30"))) == [("new", 0, "pulse", 30)]


def test_cells_such_as_120_over_80_are_two_variables(ward, listing):
    table, labels = ward()
    table["bp"] = np.resize(["120/80", "95 / 60", None], len(table))
    for form in (table, long(table)):
        schema, cohort = read_training(form, labels)
        assert schema.measured == ["bp (1st)", "bp (2nd)", "pulse"]
        assert [row[3] for row in listing(cohort)[:5] if row[2] != "pulse"] == [120, 80, 95, 60]
    assert schema.encode("BP", "140/90") == [(0, 140), (1, 90)]
    with pytest.raises(InputError, match="row 0: '140' in 'bp' is not two numbers"):
        read_new(schema, one_row("bp", 140))


def test_the_cell_that_keeps_a_column_from_being_two_variables_is_named(ward):
    table, labels = ward()
    table["bp"] = ["refused", *["120/80"] * (len(table) - 1)]
    with pytest.warns(InputNotice, match="name these cells with --missing: 'refused'"):
        read_training(table, labels)
    schema, _ = read_training(table, labels, reading=Reading(missing=("refused",)))
    assert schema.measured == ["bp (1st)", "bp (2nd)", "pulse"]


def test_titres_are_categories_and_times_of_day_are_left_out(ward):
    table, labels = ward()
    static = labels[["id"]].assign(titre=["1:40", "1:80", "1:160"] * 8, seen=["9:05", "14:30"] * 12)
    assert read_training(table, labels, static=static)[0].attributes == ["titre"]


def test_with_a_decimal_point_a_comma_makes_a_word(ward, saved):
    table, labels = ward()
    path = saved(table.assign(pain=np.resize(["3", "6,7", "2.5"], len(table))).to_csv(index=False))
    schema, _ = read_training(path, labels, reading=Reading().amended({"decimal": "point"}))
    assert named(schema, schema.encode("pain", "6,7")) == {"pain=6,7": 1}


def test_true_and_false_are_numbers_in_csv_as_in_a_frame(ward, saved, listing):
    table, labels = ward()
    table["ventilated"] = np.resize([True, False, False], len(table))
    schema, cohort = read_training(saved(table.to_csv(index=False)), labels)
    assert schema.variables == ("pulse", "ventilated")
    assert listing(cohort) == listing(read_training(table, labels)[1])


def test_bounds_alone_are_numbers_unless_two_would_become_one(ward):
    table, labels = ward()
    table["troponin"] = np.resize(["<0.01", ">50"], len(table))
    static = labels[["id"]].assign(age=np.resize(["<65", "≥65", "≥65"], 24))
    schema, _ = read_training(table, labels, static=static)
    assert schema.variables == ("pulse", "troponin", "age=<65", "age=≥65")


def test_a_code_is_an_event_whatever_the_number_of_another_variables_rows(ward):
    table, labels = ward()
    drug = long(table).assign(variable="heparin", value=np.resize([5, None, None, None], 96))
    X = pd.concat([long(table), drug, drug[::4].assign(variable="temp")])
    assert "heparin=(no value)" in read_training(X, labels)[0].variables
