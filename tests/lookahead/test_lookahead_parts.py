"""The method's parts, each against an answer worked out by hand or by a library."""

import lightgbm
import numpy as np
import pytest
from numba import njit
from scipy import special

from contime.data.series import SeriesSet
from contime.early.contract import Goal
from contime.early.lookahead.batch import SeriesRunner, each_series, inputs_at
from contime.early.lookahead.classifier.calibration import calibrate
from contime.early.lookahead.classifier.ensemble import DEPTH, classify, no_classifier
from contime.early.lookahead.classifier.linear import fit_linear
from contime.early.lookahead.classifier.prefixes import FOLDS, PrefixRows, cut_folds, prefix_times
from contime.early.lookahead.classifier.trees import flatten
from contime.early.lookahead.features import intervals
from contime.early.lookahead.features.readout import _ridge
from contime.early.lookahead.features.shapes import TAPS, WIDTH, Shapes
from contime.early.lookahead.features.summaries import NAMES, Scale
from contime.early.lookahead.frontier import Frontier, Stops
from contime.early.lookahead.induction import balanced_brier, induce
from contime.early.lookahead.paths import Paths
from contime.early.lookahead.rule import STEPS

GRID = np.linspace(0, 1, STEPS + 1)


def summaries(time, variable, z, at, variables=1):
    """[summaries, variables] of one series whose scaled values are `z`."""
    value, names = 3 * np.sinh(np.array(z) / 3), tuple("abc"[:variables])
    series = SeriesSet.build(np.array(["s"]), np.zeros(len(z), int), time, variable, value, names)
    scale = Scale(1.0, np.zeros(variables), np.ones(variables), np.zeros(variables, bool))
    each = each_series(scale, series)
    return inputs_at(scale, each, np.array([[at]]))[0, 1:].reshape(-1, variables)


@njit
def _classify_rows(classifier, inputs, logits):
    for row in range(len(inputs)):
        classify(classifier, inputs[row], logits[row])


def probabilities(classifier, inputs):
    logits = np.empty((len(inputs), max(2, len(classifier.bias))))
    _classify_rows(classifier, inputs, logits)
    return special.softmax(logits, axis=1)


def test_summaries_of_three_values_ignore_a_later_one():
    found = summaries([0.1, 0.2, 0.3, 0.9], [0] * 4, [1, 3, -1, 5], 0.5)[:, 0]
    expected = {
        "first": 1,
        "last": -1,
        "mean": 1,
        "high": 3,
        "count": np.log(4),
        "since": 0.2,
        "spread": np.std([1, 3, -1]),
        "slope": -0.2 / (0.02 + 0.01),
        "rough": 3,
        "order": -0.1,
        "pace": 0.1,
        "pulse": np.exp([-4, -3, -2]).sum(),
        "burst": 1 + np.exp(-10) + np.exp(-20),
    }
    np.testing.assert_allclose(
        found[list(map(NAMES.index, expected))], list(expected.values()), rtol=1e-5
    )


