"""Tables as people save them give the clean table's result, or an error that names the line."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime import Dialect, InputError, InputNotice
from contime.data.readers import Timeline, read_observations

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")

HEADER = "id,time,variable,value\n"
BODY = "007,0,hr,80\n007,1.5,temp,36.6\nNA,0,hr,1250.5\nNA,2,temp,-0.5\n"
CLEAN = HEADER + BODY
EXPECTED = [
    ("007", 0, "hr", 80),
    ("007", 1.5, "temp", 36.6),
    ("NA", 0, "hr", 1250.5),
    ("NA", 2, "temp", -0.5),
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, **dialect):
        path = tmp_path / "obs.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_observations(path, Dialect(**dialect))

    return read


def rows(found):
    names = [found.variables[index].lower() for index in found.variable]
    return sorted(zip(found.ids[found.series], found.time, names, found.value, strict=True))


SAME = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1250", "1.250"),
    "thousands spaces": GERMAN.replace("1250", "1\u202f250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "one column with commas": CLEAN.replace("1.5", '"1,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "header case": " ID , Time,VARIABLE ,Value\n" + BODY,
    "padded cells": CLEAN.replace(",", " , "),
    "title": 'Ward 3, "March\n\nsep=,\n' + CLEAN,
    "empty rows": CLEAN.replace("80\n", "80\n\n,,,\n  \n,\n") + ",,,\n",
    "joined files": CLEAN.replace("NA,0", "\ufeff" + HEADER + "NA,0"),
    "total": CLEAN + "Total,3.5,,1366.6\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "shuffled": HEADER + "\n".join(reversed(BODY.splitlines())),
    "gaps": CLEAN + "007,1,hr,NA\n007,1,hr,\n007,1,,\nNA,1,hr,#N/A\n",
    "typographic minus": CLEAN.replace("-", "−").replace("80", "+8e1"),
    "wide": "id,time,Temp,HR\n007,0,,80\n007,1.5,36.6,NA\nNA,0,,1250.5\nNA,2,-.5,\n",
    "wide with an index, a label and remarks": (
        ",id,time,temp,hr,label,remarks\n0,007,0,,80,1,seen\n1,007,1.5,36.6,,1,\n"
        "2,NA,0,,1250.5,0,\n3,NA,2,-0.5,,0,bed 4\n"
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_saved_forms_give_the_clean_result(read, form):
    assert rows(read(SAME[form])) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "a,1,hr,high\n", "line 6: 'high' in column 'value' is not a finite number"),
        (CLEAN + "a,1,hr,inf\n", "line 6: 'inf' .* not a finite number"),
        (CLEAN + "a,1,hr,1e999\n", "line 6: '1e999' .* not a finite number"),
        (CLEAN + "a,1,hr,<5\n", "line 6: '<5'"),
        ("id,time,hr\na,0,80 bpm\n", "line 2: '80 bpm'"),
        ("id,time,hr,sex\na,0,80,f\na,1,high,f\n", "line 3: 'high'"),
        (CLEAN + "a,,hr,1\n", "line 6: the time is missing"),
        (CLEAN + ",1,hr,1\n", "line 6: the id is empty"),
        (CLEAN + "a,1,,1\n", "line 6: a value has no variable"),
        (CLEAN + "a,1,hr,36,6\n", "line 6: 5 cells where the header has 4"),
        (CLEAN + "a,1,hr", "line 6: 3 cells where the header has 4"),
        (CLEAN + 'a,1,"hr,1\nb,1,"hr,2\n', "line 6: a quote opens a cell"),
        (CLEAN + 'a,1,hr,"1,5"\n', r"line 6: '1,5' and '36.6' \(line 3\) mix"),
        ("id;time;x\na;0;1.234\n", "line 2: '1.234' may hold .* --decimal"),
        ('id,time,x\na,0,"1,234"\n', "line 2: '1,234' may hold"),
        ('Title\n\nid,time,variable,value\n\n,,,\n,\n"a\nb",1,x,1\nc,1,x,?\n', r"line 9: '\?'"),
        ("id,time,x\na,20240131,1\na,20240201,1\n", "line 2: .* looks like a date"),
        ("id,time,x,X\na,0,1,2\n", "two columns are named 'X'"),
        ("id,hour,x\na,0,1\n", "no header with the columns id, time .* 'hour'"),
        ("id,time,variable,result\na,0,x,1\n", "no column 'value'"),
        ("id,time,parameter,value\na,0,x,1\n", "no column 'variable'.*'parameter'"),
        ("id,time,itemid,value\na,0,220045,1\n", "no column 'variable'.*'itemid'"),
        (CLEAN + "a,1,hr,approx. 80\n", "line 6: 'approx. 80' .* not a finite number$"),
        (HEADER, "no rows"),
        ("", "empty"),
        (CLEAN.encode() + "Zoë,1,hr,1\n".encode("cp1252"), "line 6: not utf-8 text"),
        (b"PAR1 and no more", "Parquet file is damaged"),
        (HEADER + "".join(f"a,0,v{n},1\n" for n in range(501)), "501 variables, .* limit is 500"),
    ],
    ids=lambda cell: str(cell)[-30:],
)
def test_wrong_or_ambiguous_input_names_the_place(read, content, message):
    with pytest.raises(InputError, match=f"obs.csv.*{message}") as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


def test_options_settle_what_the_file_leaves_open(read):
    assert read("id;time;x\na;0;1.234\n", decimal="comma").value == [1234]
    assert read("id;time;x\na;0;1.234\n", decimal="point").value == [1.234]
    assert read("id;time;x\na;0,5;1.234\n").value == [1234]
    assert read("id,time,x\na,0,1.234\n").value == [1.234]
    with pytest.raises(InputError, match=r"'1,5' .* with a decimal point"):
        read("id;time;x\na;0;1,5\n", decimal="point")
    assert rows(read(CLEAN.encode("utf-16"), encoding="utf-16")) == EXPECTED


def test_frames_and_parquet_read_as_csv_does(tmp_path):
    frame = pd.DataFrame(EXPECTED, columns=["id", "time", "variable", "value"])
    frame.to_parquet(tmp_path / "obs.parquet")
    typed = frame.astype({"id": "category", "variable": object, "value": "Float64"})
    for source in (frame, typed, frame.set_index(["id", "time"]), tmp_path / "obs.parquet"):
        assert rows(read_observations(source)) == EXPECTED
    with pytest.raises(InputError, match="row 1: 'inf'"):
        read_observations(frame.assign(value=[1, np.inf, 1, 1]))


def test_ids_are_text_in_natural_order(read):
    found = read("id,time,x\np10,0,1\n7,0,1\np2,0,1\n007,0,1\nnull,0,1\n")
    assert list(found.ids) == ["007", "7", "null", "p2", "p10"]
    assert list(found.ids[found.appearance]) == ["p10", "7", "p2", "007", "null"]
    assert list(read_observations(pd.DataFrame({"id": [7.0], "time": 0, "x": 1})).ids) == ["7"]


def test_spellings_of_a_variable_are_merged_with_a_notice(read):
    with pytest.warns(InputNotice, match="'Heart rate', 'heart_rate' are read as one"):
        assert len(read(HEADER + "a,0,heart_rate,1\na,1,Heart rate,2\n").variables) == 1


def test_arrays_are_series_by_channels_by_steps():
    found = read_observations([np.array([[1, np.nan], [3, 4]]), np.array([[5], [6]])])
    series = Timeline(False, "zero", 1).series(found)
    assert series.offsets.tolist() == [0, 3, 5]
    assert series.time.tolist() == [0, 0, 1, 0, 0]
    assert series.variable.tolist() == [0, 1, 1, 0, 1]
    assert series.value.tolist() == [1, 3, 4, 5, 6]
    with pytest.raises(InputError, match="series 1: a value is not a finite"):
        read_observations(np.array([[[1.0]], [[np.inf]]]))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=8), st.sampled_from(".,"))
def test_numbers_come_back_to_the_last_bit(tmp_path_factory, values, mark):
    path = tmp_path_factory.mktemp("numbers") / "obs.csv"
    frame = pd.DataFrame({"id": "a", "time": 0.5, "x": values})
    frame.to_csv(path, sep=";", decimal=mark, index=False)
    assert read_observations(path).value.tolist() == values
