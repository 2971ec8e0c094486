"""Tables as people save them give the clean table's result, or an error that names the line."""

import bz2
import gzip
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime import Dialect, InputError, InputNotice
from contime.data.readers import Reading, Schema, Timeline, read_new, read_training
from contime.data.readers.files import delimited, input_file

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


MODEL = Schema(Reading(), Timeline(False, "zero", 10), ("hr", "temp", "x"))


@pytest.fixture
def read(saved, listing):
    def read(content, **dialect):
        source = saved(content, "obs.csv") if isinstance(content, str | bytes) else content
        return listing(read_new(MODEL, source, dialect=Dialect(**dialect)))

    return read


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
    "total first": HEADER + "Total,3.5,,1366.6\n" + BODY,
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
    assert read(SAME[form]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "a,1,hr,high\n", "line 6: 'high' in 'hr' is not a finite number"),
        (CLEAN + "a,1,hr,inf\n", "line 6: 'inf' .* not a finite number"),
        (CLEAN + "a,1,hr,1e999\n", "line 6: 'inf' .* not a finite number"),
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
        ("id,hour,x\na,0,1\n", "no column 'time' among 'id', 'hour', 'x'.* --time"),
        ("id,time,variable,result\na,0,x,1\n", "no column 'value'"),
        ("id,time,parameter,value\na,0,x,1\n", "no column 'variable'.*'parameter'"),
        ("id,time,itemid,value\na,0,220045,1\n", "no column 'variable'.*'itemid'"),
        (CLEAN + "a,1,hr,approx. 80\n", "line 6: 'approx. 80' .* not a finite number, as all"),
        ("id,time,y\na,0,1\n", "none of its variables"),
        (HEADER, "no rows"),
        ("", "empty"),
        (CLEAN.encode() + "Zoë,1,hr,1\n".encode("cp1252"), "line 6: not utf-8 text"),
        (b"PAR1 and no more", "Parquet file is damaged"),
    ],
    ids=lambda cell: str(cell)[-30:],
)
def test_wrong_or_ambiguous_input_names_the_place(read, content, message):
    with pytest.raises(InputError, match=f"obs.csv.*{message}") as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("row", "decimal", "value"),
    [("a;0;1.234", "comma", 1234), ("a;0;1.234", "point", 1.234), ("a;0,5;1.234", None, 1234)],
)
def test_options_settle_what_the_file_leaves_open(read, row, decimal, value):
    assert read("id;time;x\n" + row, decimal=decimal)[0][3] == value


def test_options_are_obeyed(read):
    with pytest.raises(InputError, match=r"'1,5' .* with a decimal point"):
        read("id;time;x\na;0;1,5\n", decimal="point")
    assert read(CLEAN.encode("utf-16"), encoding="utf-16") == EXPECTED


def test_frames_and_parquet_read_as_csv_does(read, tmp_path):
    frame = pd.DataFrame(EXPECTED, columns=["id", "time", "variable", "value"])
    frame.set_index("id").to_parquet(tmp_path / "obs.parquet")
    typed = frame.astype({"id": "category", "variable": object, "value": "Float64"})
    mixed = frame.assign(value=[80, "36.6", 1250.5, -0.5])
    arrow = pa.Table.from_pandas(frame[::-1].set_index(np.array([9, 4, 7, 1])))
    forms = [frame, typed, mixed, frame.set_index(["id", "time"]), arrow, arrow.to_batches()[0]]
    for source in (*forms, tmp_path / "obs.parquet"):
        assert read(source) == EXPECTED
    with pytest.raises(InputError, match="row 1: 'inf'"):
        read(frame.assign(value=[1, np.inf, 1, 1]))


def test_polars_frames(read):
    frame = polars.DataFrame(EXPECTED, ["id", "time", "variable", "value"], orient="row")
    coded = frame.cast({"variable": polars.Categorical})
    assert read(frame) == read(frame.lazy()) == read(coded) == EXPECTED


def test_compressed_files(read, saved, tmp_path):
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        assert read(saved(module.compress(CLEAN.encode()), f"obs.csv.{suffix}")) == EXPECTED
    assert read(saved(pa.compress(CLEAN.encode(), "zstd", True), "obs.csv.zst")) == EXPECTED
    with zipfile.ZipFile(tmp_path / "obs.zip", "w") as archive:
        archive.writestr("obs.csv", CLEAN)
        archive.writestr("__MACOSX/._obs.csv", "")
    assert read(tmp_path / "obs.zip") == EXPECTED
    with pytest.raises(InputError, match=r"obs.csv.gz: it cannot be unpacked"):
        read(saved(gzip.compress(CLEAN.encode())[:-12], "obs.csv.gz"))
    with pytest.raises(InputError, match="unpack it and give the folder"):
        read(saved("", "stays.tar.gz"))