def test_reordering_the_variables_only_reorders_their_summaries():
    rng = np.random.default_rng(0)
    time, variable, z = rng.integers(0, 9, 40) / 10, rng.integers(0, 3, 40), rng.normal(size=40)
    order = np.array([0, 2, 1])
    plain, swapped = (summaries(time, v, z, 1.0, 3) for v in (variable, order[variable]))
    np.testing.assert_allclose(swapped[:, order], plain, atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_flattened_trees_predict_what_lightgbm_does(classes):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(300, 4)).astype(np.float32)
    labels = (inputs[:, 1 : classes + 1] + rng.normal(size=(300, classes))).argmax(axis=1)
    outputs = 1 if classes == 2 else classes
    parameters = {"objective": "binary" if classes == 2 else "multiclass", "num_class": outputs}
    parameters |= {"max_depth": DEPTH, "num_threads": 1, "verbose": -1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(inputs, labels), 10)
    trees = flatten(booster, 10)
    # The nearest inputs on both sides of each threshold.
    edges = np.append(trees.threshold, np.nextafter(trees.threshold, np.float32(9)))
    inputs = rng.choice(edges, (300, 4))
    found = probabilities(no_classifier(outputs)._replace(**trees._asdict()), inputs)
    expected = booster.predict(inputs, num_threads=1).reshape(-1, outputs)
    np.testing.assert_allclose(found[:, -outputs:], expected, rtol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_calibration_recovers_the_probabilities_that_made_the_labels(classes):
    rng, count, outputs = np.random.default_rng(0), 20_000, 1 if classes == 2 else classes
    t, scores = rng.random((count, 1)), rng.normal(size=(count, outputs))
    every = np.pad(scores, ((0, 0), (classes - outputs, 0)))
    logit = (0.3 + t * np.ptp(every, axis=1, keepdims=True)) * every
    logit[:, -1:] += 1 - t
    truth = special.softmax(logit, axis=1)
    labels = (rng.random((count, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    inputs = np.hstack([t, scores]).astype(np.float32)
    rows = PrefixRows(
        inputs, t, labels, np.ones(count), 0 * labels, np.full(classes, 1 / classes), 1, 1
    )

    copy = np.zeros((outputs, 2, 1 + outputs), np.float32)
    copy[:, 0, 1:] = np.eye(outputs)
    classifier = no_classifier(outputs)._replace(
        bounds=np.tile(np.float32([[-9], [9]]), 1 + outputs),
        weight=copy,
        change=0 * copy,
        calibration=calibrate(rows, scores[None]).knots,
    )
    assert np.abs(probabilities(classifier, inputs[:300]) - truth[:300]).mean() < 0.01


def test_shapes_pool_a_causal_dilated_convolution_of_the_interpolated_values():
    rng, points, dilation = np.random.default_rng(0), 20, 2
    time = np.array([0, 1, 2, 5, 6, 10, 11, 12, 18, 19])
    z, taps = rng.normal(size=len(time)), rng.normal(size=(1, TAPS + 1, WIDTH)).astype(np.float32)
    series = SeriesSet.build(["s"], 0 * time, time, 0 * time, 3 * np.sinh(z / 3), ("a",))
    scale = Scale(19.0, np.zeros(1), np.ones(1), np.zeros(1, bool))
    readout = np.zeros((2, 1, 2 * WIDTH), np.float32)
    layout = np.array([0]), np.array([dilation]), taps, np.array([13, points])
    edges = np.zeros((2, intervals.MEASURES, 1), np.float32)
    bins = edges, np.zeros((2, intervals.MEASURES, 2, 1), np.float32)
    linear = readout, readout[:, 0].copy(), np.zeros((2, 1))
    shapes = Shapes(1.0, *layout, *linear, np.zeros((3, 2)), *bins)
    runner = SeriesRunner(scale, no_classifier()._replace(shapes=shapes))
    (memory,) = runner.memories_at(each_series(scale, series), [18.5])

    values = np.append(np.zeros(dilation * (TAPS - 1)), np.interp(np.arange(13), time, z))
    windows = np.array([values[point::dilation][:TAPS] for point in range(13)])
    responses = windows @ taps[0, :TAPS] + taps[0, TAPS]
    expected = [(responses > 0).sum(axis=0), responses.max(axis=0)]
    np.testing.assert_allclose(memory.tracks.pooled[0], expected, atol=1e-5)

    values = values[-13:]
    expected = [
        measure(kind[part * 13 // parts : (part + 1) * 13 // parts])
        for parts in (1, 2, 4, 8)
        for part in range(parts)
        for kind in (values, np.diff(values, prepend=values[0]))
        for measure in (np.mean, np.std, np.min, np.max)
    ]
    np.testing.assert_allclose(memory.tracks.measures, expected, atol=1e-5)


def test_a_bins_score_is_the_centred_sum_of_the_weights_of_the_edges_below_it():
    rng = np.random.default_rng(0)
    measures = rng.exponential(size=(60, 300)).astype(np.float32) ** 5
    edges = intervals.quantile_edges(measures)
    above = measures[:, :, None] > edges
    np.testing.assert_allclose(-np.diff(above.mean(axis=0)), 1 / edges.shape[1], atol=0.02)
    weights = rng.normal(size=(3, *edges.shape))
    by_bin = intervals.bin_scores(weights, above.mean(axis=0))
    expected = np.einsum("sme,kme->sk", above - above.mean(axis=0), weights)
    np.testing.assert_allclose(by_bin[np.arange(300), above.sum(axis=2)].sum(axis=1), expected)


def test_the_linear_model_follows_an_effect_that_turns_with_time_and_scores_as_it_was_held_out():
    rng, count = np.random.default_rng(0), 8000
    t, x = rng.random(count), rng.normal(2, 1, (count, 3))
    labels = (rng.random(count) < special.expit((2 * t - 1) * (x[:, 0] - 2) * 2)).astype(int)
    inputs, fold = np.column_stack([t, x]).astype(np.float32), np.arange(count) % FOLDS
    rows = PrefixRows(inputs, t, labels, np.ones(count), fold, np.full(2, 0.5), 1, FOLDS)
    models, scores = fit_linear(rows)
    assert np.corrcoef(scores[:, 0], (2 * t - 1) * (x[:, 0] - 2))[0, 1] > 0.95
    found = probabilities(no_classifier()._replace(**models[0]._asdict()), inputs[fold == 0])
    np.testing.assert_allclose(special.logit(found[:, 1:]), scores[fold == 0], atol=1e-4)


def test_the_ridge_without_a_fold_is_blind_to_it_and_gives_its_held_out_scores():
    rng, fold = np.random.default_rng(0), np.arange(40) % FOLDS
    labels = rng.integers(2, size=(40, 1))
    features = (rng.normal(size=(40, 2000)) + labels).astype(np.float32)
    features -= features.mean(axis=0)
    weights, intercepts, scores = _ridge(features.copy(), labels, fold, FOLDS)
    found = features[fold == 0] @ weights[0].T + intercepts[0]
    np.testing.assert_allclose(found, scores[fold == 0], rtol=1e-3)
    labels[0] = 1 - labels[0]  # in fold 0; it may change the gain, which all scores share
    ratio = _ridge(features.copy(), labels, fold, FOLDS)[2][fold == 0] / scores[fold == 0]
    np.testing.assert_allclose(ratio, ratio[0, 0], rtol=0.02)


def test_the_loss_is_1_for_the_prior_and_0_for_the_truth():
    prior, outcomes = np.array([0.9, 0.08, 0.02]), np.eye(3)
    assert prior @ balanced_brier(np.tile(prior, (3, 1)), outcomes, prior) == pytest.approx(1)
    np.testing.assert_allclose(balanced_brier(outcomes, outcomes, prior), 0, atol=1e-12)


def revealed_at_half():
    """Paths that know nothing before 0.5 and everything from then on."""
    labels = np.arange(2000) % 2
    probability = np.where((GRID >= 0.5)[:, None], np.eye(2)[labels][:, None], 0.5)
    return Paths.join([(GRID, own.astype(float)) for own in probability]), labels


def test_waiting_is_worth_the_loss_it_removes_over_the_time_it_takes():
    table = induce(*revealed_at_half(), np.array([0.5, 0.5]))
    undecided = round(-table.lowest / table.spacing)
    assert np.exp(table.by_brier[0, undecided]) == pytest.approx(1 / 0.5, rel=0.1)
    assert np.exp(table.by_errors[0, undecided]) == pytest.approx(0.5 / 0.5, rel=0.1)
    assert np.exp(table.by_brier[STEPS // 2 :, [0, -1]]).max() == pytest.approx(0.001)


def halt_times(goal):
    paths, labels = revealed_at_half()
    frontier = Frontier(paths, labels, np.arange(len(labels)) // 500)
    setting = frontier.setting(goal)
    return set(Stops(paths, frontier.tables.under(setting)).decisions(setting).halt_time)


def test_a_deadline_reaches_an_earliness_that_no_price_gives():
    assert halt_times(Goal(0.2)) == {0.2}


@pytest.mark.parametrize(("price", "halt"), [(0.9, 0.5), (1.1, 0)])
def test_half_the_timeline_is_worth_half_an_error_at_a_price_below_1(price, halt):
    assert halt_times(Goal(delay_price=price)) == {halt}


def test_a_prefix_weighs_the_same_whether_or_not_its_series_is_about_to_end():
    count, steps = 4000, np.arange(11)
    end = np.where(np.arange(count) % 2, 5, 10)
    owner, time = np.nonzero(steps <= end[:, None])
    series = SeriesSet.build(np.arange(count), owner, time, 0 * time, 0 * time, ("a",))
    times, weight = prefix_times(series, 10.0, 12, np.random.default_rng(0))
    for step in (0, 3, 5):
        long, short = (weight * (times == step)).sum(axis=1).reshape(-1, 2).sum(axis=0)
        assert short == pytest.approx(long, rel=0.12)


def test_folds_keep_groups_whole_and_share_out_each_class():
    groups = np.repeat(np.arange(16), 3)
    labels = groups % 2
    fold = cut_folds(labels, groups)
    assert (np.ptp(fold.reshape(16, 3), axis=1) == 0).all()
    assert np.bincount(2 * fold + labels).tolist() == [6] * 2 * FOLDS
