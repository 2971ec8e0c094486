"""The parts of the analysis that both papers share."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from contime.evaluation.bootstrap import Bootstrap, Estimate
from contime.study.analysis.claims import Finding, Part
from contime.study.analysis.curves import Curves, gap, upper_hull
from contime.study.analysis.metrics import observed
from contime.study.analysis.results import Key, Results, by_model
from contime.study.analysis.tables import concatenate, read_table, write_table
from contime.study.analysis.verdicts import (
    BEATS,
    FAILS,
    HOLDS,
    INCONCLUSIVE,
    NOT_RUN,
    POSITIVE,
    Bounded,
    Criterion,
    all_of,
    within,
)
from contime.study.papers import TABLES
from contime.study.papers.analysis import CLAIMS, analyse

CONFIG = {"bootstrap": 200, "seed": 0, "data": {}}


@pytest.mark.parametrize(
    ("rule", "low", "high", "verdict"),
    [
        (BEATS, 0.001, 0.002, HOLDS),
        (BEATS, 0.0, 0.004, FAILS),
        (BEATS, 2e-17, 0.002, FAILS),
        (within(0.03), -0.03 - 1e-12, 0.03 + 1e-12, HOLDS),
        (BEATS, -0.2, -0.1, FAILS),
        (BEATS, 0.0, 0.005, INCONCLUSIVE),
        (within(0.03), -0.03, 0.03, HOLDS),
        (within(0.03), 0.031, 0.05, FAILS),
        (within(0.03), -0.05, -0.031, FAILS),
        (within(0.03), -0.04, 0.04, INCONCLUSIVE),
        (Criterion(least=-0.02), -0.02, 0.5, HOLDS),
        (Criterion(least=-0.02), -0.1, -0.03, FAILS),
        (Criterion(least=-0.02), -0.1, 0.0, INCONCLUSIVE),
        (Criterion(most=0.1), 0.0, 0.1, HOLDS),
        (Criterion(most=0.1), 0.11, 0.2, FAILS),
        (POSITIVE, -0.1, 0.0, FAILS),
        (POSITIVE, 0.0, 0.001, INCONCLUSIVE),
    ],
)
def test_the_rules(rule, low, high, verdict):
    assert rule.verdict(Bounded((low + high) / 2, low, high)) == verdict
    assert rule.verdict(Bounded((low + high) / 2)) == INCONCLUSIVE


def test_one_failed_part_refutes_a_claim():
    assert all_of([HOLDS, INCONCLUSIVE, FAILS, NOT_RUN]) == FAILS
    assert all_of([HOLDS, INCONCLUSIVE]) == INCONCLUSIVE
    assert all_of([HOLDS, NOT_RUN]) == all_of([]) == NOT_RUN


def test_the_reported_part_is_the_weakest_among_those_in_the_same_units():
    def part(value, criterion):
        return Part("", Bounded(value, value, value), criterion)

    growth = Criterion(most=100)
    parts = [part(7, growth), part(0.1, POSITIVE), part(9, growth)]
    assert Finding(parts, "").deciding is parts[2]


@cache
def no_resamples(splits=1):
    units = pd.DataFrame({"split": range(splits), "id": 0, "group": 0, "label": 0})
    return Bootstrap(units, 0, 0)


def curve(*points):
    halt, score = np.array(points, float).T[:, None, None, :, None]
    return Curves(np.arange(len(points)), halt, score, no_resamples())


def test_areas_and_saturation_have_known_answers():
    found = gap(curve((0, 0.5), (0.5, 1), (1, 1)), curve((0.75, 0.5), (0.25, 0.5)))
    assert (found.start, found.stop) == (0.25, 0.75)
    assert found.difference.value == found.difference.splits[0] == pytest.approx(0.4375)
    assert curve((0, 0.5), (0.5, 1), (1, 0.9)).saturation(0.01).value == pytest.approx(0.49)


def test_an_area_is_taken_on_each_split_before_the_mean():
    # Each split's two points lie on the rival's bent line, but their means lie under it.
    halt = np.array([[0, 0.5], [0.5, 1]])[:, None, :, None]
    bent = np.array([[0, 0.5, 1]] * 2)[:, None, :, None]
    ours, rival = (
        Curves(np.arange(x.shape[2]), x, np.minimum(0.5 + x, 1), no_resamples(2))
        for x in (halt, bent)
    )
    assert gap(ours, rival).difference.value == pytest.approx(0)


def test_a_second_chance_makes_holding_harder_and_failing_no_easier():
    noise = np.random.default_rng(0).normal(size=20_000)
    for mean, verdicts in [(2.1, (HOLDS, INCONCLUSIVE)), (-2.1, (FAILS, FAILS))]:
        lead = Estimate(np.append(mean, mean + noise), np.array([]), 1000)
        assert tuple(Part("", lead, BEATS, level=x).verdict for x in (0.95, 0.975)) == verdicts


POINTS = st.lists(
    st.tuples(st.integers(0, 10).map(lambda tenths: tenths / 10), st.floats(0, 1) | st.none()),
    min_size=1,
    max_size=6,
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(POINTS, POINTS)
def test_a_gap_is_the_mean_difference_of_two_lines_with_ties_and_holes(first, second):
    a, b = (pd.DataFrame(p, dtype=float).dropna().groupby(0)[1].mean() for p in (first, second))
    found = gap(curve(*first), curve(*second)).difference.value
    start, stop = np.max([a.index.min(), b.index.min()]), np.min([a.index.max(), b.index.max()])
    if stop > start:
        x = np.linspace(start, stop, round((stop - start) * 10) + 1)
        apart = np.interp(x, a.index, a) - np.interp(x, b.index, b)
        assert found == pytest.approx(np.trapezoid(apart, x) / (stop - start), abs=1e-9)
    else:
        assert np.isnan(found)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), min_size=1, max_size=8))
def test_the_hull_is_concave_and_lies_on_or_above_every_point(points):
    x, y = np.array(sorted(points)).T / 8
    kept = upper_hull(x, y)
    hull_x, hull_y = np.unique([x[kept], y[kept]], axis=1)
    assert (hull_x[0], hull_x[-1]) == (x[0], x[-1]) and (np.diff(hull_x) > 0).all()
    assert (np.diff(np.diff(hull_y) / np.diff(hull_x)) < 1e-9).all()
    assert (np.interp(x, hull_x, hull_y) >= y - 1e-9).all()


@settings(max_examples=100, deadline=None, derandomize=True)
@given(POINTS)
def test_the_mean_of_one_curve_is_that_curve(points):
    line = pd.DataFrame(points, dtype=float).dropna().groupby(0)[1].mean()
    heights = {time: height.value for time, height in curve(*points).mean_heights().items()}
    assert heights == pytest.approx(line.to_dict())


def predictions(labels, risk, variant="main", split=0, **columns):
    ids = np.arange(len(labels))
    names = {"dataset": "alzheimer", "method": "svm", "variant": variant, "knob": np.nan}
    units = {"split": split, "id": ids, "group": ids, "label": labels}
    return pd.DataFrame(names | units | {"p_0": 1 - np.array(risk), "p_1": risk} | columns)


def test_accuracy_and_f1_score_one_label_with_the_rows_weights():
    labels, said, tuned = np.random.default_rng(0).integers(2, size=(3, 50))
    weight = 1 + 4 * (labels == 0)
    rows = predictions(labels, [0.5] * 50, predicted=said, predicted_f1=tuned, weight=weight)
    found = observed(rows)
    assert found["accuracy"] == pytest.approx(accuracy_score(labels, said, sample_weight=weight))
    assert found["f1"] == pytest.approx(f1_score(labels, said, sample_weight=weight))
    assert found["f1_tuned"] == pytest.approx(f1_score(labels, tuned, sample_weight=weight))


def test_folds_by_subject_are_scored_as_one_sample():
    tables = [predictions([0] * 4, [1, 0, 0, 0], v, [0, 1, 1, 1]) for v in ("main", "by-subject")]
    results = Results(CONFIG, by_model(tables))
    assert results.score(Key("alzheimer", "svm"), "accuracy").value == 0.5
    assert results.score(Key("alzheimer", "svm", "by-subject"), "accuracy").value == 0.75


def test_words_stay_words_through_writing_and_joining(tmp_path):
    write_table(tmp_path / "a.csv", pd.DataFrame({"word": ["null", "=1+1", "007"]}))
    concatenate([tmp_path / "a.csv"] * 2, tmp_path / "b.csv")
    assert "'=1+1" in (tmp_path / "b.csv").read_text()
    assert list(read_table(tmp_path / "b.csv")["word"]) == ["null", "=1+1", "007"] * 2


@pytest.mark.parametrize("half", TABLES)
def test_an_analysis_of_nothing_writes_every_file_that_the_workflow_expects(half, tmp_path):
    analyse(half, CONFIG, [], [], tmp_path, {}, tmp_path)
    claims = read_table(tmp_path / "claims.csv")
    assert list(claims["verdict"]) == [NOT_RUN] * len(CLAIMS[half])
    assert read_table(tmp_path / "metrics.csv").empty
    tables = {path.stem: read_table(path) for path in tmp_path.glob("figure-data/*")}
    assert set(tables) == set(TABLES[half]) and all(table.empty for table in tables.values())