def test_a_folder_has_a_file_for_each_series(read, saved):
    saved("time|hr|temp\n0|80|NaN\n1.5|NaN|36.6", "stays/007.psv")
    saved("time|hr|temp\n", "stays/008.psv")
    saved("About these stays", "stays/README.md")
    saved("\0", "stays/.DS_Store")
    last = saved(gzip.compress(b"Temp,time,hr\r\n,0,1250.5\r\n\r\n-0.5,2,\r\n"), "stays/NA.psv.gz")
    assert read(last.parent) == EXPECTED
    for row, cause in {"3|high|1": "'high'", "3|1": "2 cells"}.items():
        saved(f"time|hr|temp\n\n2|1|1\n{row}\n", "stays/009.psv")
        with pytest.raises(InputError, match=f"009.psv, line 4: {cause}"):
            read(last.parent)


def test_a_folder_of_one_table_and_a_readme(read, saved):
    saved("About these stays", "export/README.md")
    assert read(saved(CLEAN, "export/obs.txt").parent) == EXPECTED


def test_a_folder_whose_files_differ_in_their_columns(read, saved, tmp_path):
    saved("time,hr\n0,80\n", "stays/a.csv")
    saved("time,temp\n1,37\n", "stays/b.csv")
    assert read(tmp_path / "stays") == [("a", 0, "hr", 80), ("b", 1, "temp", 37)]


def test_own_names_win_over_plain_ones_and_are_remembered(saved, listing):
    table = saved("id,Visit No,hour,label,result\n1,a,0,hr,80\n2,a,1,hr,90\n3,b,0,hr,70\n")
    reading = Reading(id="visit_no", time="hour", variable="label", value="result")
    schema, cohort = read_training(table, saved("id,label\na,x\nb,y\n", "y.csv"), reading=reading)
    assert listing(cohort) == [("a", 0, "hr", 80), ("a", 1, "hr", 90), ("b", 0, "hr", 70)]
    assert listing(read_new(schema, table)) == listing(cohort)
    assert listing(read_new(schema, saved(HEADER + "c,0,hr,1\n"))) == [("c", 0, "hr", 1)]


@pytest.mark.parametrize("option", ["id", "time", "label", "ignore", "use", "group", "start"])
def test_a_misspelt_option_is_refused(ward, option):
    with pytest.raises(InputError, match=f"(?=.*'tpyo')(?=.*--{option})"):
        read_training(*ward(), reading=Reading(**{option: "tpyo"}))


def test_the_order_of_day_and_month_is_remembered(saved):
    days = "id,time,x\na,01/02/2024,1\na,03/02/2024,1\n"
    schema, _ = read_training(saved(days + "b,13/02/2024,1\nb,15/02/2024,1\n"), [0, 1])
    assert read_new(schema, saved(days)).series.time.tolist() == [0, 2 * 86400]


def test_a_column_of_long_floats_may_still_hold_a_gap_or_an_error(read):
    rows = "id,time,x\n" + "".join(f"a,1,{n}.123456\n" for n in range(120))
    assert read(rows + "a,2,null\n") == read(rows) and read(rows)[7][3] == 7.123456
    with pytest.raises(InputError, match="line 122: 'high'"):
        read(rows + "a,2,high\n")


def test_ids_are_text_in_natural_order(saved):
    found = read_new(MODEL, saved("id,time,x\np10,0,1\n7,0,1\np2,0,1\n007,0,1\nnull,0,1\n"))
    assert list(found.series.ids) == ["007", "7", "null", "p2", "p10"]
    assert list(found.series.ids[found.appearance]) == ["p10", "7", "p2", "007", "null"]
    assert read_new(MODEL, pd.DataFrame({"id": [7.0], "time": 0, "x": 1})).series.ids == ["7"]


def test_spellings_of_a_variable_are_merged_with_a_notice(read):
    with pytest.warns(InputNotice, match="'HR', 'hr' are read as one"):
        assert [row[2] for row in read(HEADER + "a,0,hr,1\na,1,HR,2\n")] == ["hr", "hr"]


