"""The stream decides as predict does, for every method."""

import io
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime import EarlyClassifier, InputNotice
from contime.cli.jsonlines import serve
from contime.data.readers import Timeline, read_observations
from contime.early import methods
from contime.early.predictor import Predictor
from contime.early.stream import Stream

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")

MODELS = Path(__file__).parent / "format-1"
# Whole hours fall on the methods' grids, where "before" and "at" must not be confused.
TIMES = st.integers(0, 8) | st.integers(0, 30) | st.floats(0, 30).map(lambda t: round(t, 3))
MEASUREMENTS = st.one_of(
    st.tuples(st.just("heart_rate"), st.integers(60, 130)),
    st.tuples(st.just("Systolic"), st.integers(80, 140)),
    st.tuples(st.just("temperature"), st.floats(36, 39) | st.none()),
    st.tuples(st.sampled_from(["unseen", None]), st.none()),
    st.tuples(st.just("unseen"), st.just(1)),
)
ROWS = st.lists(st.tuples(st.sampled_from(["007", "7", "NA"]), TIMES, MEASUREMENTS), max_size=40)


@cache
def fitted(method):
    """The saved example model, or a fresh one for a method that is newer than format 1."""
    if (MODELS / f"early-{method}.model").exists():
        return Predictor.load(MODELS / f"early-{method}.model")[0]
    examples = Path(__file__).parents[2] / "examples"
    model = EarlyClassifier(method, holdout=0)
    return model.fit(examples / "vitals.csv", examples / "outcomes.csv").predictor_


def served(predictor, lines):
    sink = io.StringIO()
    serve(Stream(predictor), io.BytesIO(b"\n".join(lines)), sink, [])
    return [json.loads(line) for line in sink.getvalue().splitlines()]


def encoded(*rows):
    fields = ("id", "time", "variable", "value")
    return [json.dumps(dict(zip(fields, row, strict=False))).encode() for row in rows]


CLOCKS = {
    "zero": lambda hours: hours,
    "first": lambda hours: hours - 1000.25,
    # The models' unit is then the second, so these series last half a minute.
    "timestamps": lambda seconds: str(
        pd.Timestamp("2024-03-31 23:59:50+02:00") + pd.Timedelta(round(seconds * 1000), "ms")
    ),
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("method", methods.names())
@settings(max_examples=25, derandomize=True, deadline=None)
@given(rows=ROWS)
def test_stream_equals_predict_on_interleaved_series(method, clock, rows):
    horizon = fitted(method).timeline.horizon
    timeline = Timeline(clock == "timestamps", "zero" if clock == "zero" else "first", horizon)
    predictor = replace(fitted(method), timeline=timeline)
    rows = sorted([("one", 0, ("heart_rate", 80)), *rows], key=lambda row: row[1])
    rows = [(name, CLOCKS[clock](time), *measured) for name, time, measured in rows]

    table = pd.DataFrame(rows[::-1], columns=["id", "time", "variable", "value"])
    batch = predictor.decide(read_observations(table)).set_index("id")
    live = pd.DataFrame(served(predictor, encoded(*rows))).set_index("id")
    pd.testing.assert_frame_equal(live, batch, check_like=True, rtol=0, atol=1e-6)


def test_bad_and_late_lines_are_reported_and_change_nothing(capsys):
    good = encoded(("a", 0.2, "heart_rate", 80), ("a", 0.3, "systolic", 120), ("a", 30))
    bad = {
        b"{oops": "not valid",
        b"\xff": "not valid",
        b"[1]": "not an object",
        b"[" * 5000: "not valid",
        b'{"id": "%s"}' % (b"x" * 200_000): "longer than",
        b'{"id": "a", "time": 9, "heart_rate": 80}': "'heart_rate' but no 'value'",
        b'{"id": "\\ud800", "time": 1}': "not valid Unicode",
    }
    for row, cause in [
        (("a", 0.1, "heart_rate", 200), "late: series 'a' has already reached 0.2"),
        (("a", 9, "heart_rate", "high"), "value 'high' is not a finite number"),
        (("a", 9, "heart_rate", float("inf")), "value 'inf'"),
        (("a", 9, None, 80), "the variable is missing"),
        (("b", -1), "negative"),
        (("b", "2024-03-31"), "time '2024-03-31' is not"),
        (("b",), "the time is missing"),
        ((None, 1), "the id is missing"),
    ]:
        bad[encoded(row)[0]] = cause
    predictor = fitted("lookahead")
    assert served(predictor, [good[0], b"", *bad, *good[1:]]) == served(predictor, good)
    reports = capsys.readouterr().err.splitlines()
    for number, (report, cause) in enumerate(zip(reports, bad.values(), strict=True), start=3):
        assert report.startswith(f"skipped: line {number}: ")
        assert cause in report


def test_a_stream_on_another_clock_gets_one_note():
    stream = Stream(fitted("lookahead"))
    with pytest.warns(InputNotice, match="after the horizon") as notices:
        for name in "abc":
            stream.push(name, 1.7e9 + ord(name) * 1e6, "heart_rate", 80)
    assert len(notices) == 1


@pytest.mark.parametrize("method", methods.names())
def test_a_tick_decides_and_a_decided_series_is_forgotten(method):
    stream = Stream(fitted(method))
    assert stream.push(7, 0, "heart_rate", 80) is None
    assert len(stream) == 1
    assert stream.push("7", 1000)["stopped"]
    assert stream.push("7", 0, "heart_rate", 80) is None
    assert (len(stream), stream.close()) == (0, [])
