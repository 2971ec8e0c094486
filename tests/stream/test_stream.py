"""The stream decides as predict does, for every method, and across restarts."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime import EarlyClassifier, InputError, InputNotice
from contime.cli.early.jsonlines import serve
from contime.data.readers import Reading, Timeline, read_new
from contime.early import methods
from contime.early.explain.explanation import trajectory
from contime.early.predictor import EarlyPredictor
from contime.early.stream.stream import Stream
from contime.evaluation.shift import Profile

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")

MODELS, EXAMPLES = (
    Path(__file__).parents[1] / "cli/format-1",
    Path(__file__).parents[2] / "examples",
)
COLUMNS = ["id", "time", "variable", "value"]
LIVE = [tuple(json.loads(line).values()) for line in (EXAMPLES / "live.jsonl").open()]
# Whole hours fall on the methods' grids, where "before" and "at" must not be confused.
TIMES = st.integers(-1, 8) | st.integers(0, 30) | st.floats(0, 30).map(lambda t: round(t, 3))
MEASUREMENTS = st.one_of(
    st.tuples(st.just("heart_rate"), st.integers(60, 130)),
    st.tuples(st.just("Systolic"), st.integers(80, 140)),
    st.tuples(st.just("temperature"), st.floats(36, 39) | st.none()),
    st.tuples(st.sampled_from(["unseen", None]), st.none()),
    st.tuples(st.just("unseen"), st.just(1)),
)
ROWS = st.lists(
    st.tuples(st.sampled_from(["007", "7", "NA"]), TIMES | st.just(2400), MEASUREMENTS), max_size=40
)
CLOCKS = {
    "zero": lambda hours: hours,
    "first": lambda hours: round(hours * 64) / 64 - 1000.25,
    # The models' unit is then the second, so these series last half a minute.
    "timestamps": lambda seconds: str(
        pd.Timestamp("2024-03-31 23:59:50+02:00") + pd.Timedelta(round(seconds * 1000), "ms")
    ),
}


@cache
def fitted(method="lookahead", clock="zero"):
    """The saved example model, or a fresh one for a method that is newer than format 1."""
    if (MODELS / f"early-{method}.model").exists():
        found = EarlyPredictor.load(MODELS / f"early-{method}.model")
    else:
        model = EarlyClassifier(method, holdout=0)
        found = model.fit(EXAMPLES / "vitals.csv", EXAMPLES / "outcomes.csv").predictor_
    timeline = Timeline(
        clock == "timestamps", "zero" if clock == "zero" else "first", found.horizon
    )
    return replace(found, schema=replace(found.schema, timeline=timeline))


def encoded(rows):
    fields = (
        row if isinstance(row, dict) else dict(zip(COLUMNS, row, strict=False)) for row in rows
    )
    return [json.dumps(row).encode() for row in fields]


def served(predictor, lines, **options):
    """The records, and the notes."""
    sink, notes = io.StringIO(), []
    content = b"\n".join(lines)
    chunks = [content[start : start + 5000] for start in range(0, len(content), 5000)]
    serve(Stream(predictor, report=notes.append, **options), [*chunks, b""], sink, Reading())
    return [json.loads(line) for line in sink.getvalue().splitlines()], notes


def streamed(rows, predictor=None, **options):
    return served(predictor or fitted(), encoded(rows), **options)


def assert_as_predict(records, rows, predictor=None, static=None):
    predictor = predictor or fitted()
    cohort = read_new(predictor.schema, pd.DataFrame(rows[::-1], columns=COLUMNS), static=static)
    batch = predictor.decide(cohort).set_index("id").fillna({"label": ""})
    live = pd.DataFrame(records).set_index("id").fillna({"label": ""})
    pd.testing.assert_frame_equal(
        live, batch, check_like=True, check_dtype=False, rtol=0, atol=1e-6
    )


def stay(name, later=0.0):
    return [(name, time + later, *rest) for id, time, *rest in LIVE if id == name]


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("method", methods.names())
@settings(max_examples=25, derandomize=True, deadline=None)
@given(rows=ROWS)
def test_stream_equals_predict_on_interleaved_series(method, clock, rows):
    rows = sorted([("one", 0, ("heart_rate", 80)), *rows], key=lambda row: row[1])
    rows = [(name, CLOCKS[clock](time), *measured) for name, time, measured in rows]
    assert_as_predict(streamed(rows, fitted(method, clock))[0], rows, fitted(method, clock))


def test_bad_lines_are_reported_and_change_nothing(capsys):
    good = encoded([("a", 0.2, "heart_rate", 80), ("a", 0.3, "systolic", 120), ("a", 30)])
    bad = {
        b"{oops": "not valid",
        b"\xff": "not valid",
        b'{"id": "a", "time": 1} {}': "not valid",
        b"[1]": "not an object",
        b"[" * 5000: "not valid",
        b'{"id": "%s"}' % (b"x" * 200_000): "longer than",
        b'{"id": "a", "time": 9, "variable": "systolic", "val": 80}': "but no 'value'",
        b'{"id": "a", "time": 9, "systolic": 80, "heart_rate": "high"}': "not a finite number",
        b'{"id": "a", "heart_rate": 80}': "the time is missing",
        b'{"id": "\\ud800", "time": 1}': "not valid Unicode",
        b'{"id": "a", "end": "no"}': "true or false",
    }
    for row, cause in [
        (("a", 9, "heart_rate", "high"), "'high' in 'heart_rate' is not a finite number"),
        (("a", 9, "heart_rate", float("inf")), "not a finite number"),
        (("a", 9, None, 80), "the variable is missing"),
        (("a", 9, [], 80), "neither text nor a number"),
        (("b", "2024-03-31"), "time '2024-03-31' is not"),
        (("b", None, "heart_rate", 80), "the time is missing"),
        ((None, 1), "the id is missing"),
    ]:
        bad[encoded([row])[0]] = cause
    assert served(fitted(), [good[0], b"", *bad, *good[1:]]) == served(fitted(), good)
    reports = capsys.readouterr().err.splitlines()
    for number, (report, cause) in enumerate(zip(reports, bad.values(), strict=True), start=3):
        assert report.startswith(f"skipped: line {number}: ")
        assert cause in report


@pytest.mark.parametrize("method", methods.names())
def test_a_tick_decides_and_an_end_frees_the_id(method):
    stream = Stream(fitted(method))
    for _ in range(2):
        assert stream.push(7, 0, "heart_rate", 80) is None
        assert len(stream) == 1
        assert stream.push("7", 25)["stopped"]
        assert stream.push("7", 26, "heart_rate", 80) is stream.end(7) is None
    assert stream.push("8", 1, "heart_rate", None) is None
    assert stream.end("8")["label"] is None
    assert (len(stream), stream.close()) == (0, [])


@pytest.mark.parametrize("method", methods.names())
def test_no_decision_comes_before_the_first_observation(method):
    rows = [("a", 18), ("a", 22, "heart_rate", 135), ("a", 24), ("b", 40, "heart_rate", 80)]
    (first, second), notes = streamed(rows, fitted(method))
    assert first["halt_time"] >= 22
    assert (second["label"], second["stopped"]) == (None, False)
    assert "'b' has the time 40" in notes[0]


@pytest.mark.parametrize("position", [1, 3])
@pytest.mark.parametrize(("clock", "stray"), [("zero", 2400), ("zero", 36.1), ("first", 2400)])
def test_a_time_beyond_the_limit_is_reported_and_decides_nothing(clock, stray, position):
    rows = stay("511")
    spoilt = [*rows[:position], ("511", stray, "systolic", 120), *rows[position:]]
    records, (note,) = streamed(stay("501") + spoilt, fitted(clock=clock))
    assert (records, []) == streamed(stay("501") + rows, fitted(clock=clock))
    assert f"'511' has the time {stray}" in note


def test_a_long_gap_is_believed():
    rows = [("a", 0, "heart_rate", 80), ("a", 17, "heart_rate", 140), ("a", 35, "systolic", 80)]
    records, notes = streamed(rows)
    assert_as_predict(records, rows)
    assert records[0]["stopped"]
    assert not notes


def test_minutes_for_hours_are_reported_once_for_each_id():
    rows = [(name, hour * 60, "heart_rate", 80) for name in "ab" for hour in range(9)]
    records, notes = streamed(rows)
    assert [record["stopped"] for record in records] == [False, False]
    assert len(notes) == 2
    assert all("another unit" in note for note in notes)


@pytest.mark.parametrize("clock", ["zero", "first"])
def test_a_line_before_an_ids_decision_is_reported_once_and_later_lines_never(clock):
    first, second = stay("501"), [("501", *row[1:]) for row in stay("511")]
    expected = streamed(first, fitted(clock=clock))
    assert streamed(first + stay("501", 500), fitted(clock=clock)) == expected
    records, (note,) = streamed(first + second, fitted(clock=clock))
    assert records == expected[0]
    assert "new stay" in note
    ended = [*first, {"id": "501", "end": True}, *second]
    assert [len(found) for found in streamed(ended, fitted(clock=clock))] == [2, 0]


def test_wide_rows_decide_as_long_ones():
    table = pd.DataFrame(LIVE, columns=COLUMNS).pivot(index=["time", "id"], columns="variable")
    wide = table["value"].rename(columns=str.upper).reset_index().to_dict("records")
    by_id = [sorted(streamed(rows)[0], key=lambda record: record["id"]) for rows in (wide, LIVE)]
    assert by_id[0] == by_id[1]
    stream = Stream(fitted())
    stream.push("a", 0, {"heart_rate": 80, "systolic": None})
    assert [stream.push("a", 25)] == streamed([("a", 0, "heart_rate", 80), ("a", 25)])[0]


def test_the_first_filled_of_repeated_time_and_value_fields_counts():
    reading = Reading(time=("charted", "drawn"), value=("number", "result"))
    lines = [
        {"id": name, "variable": variable}
        | ({"charted": time, "drawn": 0, "number": value} if i % 2 else {"drawn": time})
        | ({"result": -1} if i % 2 else {"charted": "", "number": None, "result": value})
        for i, (name, time, variable, value) in enumerate(LIVE)
    ]
    sink = io.StringIO()
    serve(Stream(fitted()), [b"\n".join(encoded(lines)), b""], sink, reading)
    assert list(map(json.loads, sink.getvalue().splitlines())) == streamed(LIVE)[0]


@pytest.mark.parametrize("delay", [1, 6])
def test_a_late_result_counts_from_its_arrival(delay):
    arrived = sorted(LIVE, key=lambda row: row[1] + delay * (row[2] == "temperature"))
    clocks, counted = {}, []
    for name, stamp, *rest in arrived:
        clocks[name] = max(stamp, clocks.get(name, 0))
        counted.append((name, clocks[name], *rest))
    records, notes = streamed(arrived)
    assert_as_predict(records, counted)
    assert sum("'temperature' arrive late" in note for note in notes) == 1


def test_under_watch_a_push_still_gives_its_decision_at_once():
    plain, watching = Stream(fitted()), Stream(fitted(), watch=True)
    assert [watching.push(*row) for row in LIVE] == [plain.push(*row) for row in LIVE]
    assert len(watching.records()) == len(LIVE)


def test_a_change_of_unit_is_reported_once():
    predictor = replace(fitted(), profile=Profile(ranges={"temperature": [36, 39]}))
    rows = [(*row[:3], row[3] * 1.8 + 32 if row[2] == "temperature" else row[3]) for row in LIVE]
    (note,) = streamed(rows, predictor)[1]
    assert "'temperature' has left its training range" in note


@pytest.mark.parametrize("method", methods.names())
def test_watch_gives_the_trajectory_and_the_same_decisions(method):
    predictor = fitted(method)
    records = streamed(LIVE, predictor, watch=True)[0]
    assert [record for record in records if "label" in record] == streamed(LIVE, predictor)[0]
    risks = pd.DataFrame(record for record in records if "label" not in record)
    assert len(risks) == len(LIVE)
    batch = trajectory(predictor, read_new(predictor.schema, EXAMPLES / "new-vitals.csv"))
    both = risks.drop_duplicates(["id", "time"], keep="last").merge(batch, on=["id", "time"])
    assert len(both) == len({row[:2] for row in LIVE})
    np.testing.assert_allclose(both["p_stable_x"], both["p_stable_y"], atol=1e-5)


@pytest.mark.parametrize("method", methods.names())
def test_a_restart_at_every_line_changes_nothing(method, tmp_path):
    rows = [*stay("511")[:3], ("511", 2400, "systolic", 1), *stay("511")[3:], *stay("511")[:9]]
    rows += [*stay("502")[:9], {"id": "511", "end": True}, {"id": "502", "end": True}]
    options = {"predictor": fitted(method), "watch": True}
    state = tmp_path / "state"
    broken = [record for row in rows for record in streamed([row], state=state, **options)[0]]
    assert broken == streamed(rows, **options)[0]
    assert state.stat().st_mode & 0o777 == 0o600
    assert b"511" not in state.read_bytes()


def test_a_decision_that_could_not_be_written_is_written_after_the_restart(tmp_path):
    rows, sink = [("a", 0, "systolic", 120), ("a", 25)], io.StringIO()
    sink.close()
    with (
        Stream(fitted(), state=tmp_path / "state") as stream,
        pytest.raises(ValueError, match="closed"),
    ):
        serve(stream, [b"\n".join([*encoded(rows), b""])], sink, Reading())
    assert streamed([], state=tmp_path / "state") == streamed(rows)


def test_a_state_that_cannot_be_trusted_is_refused_and_kept(tmp_path):
    state, other = tmp_path / "state", tmp_path / "other"
    streamed([("patient", 1, "systolic", 120)], state=state)
    saved = state.read_bytes()
    with pytest.raises(InputError, match="another model"):
        Stream(fitted("e-gru"), state=state)
    assert state.read_bytes() == saved
    for content in (b"id,label\n" * 99, saved[:5000], saved.replace(b"patient", b"visitor")):
        other.write_bytes(content)
        with pytest.raises(InputError, match="not a usable state file"):
            Stream(fitted(), state=other)
        assert other.read_bytes() == content
    with Stream(fitted(), state=state), pytest.raises(InputError, match="another stream"):
        Stream(fitted(), state=state)


def test_a_state_belongs_to_one_threshold(tmp_path):
    model = EarlyClassifier(holdout=0).fit(EXAMPLES / "vitals.csv", EXAMPLES / "outcomes.csv")
    streamed(LIVE[:9], model.predictor_, state=tmp_path / "state")
    model.save(tmp_path / "model")
    loaded = EarlyClassifier.load(tmp_path / "model")
    with loaded.stream(state=tmp_path / "state") as stream:
        assert stream.resumed == 9
    with pytest.raises(InputError, match="another model or operating point"):
        loaded.tune(threshold=0.123).stream(state=tmp_path / "state")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_an_idle_stream_that_is_stopped_has_saved_its_state(stop, tmp_path):
    state, model = tmp_path / "state", MODELS / "early-lookahead.model"
    command = [sys.executable, "-m", "contime.cli", "early", "stream", model, "--state", state]
    rows = [*LIVE[:60], ("last", 0, "systolic", 120), ("last", 25)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        os.write(process.stdin.fileno(), b"\n".join([*encoded(rows), b'{"id": "unfinished"']))
        records = [json.loads(process.stdout.readline())]
        while records[-1]["id"] != "last":
            records.append(json.loads(process.stdout.readline()))
        while stop == signal.SIGKILL and b"last" not in state.read_bytes():
            time.sleep(0.05)
        while stop == signal.SIGKILL and Path(f"{state}-journal").stat().st_size:
            time.sleep(0.05)
        process.send_signal(stop)
        assert process.wait() == (0 if stop == signal.SIGTERM else -stop)
    with Stream(fitted(), state=state) as stream:
        assert stream.resumed == len(rows)
    assert records + streamed(LIVE[60:], state=state)[0] == streamed(rows + LIVE[60:])[0]


def test_a_run_killed_before_its_first_save_names_no_line_of_the_run_before(tmp_path):
    state, at_the_kill = tmp_path / "state", tmp_path / "copy"
    streamed(LIVE[:60], state=state)
    streamed([], state=state)
    with Stream(fitted(), state=state) as stream, stream.lock:
        assert stream.resumed == 60
        stream.push(*LIVE[60])
        shutil.copy(state, at_the_kill)
    with Stream(fitted(), state=at_the_kill) as stream:
        assert stream.resumed == 0


OLD_STATES = Path(__file__).parent / "state-1"
OLD_RUN = json.loads((OLD_STATES / "lines.json").read_text())


@pytest.mark.parametrize("name", OLD_RUN["records"])
def test_a_state_of_format_1_resumes_as_it_did(name, tmp_path):
    """Release 0.3.0 wrote these files, and then these records. Never write them again."""
    state = shutil.copy(OLD_STATES / f"{name.replace('/early', '')}.state", tmp_path)
    predictor = EarlyPredictor.load(MODELS.parent / f"{name}.model")
    static = pd.DataFrame({"id": [f"{n:03}" for n in range(1, 513)], "sex": ["F", "M"] * 256})
    options = {"state": state, "static": static if predictor.schema.static else None}
    with pytest.raises(InputError, match="another model"):
        Stream(fitted("preset"), state=state)
    with Stream(predictor, **options) as stream:
        assert stream.resumed == len(OLD_RUN["before"])
    ends = [{"id": id, "end": True} for id in sorted({row[0] for row in OLD_RUN["before"]})]
    records = streamed(OLD_RUN["after"] + ends, predictor, **options)[0]
    found, recorded = (pd.DataFrame(r).set_index("id") for r in (records, OLD_RUN["records"][name]))
    pd.testing.assert_frame_equal(found, recorded, check_like=True, atol=1e-5)


def test_starts_attributes_categories_and_events_reach_the_stream(tmp_path):
    random, rows = np.random.default_rng(0), []
    static = pd.DataFrame({"id": [f"p{i}" for i in range(60)], "sex": ["F", "M", "M"] * 20})
    static["label"] = np.arange(60) % 2
    static["admitted"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(range(60), "D")
    for name, _, label, start in static.itertuples(index=False):
        rows.append((name, None, "age", int(random.integers(20, 90)) + 9 * label))
        for hour in (-30, *np.sort(random.uniform(0, 12, 5).round(1))):
            when = str(start + pd.Timedelta(hours=hour))
            rows.append((name, when, "rhythm", str(random.choice(["sinus", "af"]))))
            rows.append((name, when, "pulse", round(random.normal(80 + 5 * label, 9))))
            rows += [(name, when, "fluids", None)] * (random.random() < 0.2 + 0.3 * label)
    model = EarlyClassifier(holdout=0, start="admitted", use="rhythm", earliness=0.6)
    model.fit(pd.DataFrame(rows, columns=COLUMNS), static[["id", "label"]], static=static)
    assert {"sex", "age", "rhythm", "fluids"} < set(model.predictor_.schema.columns)
    records = streamed(rows, model.predictor_, static=static)[0]
    assert_as_predict(records, rows, model.predictor_, static)

    static[:1].to_csv(tmp_path / "static.csv", index=False)
    stream = model.stream(tmp_path / "static.csv")
    with pytest.raises(InputError, match="'p59' has no start"):
        stream.push(*rows[-1])
    static.to_csv(tmp_path / "static.csv", index=False)
    stream.push(*rows[-1])
    assert len(stream) == 1


def test_an_attribute_changes_at_its_own_time_and_never_on_an_unused_line():
    random, label = np.random.default_rng(0), np.arange(200) % 2
    table = pd.DataFrame({"id": np.arange(200).repeat(8), "time": np.tile(np.arange(8), 200)})
    table["pulse"] = random.normal(80 + 3 * label.repeat(8), 9)
    static = pd.DataFrame({"id": range(200), "age": random.normal(50 + 10 * label, 9)})
    model = EarlyClassifier(holdout=0, earliness=0.9)
    predictor = model.fit(table, static[["id"]].assign(label=label), static=static).predictor_
    rows = [("a", 1, "age", 30), ("a", 1, "pulse", 80)]
    rows += [("a", 2.5, "age", 80), ("a", 3, "pulse", 80)]
    options = {"predictor": predictor, "static": static, "watch": True}
    expected = streamed(rows, **options)[0]
    risks = {record["time"]: record["p_1"] for record in expected if "time" in record}
    assert list(risks) == [1, 2.5, 3]
    assert risks[1] < risks[3]
    batch = trajectory(predictor, read_new(predictor.schema, pd.DataFrame(rows, columns=COLUMNS)))
    assert risks == pytest.approx(batch.set_index("time")["p_1"][list(risks)].to_dict(), abs=1e-5)
    for position in (0, 2):
        spoilt = [*rows[:position], ("a", 99, "age", 80), *rows[position:]]
        assert streamed(spoilt, **options)[0] == expected


def test_units_cut_offs_pairs_and_several_static_tables_reach_the_stream():
    random, rows, names = np.random.default_rng(0), [], [f"p{i}" for i in range(60)]
    labels = pd.DataFrame({"id": names, "label": np.arange(60) % 2})
    static = [
        labels[["id"]].assign(age=random.integers(20, 90, 60)),
        labels[["id"]].assign(cut="2024-03-01 08:30"),
    ]
    for name, label in labels.itertuples(index=False):
        for hour in range(12):
            when, celsius = 20240301000000 + 10000 * hour, round(random.normal(37 + label / 3), 1)
            fahrenheit = (celsius * 1.8 + 32, "degF")
            rows.append((name, when, "temp", *(fahrenheit if hour % 2 else (celsius, "degC"))))
            rows.append((name, when, "bp", f"{random.integers(90, 140) - 9 * label}/70", None))
    table = pd.DataFrame(rows, columns=[*COLUMNS, "units"], dtype=object).astype(str)
    model = EarlyClassifier(holdout=0, unit="units", until="cut", earliness=1, horizon="11h")
    predictor = model.fit(table, labels, static=static).predictor_
    assert len(predictor.schema.variables) == 5
    lines = encoded(dict(zip(table, row, strict=True)) for row in rows)
    sink, stream = io.StringIO(), Stream(predictor, static=static)
    serve(stream, [b"\n".join(lines), b""], sink, predictor.schema.reading)
    live = pd.DataFrame(map(json.loads, sink.getvalue().splitlines()))
    batch = predictor.decide(read_new(predictor.schema, table, static=static))
    pd.testing.assert_frame_equal(live, batch, atol=1e-6)
    assert live["halt_time"].max().startswith("2024-03-01T08:")


def test_durations_are_hours():
    schema = replace(fitted().schema, timeline=Timeline(False, "zero", 24, durations=True))
    rows = [(n, "{:02}:{:02}".format(*divmod(round(t * 60), 60)), *rest) for n, t, *rest in LIVE]
    assert streamed(rows, replace(fitted(), schema=schema)) == streamed(LIVE)
    stream = Stream(replace(fitted(), schema=schema))
    stream.push("a", pd.Timedelta("90min"), "systolic", 120)
    with pytest.warns(InputNotice, match="has the time 96"):
        stream.push("a", np.timedelta64(4, "D"))


def test_a_missing_code_is_a_gap_under_any_spelling_of_its_variable():
    predictor = replace(fitted(), schema=replace(fitted().schema, reading=Reading(missing=[-1])))
    coded, empty = (
        [line for row in LIVE for line in (row, (*row[:2], row[2].upper(), gap))]
        for gap in (-1.0, None)
    )
    assert streamed(coded, predictor)[0] == streamed(empty)[0] != streamed(coded)[0]


def test_a_time_that_only_equals_the_last_is_still_checked():
    stream = Stream(fitted())
    for hour in (0, 1, 1):
        stream.push("a", hour, "heart_rate", 80)
    with pytest.raises(InputError, match="time 'True' is not a finite number"):
        stream.push("a", True, "heart_rate", 80)
