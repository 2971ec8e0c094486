"""The tool's scores, splits and thresholds, against known made and plain references."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from contime import InputError
from contime.evaluation import folds
from contime.evaluation.flagging import Flagging, RiskDistribution, choose, event_of
from contime.evaluation.quality import Predictions, assess, auroc

seeded = settings(max_examples=25, deadline=None, derandomize=True)
seeds = given(st.integers(0, 10_000))


def both(risk):
    return np.stack([1 - risk, risk], axis=-1)


def sample(seed, rows=400):
    rng = np.random.default_rng(seed)
    risk = rng.beta(1, 4, rows)
    labels = (rng.random(rows) < risk).astype(int)
    return Predictions(labels, both(risk), (risk > 0.3).astype(int), np.arange(rows))


@pytest.mark.parametrize("event", [0, 1])
def test_scores_equal_scikit_learns(event):
    made = sample(0)
    truth, risk = made.labels == event, made.probability[:, event]
    flagged = made.predicted == event
    found = pickle.loads(pickle.dumps(assess(made, "ab", event)))
    assert found.auroc == pytest.approx(metrics.roc_auc_score(truth, risk))
    assert found.auprc == pytest.approx(metrics.average_precision_score(truth, risk))
    assert found.brier == pytest.approx(metrics.brier_score_loss(truth, risk))
    assert found.sensitivity == pytest.approx(metrics.recall_score(truth, flagged))
    assert found.specificity == pytest.approx(metrics.recall_score(~truth, ~flagged))
    assert found.ppv == pytest.approx(metrics.precision_score(truth, flagged))
    assert found.alarm_rate == pytest.approx(flagged.mean())
    assert found.auroc.low < found.auroc < found.auroc.high


def test_an_undecided_event_is_a_miss():
    made = Predictions(
        np.array([1, 1, 0, 0]), both(np.ones(4)), np.array([1, -1, -1, 0]), np.r_[:4]
    )
    found = assess(made, "ab", 1)
    assert (found.undecided, found.sensitivity, found.alarm_rate) == (2, 0.5, 0.25)
    assert (found.accuracy, found.specificity) == (0.5, 1)
    assert (found.confusion, found.flagged) == (((1, 0), (0, 1)), 1)
    assert found.to_json()["sensitivity"]["value"] == 0.5


def test_one_class_has_no_auroc():
    made = sample(0)
    found = assess(made.take(made.labels == 0), "ab", 1).to_json()
    assert found["auroc"] is found["auprc"] is found["sensitivity"] is None
    assert found["specificity"]["value"] > 0.5


def test_a_patients_copies_do_not_narrow_the_interval():
    made = sample(0, 100)
    once, copied = assess(made, "ab", 1), assess(made.take(np.arange(400) % 100), "ab", 1)
    assert (copied.auroc.low, copied.auroc.high) == pytest.approx((once.auroc.low, once.auroc.high))


@seeded
@seeds
def test_each_pair_is_compared_at_the_last_time_that_both_were_observed(seed):
    rng, made = np.random.default_rng(seed), sample(seed, 60)
    risk, last = rng.integers(5, size=(60, 4)) / 4, rng.integers(4, size=60)
    risk[np.arange(4) > last[:, None]] = np.nan
    wins = [
        np.sign(risk[i, min(last[i], last[j])] - risk[j, min(last[i], last[j])])
        for i in np.flatnonzero(made.labels)
        for j in np.flatnonzero(1 - made.labels)
    ]
    assert auroc(replace(made, by_time=both(risk))) == pytest.approx(0.5 + np.mean(wins) / 2)


def test_a_risk_that_only_reads_the_clock_is_at_chance():
    labels = np.arange(200) % 4 == 0
    by_time = np.where(labels[:, None], [0.25, np.nan], [0.25, 0.0])
    made = Predictions(labels * 1, both(labels * 0.25), -1 * labels, np.r_[:200])
    assert auroc(made) == 1
    found = assess(replace(made, by_time=both(by_time)), "ab", 1)
    assert (found.auroc, found.auprc, found.brier) == pytest.approx((0.5, 0.25, 0.25))


@seeded
@seeds
def test_no_split_parts_a_patient(seed):
    rng = np.random.default_rng(seed)
    labels, groups = rng.permutation(np.arange(90) % 3), rng.integers(40, size=90)
    cuts = folds.cut(labels, groups, 4, seed)
    assert sorted(np.concatenate([aside for _, aside in cuts])) == list(range(90))
    for kept, aside in [*cuts, folds.set_aside(labels, groups, 0.2, seed)]:
        assert not set(groups[kept]) & set(groups[aside])
        assert set(labels[kept]) == set(labels[aside]) == {0, 1, 2}


def test_a_rare_class_is_on_both_sides_and_counted_by_patient():
    labels, groups = np.array([0] * 50 + [1] * 3), np.r_[:52, 51]
    assert all(labels[side].any() for side in folds.set_aside(labels, groups, 0.2, 0))
    with pytest.raises(InputError, match="fewer than 3 examples of class 'b', counting a patient"):
        folds.require_examples("y", "ab", labels, groups)


@pytest.mark.parametrize("event", [0, 1])
@pytest.mark.parametrize("target", [{"sensitivity": 0.8}, {"alarm_rate": 0.1}])
def test_a_wanted_rate_is_met_on_new_rows(target, event):
    old, new = sample(0, 20_000), sample(1, 20_000)
    risks = RiskDistribution.of(np.bincount(old.labels), event, old.labels, old.probability)
    weights = Flagging(**target).weights(risks, 2)
    flagged = choose(new.probability, weights) == event
    rates = {"sensitivity": flagged[new.labels == event].mean(), "alarm_rate": flagged.mean()}
    ((name, wanted),) = target.items()
    assert rates[name] == pytest.approx(wanted, abs=0.02)
    assert risks.rates(weights)[name] == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize(
    ("flagging", "threshold"),
    [(Flagging(), 0.1), (Flagging(balanced=False), 0.5), (Flagging(miss_cost=4), 0.2)],
)
def test_thresholds_with_known_answers(flagging, threshold):
    weights = flagging.weights(RiskDistribution((90, 10), 1), 2)
    assert choose(both(threshold + np.array([-0.001, 0.001])), weights).tolist() == [0, 1]


def test_a_sensitivity_that_undecided_events_rule_out_is_reported():
    made = sample(0)
    risks = RiskDistribution.of(
        (320, 80), 1, made.labels, made.probability, np.arange(400) % 2 == 0
    )
    with pytest.warns(UserWarning, match="out of reach"):
        weights = Flagging(sensitivity=0.9).weights(risks, 2)
    assert risks.rates(weights)["sensitivity"] < 0.7


@pytest.mark.parametrize(
    "targets",
    [{"sensitivity": 80}, {"miss_cost": float("nan")}, {"sensitivity": 0.8, "alarm_rate": 0.1}],
)
def test_senseless_targets_are_refused(targets):
    with pytest.raises(InputError, match=next(iter(targets)).replace("_", "-")):
        Flagging(**targets)


def test_the_event_is_the_named_class_or_a_yes_or_the_rarer():
    assert event_of(["ill", "well"], [1, 9]) == 0
    assert event_of(["ill", "well"], [1, 9], "well") == 1
    assert event_of([0, 1], [1, 9]) == event_of(["No", "Yes"], None) == 1
    assert event_of(["A", "a"], [1, 9], "a") == 1
    assert event_of("abc", [1, 2, 3]) is None


def test_subgroups_have_counts_and_intervals():
    made, by = sample(0), np.array(["a", ""] * 200, object)
    found = assess(made, "ab", 1, by, 0.3).to_json()["by"]
    assert (found["a"]["series"], found["a"]["events"]) == (200, made.labels[::2].sum())
    assert found["(missing)"]["net_benefit"]["low"] < found["(missing)"]["net_benefit"]["value"]


def test_net_benefit_weighs_a_false_alarm_by_the_thresholds_odds():
    labels, flagged = (
        np.repeat([1, 1, 0, 0], [15, 5, 20, 60]),
        np.repeat([1, 0, 1, 0], [15, 5, 20, 60]),
    )
    found = assess(Predictions(labels, both(flagged / 2), flagged, np.r_[:100]), "ab", 1, None, 0.2)
    assert found.net_benefit == pytest.approx(0.15 - 0.2 / 4)
    assert found.net_benefit_of_flagging_all == pytest.approx(0.2 - 0.8 / 4)


def test_a_point_that_flags_nobody_is_refused():
    made = sample(0)
    risks = RiskDistribution.of((320, 80), 1, made.labels, made.probability)
    for flagging in (Flagging(threshold=0.99), Flagging(alarm_rate=1e-5), Flagging(miss_cost=0.01)):
        with pytest.raises(InputError, match="flags nobody"):
            risks.require_flags(flagging.weights(risks, 2))
    risks.require_flags(Flagging(threshold=0.5).weights(risks, 2))
