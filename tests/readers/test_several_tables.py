"""Repeated options, tables.yaml and folders give what one joined table gives."""

import numpy as np
import pandas as pd
import pytest

from contime import InputError
from contime.data.readers import (
    Reading,
    input_paths,
    read_labelled,
    read_new,
    read_static,
    read_training,
)

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")


def test_static_tables_are_joined_by_id(ward, saved, listing):
    table, labels = ward()
    whole = labels[["id"]].assign(age=labels["id"] - 60, acuity=labels["id"] % 5, sex="F")
    expected = listing(read_training(table, labels, static=whole)[1])
    first = saved(whole.drop(columns="acuity")[:20].astype({"age": float}).to_csv(index=False))
    second = whole.assign(sex=whole["sex"].mask(whole.index < 20))[::-1]
    schema, cohort = read_training(table, labels, static=[first, second])
    assert listing(cohort) == listing(read_new(schema, table, static=[second, first])) == expected
    known = read_static(schema, [first, second])
    assert {i: sorted(k.attributes) for i, k in known.items()} == {
        i: sorted(k.attributes) for i, k in read_static(schema, whole).items()
    }
    with pytest.raises(InputError, match=r"id '\d+' has conflicting ages: .* line \d+ of .*in.csv"):
        read_training(table, labels, static=[first, second.assign(age=1)])


@pytest.mark.parametrize("as_file", [False, True])
def test_the_first_value_that_is_filled_counts(ward, saved, listing, as_file):
    table, labels = ward()
    numbers = table.melt(["id", "time"]).assign(code="0")
    codes = labels[["id"]].assign(time=1, variable="swab", code=np.resize(["POS", "neg"], 24))
    X = pd.concat([numbers, codes])
    X = saved(X.to_csv(index=False)) if as_file else X
    assert "'swab' have no value, and" in read_training(X, labels)[1].notes[0]
    schema, cohort = read_training(X, labels, reading=Reading(value=["value", "code"]))
    assert schema.variables == ("pulse", "swab=neg", "swab=pos")
    assert [row[3] for row in listing(cohort) if row[2] == "pulse"] == table["pulse"].tolist()
    assert listing(read_new(schema, X)) == listing(cohort)
    with pytest.raises(InputError, match="no column 'tpyo'"):
        read_training(X, labels, reading=Reading(value=["value", "tpyo"]))


LIST = """
id: stay
observations:
  - {file: vitals.csv, time: charted, missing: -1, ignore: bed}
  - file: drugs/given.parquet
    time: at
    variable: drug
  - {file: labs.csv, id: visit, variable: test, value: result, dates: day-first}
static: [triage.csv]
labels: {file: stays.csv, label: admitted, positive: yes, start: came}
"""


@pytest.fixture
def hospital(ward, saved, tmp_path):
    """The files of LIST, and what they hold as one long table, labels and attributes."""
    table, labels = ward()
    day, ids = pd.Timestamp("2031-05-06"), labels["id"]
    table["time"] = day + pd.to_timedelta(table["time"], "h")
    drugs = pd.DataFrame(
        {"id": ids[:9], "time": day + pd.Timedelta("90min"), "variable": "aspirin"}
    )
    labs = pd.concat(
        [drugs.assign(variable="Pulse", value=61.5), drugs.assign(variable="base", value=-1.0)]
    )
    labels = labels.assign(label=np.where(labels["label"], "yes", "no"), came=day)
    static = labels[["id"]].assign(acuity=ids % 5)
    vitals = table.assign(pulse=table["pulse"].mask(table.index == 3, -1), bed=4)
    saved(vitals.to_csv(index=False, header=["stay", "charted", "pulse", "bed"]), "vitals.csv")
    (tmp_path / "drugs").mkdir()
    drugs.set_axis(["stay", "at", "drug"], axis=1).to_parquet(tmp_path / "drugs/given.parquet")
    german = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M", "index": False}
    saved(labs.to_csv(header=["visit", "time", "test", "result"], **german), "labs.csv")
    saved(static.to_csv(index=False), "triage.csv")
    saved(labels.to_csv(index=False, header=["stay", "admitted", "came"]), "stays.csv")
    table["pulse"] = table["pulse"].mask(table.index == 3)
    return pd.concat([table.melt(["id", "time"]), drugs, labs]), labels, static


def test_a_yaml_file_reads_as_the_joined_table_does(hospital, saved, listing):
    X, y, static = hospital
    _, expected = read_training(X, y, static=static, reading=Reading(start="came"))
    schema, cohort = read_training(path := saved(LIST, "tables.yaml"), None)
    assert schema.measured == ["aspirin", "base", "Pulse"] and schema.reading.positive == "yes"
    for found in (cohort, read_new(schema, path), read_labelled(schema, path, None)):
        assert listing(found) == listing(expected)
        assert found.series.end.tolist() == expected.series.end.tolist()
    assert cohort.labels.tolist() == y["label"].tolist()
    assert len(input_paths(path)) == 6 and all(file.exists() for file in input_paths(path))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("time: at", "tiem: at", r"tables.yaml, line 6: 'tiem' is none of"),
        ("time: at", "time: at\n    time: when", "line 7: `time` is given twice"),
        ("file: drugs/given.parquet", "id: stay", "line 5: each table needs one `file`"),
        ("id: stay", "start: left", "line 10: `start` holds for all tables"),
        ("static: [", "static: [[", "not valid YAML"),
        ("triage.csv", "absent.csv", "absent.csv: No such file"),
        ("ignore: bed", "ignore: bde", "--ignore 'bde' is none of"),
        (LIST, "", "list a table"),
    ],
)
def test_a_fault_in_the_yaml_file_is_named(hospital, saved, old, new, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_training(saved(LIST.replace(old, new), "tables.yaml"), None)
    assert "\n" not in str(refusal.value)


def test_an_error_names_the_table_and_line_among_several(hospital, saved):
    schema, _ = read_training(path := saved(LIST, "tables.yaml"), None)
    saved("visit;time;test;result\n101;06.05.2031 01:00;base;high\n", "labs.csv")
    with pytest.raises(InputError, match=r"line 2 of \S*labs.csv: 'high' in 'base'"):
        read_new(schema, path)
    saved("visit;time;test;result\n101;1;base;2\n", "labs.csv")
    with pytest.raises(InputError, match="times are numbers and timestamps"):
        read_new(schema, path)


@pytest.mark.parametrize("partitions", [[], ["id"], ["id", "variable"]])
def test_a_folder_is_read_with_its_subfolders(ward, listing, tmp_path, partitions):
    table, labels = ward(8)
    X, folder = table.melt(["id", "time"]), tmp_path / "obs"
    for name, rows in {"": X[:10], "late/later": X[10:], "_temporary": X, ".old": X}.items():
        (folder / name).mkdir(parents=True)
        rows.to_parquet(folder / name / "part", partition_cols=partitions or None, index=False)
    (folder / "_SUCCESS").touch()
    (folder / "late/again").symlink_to(folder)
    assert listing(read_training(folder, labels)[1]) == listing(read_training(X, labels)[1])


def test_files_of_one_name_in_two_subfolders_are_not_merged(saved, tmp_path):
    for site in "ab":
        saved("time,x\n0,1\n1,2\n", f"{site}/p1.csv")
    with pytest.raises(InputError, match=r"a/p1.csv and b/p1.csv have no id column"):
        read_training(tmp_path, [0])