@pytest.mark.parametrize("size", [100, 1 << 22])
@pytest.mark.parametrize("by", [["id", "time"], ["time"], ["variable"], ["value"]])
def test_the_order_of_rows_changes_neither_series_nor_notices(saved, monkeypatch, by, size):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", size)
    names = ["hr", "temp", "x"] * 8
    rows = [(i, time, name) for i in "abc" for time in (-1, 0, 0.5, 9.5) for name in names]
    frame = pd.DataFrame(rows, columns=["id", "time", "variable"])
    frame["value"] = np.random.default_rng(0).permutation(len(frame)) / 4
    frame.loc[frame["variable"] == "hr", "value"] = np.nan  # beside a value, it is no tick
    with pytest.warns(InputNotice) as notices:
        path = saved(frame.sort_values(by, kind="stable").to_csv(index=False))
        series = read_new(MODEL, path).series
    filled = frame.dropna().assign(time=frame["time"].clip(lower=0))
    names = np.array(series.variables)[series.variable]
    found = zip(series.ids[series.owner], series.time, names, series.value, strict=True)
    assert list(found) == sorted(filled.itertuples(index=False))
    assert (
        sum("3 series have values from before time 0" in str(notice.message) for notice in notices)
        == 1
    )


def test_text_in_many_chunks_is_read_as_in_one(read):
    rows = pa.table({"id": ["b", " a", None, "a"], "time": [0, 1, None, 2], "x": [1, 2, None, 3]})
    chunked = pa.Table.from_batches(rows.to_batches(max_chunksize=1))
    assert read(chunked) == [("a", 1, "x", 2), ("a", 2, "x", 3), ("b", 0, "x", 1)]


@pytest.mark.parametrize("size", [50, 57, 70, 83])
def test_the_blocks_of_a_large_file_may_end_anywhere(read, monkeypatch, size):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", size)
    rows = "".join(f'{row},"one\r\n""two"",\n3","\n"\r\n' for row in BODY.splitlines())
    assert read("id,time,variable,value,remark,more\r\n" + rows) == EXPECTED


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=8), st.sampled_from(".,"))
def test_numbers_come_back_to_the_last_bit(tmp_path_factory, values, mark):
    path = tmp_path_factory.mktemp("numbers") / "obs.csv"
    frame = pd.DataFrame({"id": "a", "time": 0.5, "x": values})
    frame.to_csv(path, sep=";", decimal=mark, index=False)
    assert read_new(MODEL, path).series.value.tolist() == sorted(values)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("obs.json", b"[{}]", "JSON .* save the table as CSV"),
        ("obs.jsonl.gz", gzip.compress(b"{}"), "JSON .* `stream`"),
        ("Coffee_TRAIN.ts", b"@problemName", "UCR's .ts format .* aeon"),
        ("obs.xlsm", b"PK\x03\x04", "a workbook .* save the sheet as CSV"),
        ("obs.csv", b"\xd0\xcf\x11\xe0", "a workbook or an archive"),
        ("obs.sas7bdat", b"\0", "statistics package"),
    ],
)
def test_a_format_that_is_not_read_is_named(read, saved, name, content, message):
    with pytest.raises(InputError, match=f"{name}: this is .*{message}"):
        read(saved(content, name))


def test_an_encrypted_archive_is_named(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "obs.zip", "w") as archive:
        archive.writestr("obs.csv", CLEAN)
        archive.filelist[0].flag_bits |= 1
    with pytest.raises(InputError, match="encrypted; unpack it"):
        read(tmp_path / "obs.zip")


def test_a_parquet_file_is_judged_by_its_unpacked_size(read, tmp_path, monkeypatch):
    path = tmp_path / "obs.parquet"
    pd.DataFrame({"id": "a", "time": 0, "x": np.ones(100_000)}).to_parquet(path)
    monkeypatch.setattr(input_file, "MAX_FILE_BYTES", 1_000_000)
    assert path.stat().st_size < 10_000
    with pytest.raises(InputError, match="larger than the limit of 2 GB, unpacked"):
        read(path)


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_BYTE_ARRAY"])
def test_text_in_parquet_is_read_in_every_encoding(read, tmp_path, encoding):
    path, how = (
        tmp_path / "obs.parquet",
        {"use_dictionary": False, "column_encoding": {"x": encoding}},
    )
    rows = pa.table({"id": ["b", "a", "a"], "time": [0, 1, 2], "x": ["1", None, "3"]})
    pyarrow.parquet.write_table(rows, path, row_group_size=2, **how if encoding else {})
    assert read(path) == [("a", 2, "x", 3), ("b", 0, "x", 1)]


