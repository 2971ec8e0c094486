"""Recalibration, tuning on a local sample and shifts from training, against known answers."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression

from contime import InputError
from contime.data.series import SeriesSet
from contime.evaluation.flagging import Flagging, choose
from contime.evaluation.quality import Predictions, assess
from contime.evaluation.recalibration import Recalibration
from contime.evaluation.shift import Profile
from contime.evaluation.tuning import tune_on_sample


def overconfident(seed, rows):
    """The true log-odds are half of the model's, minus 1."""
    rng = np.random.default_rng(seed)
    risk = expit(rng.normal(-1, 3, rows))
    labels = (rng.random(rows) < expit(logit(risk) / 2 - 1)) * 1
    return Predictions(labels, np.c_[1 - risk, risk], (risk > 0.5) * 1, np.arange(rows))


def test_slope_and_intercept_are_those_of_logistic_regressions():
    made = overconfident(0, 2000)
    found, odds = assess(made, "ab", 1), logit(made.probability[:, 1:])
    reference = LogisticRegression(C=1e12, tol=1e-9).fit(odds, made.labels)
    assert found.calibration_slope == pytest.approx(reference.coef_.item(), abs=1e-4)
    assert expit(odds + found.calibration_intercept).mean() == pytest.approx(made.labels.mean())


def test_a_known_distortion_is_undone_for_three_classes():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (20_000, 3))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    said = softmax(2 * logits + [0, 1, -1], axis=1)
    found = Recalibration.fit(labels, said)
    assert (found.slope, *found.offsets) == pytest.approx((0.5, 0, -0.5, 0.5), abs=0.05)
    assert found.after(found)(said) == pytest.approx(found(found(said)))
    assert Recalibration.from_json(json.loads(json.dumps(found.to_json()))) == found


@pytest.mark.parametrize(
    "risk", [[0.1, 0.2, 0.8, 0.9], [0.9, 0.8, 0.2, 0.1], [0.3] * 4, [0, 0, 1, 1], [1, 0, 1, 0]]
)
def test_a_degenerate_sample_keeps_the_order_of_risks(risk):
    risk = np.repeat(risk, 10) * 1.0
    found = Recalibration.fit(np.repeat([0, 1], 20), np.c_[1 - risk, risk])
    low, high = found(np.array([[0.6, 0.4], [0.4, 0.6]]))[:, 1]
    assert 0 < low < high < 1


def test_a_small_sample_meets_the_sensitivity_and_says_how_far_new_patients_may_differ():
    new, covered = overconfident(1000, 20_000), []
    for seed in range(100):
        local = tune_on_sample(overconfident(seed, 80), "ab", 1, Flagging(0.8), (1, 1))
        flagged = choose(local.recalibration(new.probability), local.weights)
        own = local.after.sensitivity
        assert 0.8 <= own < 0.9
        covered.append(own.low <= flagged[new.labels == 1].mean() <= own.high)
    assert np.mean(covered) > 0.93
    assert f"from {own.low:.2f} to {own.high:.2f}" in " ".join(local.summary())


def test_a_sample_with_hardly_any_events_is_refused():
    made = replace(overconfident(0, 50), labels=(np.arange(50) < 2) * 1)
    with pytest.raises(InputError, match=r"2 .*of class 'b'"):
        tune_on_sample(made, "ab", 1, Flagging(), (1, 1))


def ward(seed, count=300, warmer=0.0, kept=(1, 1, 1, 1)):
    rng = np.random.default_rng(seed)
    series, time, variable = np.indices((count, 10, 4)).reshape(3, -1)
    value = 37 + rng.normal(size=(count, 4))[series, variable] + warmer * (variable == 0)
    rows = rng.random(len(time)) < np.take(kept, variable)
    columns = (column[rows] for column in (series, time, variable, value))
    return SeriesSet.build(np.arange(count).astype(str), *columns, tuple("abcd"), end=9)


def test_shifts_name_what_differs_and_nothing_else():
    profile = Profile.from_json(json.loads(json.dumps(Profile.of(ward(0)).to_json())))
    assert profile.shifts(ward(1)) == profile.shifts(ward(2, count=5)) == ()
    found = profile.shifts(ward(1, warmer=2, kept=(1, 0.25, 0, 1)))
    assert [shift.variable for shift in found] == ["c", "a", "b"]
    for shift, words in zip(found, ["never", "deviations higher", "measured 0.2"], strict=True):
        assert words in shift.description