def test_a_long_text_that_a_parquet_file_repeats_counts_every_time(tmp_path):
    remarks = pa.DictionaryArray.from_arrays(pa.array([0, None] * 5000, pa.int32()), ["x" * 10**6])
    rows = pa.table(
        {"id": ["a"] * 10_000, "time": [0] * 10_000, "x": [1] * 10_000, "note": remarks}
    )
    pyarrow.parquet.write_table(rows, tmp_path / "obs.parquet", store_schema=False)
    with pytest.raises(InputError, match="larger than the limit of 2 GB, unpacked"):
        read_new(MODEL, tmp_path / "obs.parquet")


@pytest.mark.parametrize("kind", [pa.decimal128(38, 0), pa.decimal128(38, 10)])
def test_decimal_ids_are_whole_numbers(read, kind):
    ids = pa.array([Decimal(1000), Decimal(0)], kind)
    rows = pa.table({"id": ids, "time": ids, "x": [Decimal("1.250"), Decimal(2)]})
    assert read(rows.slice(1)) == [("0", 0, "x", 2)]
    assert read(rows.set_column(1, "time", [[1, 2]]))[1] == ("1000", 1, "x", 1.25)


def test_delta_encoded_text_is_measured_before_it_is_read(read, tmp_path, monkeypatch):
    path, how = tmp_path / "obs.parquet", {"column_encoding": {"note": "DELTA_BYTE_ARRAY"}}
    rows = pa.table(pd.DataFrame({"id": "a", "time": range(2000), "x": 1, "note": "n" * 1000}))
    pyarrow.parquet.write_table(rows, path, use_dictionary=False, **how)
    monkeypatch.setattr(input_file, "MAX_FILE_BYTES", 1_000_000)
    monkeypatch.delattr(pyarrow.parquet.ParquetFile, "read")
    with pytest.raises(InputError, match="larger than the limit of 2 GB, unpacked"):
        read(path)


@pytest.mark.parametrize("cell", [b"n" * 1000, ["n" * 1000], {"text": "n" * 1000}])
def test_bytes_and_nested_text_count_every_time(read, tmp_path, monkeypatch, cell):
    path = tmp_path / "obs.parquet"
    rows = {"id": ["a"] * 2000, "time": range(2000), "x": [1] * 2000, "note": [cell] * 2000}
    pyarrow.parquet.write_table(pa.table(rows), path)
    assert read(path)[:2] == [("a", 0, "x", 1), ("a", 1, "x", 1)]
    monkeypatch.setattr(input_file, "MAX_FILE_BYTES", 1_000_000)
    monkeypatch.delattr(pyarrow.parquet.ParquetFile, "read")
    with pytest.raises(InputError, match="larger than the limit of 2 GB, unpacked"):
        read(path)


def test_long_cells_are_measured_a_few_at_a_time(read, tmp_path, monkeypatch):
    path, how = tmp_path / "obs.parquet", {"column_encoding": {"note": "DELTA_BYTE_ARRAY"}}
    rows = pa.table(pd.DataFrame({"id": "a", "time": range(256), "x": 1, "note": "n" * 100_000}))
    pyarrow.parquet.write_table(rows, path, use_dictionary=False, **how)
    sizes, check = [], input_file._check_size
    monkeypatch.setattr(input_file, "MAX_FILE_BYTES", 1_000_000)
    monkeypatch.setattr(input_file, "_check_size", lambda p, n: (sizes.append(n), check(p, n)))
    with pytest.raises(InputError, match="larger than the limit of 2 GB, unpacked"):
        read(path)
    assert max(sizes) < 2_000_000  # of the 25 MB that the cells come to


def test_the_decimal_mark_does_not_depend_on_the_order_of_rows(read):
    remarks = [f"a;0;remark;word {n}\n" for n in range(1000)]
    numbers = [f"a;{n};x;{n},5\n" for n in range(100)]
    for rows in (remarks + numbers, numbers + remarks):
        assert read("id;time;variable;value\n" + "".join(rows))[1] == ("a", 1, "x", 1.5)
