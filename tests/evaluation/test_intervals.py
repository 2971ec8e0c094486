"""Intervals against exact answers, and their coverage by simulation."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.special import expit, logit, ndtr
from scipy.stats import binomtest
from sklearn import metrics

from contime.evaluation import intervals, ranking
from contime.evaluation.quality import TITLES, Predictions, assess, differences

THRESHOLD = 0.3


def two_models(rng, patients, rows, prevalence, separation, likeness):
    """`likeness` is the correlation between a patient's rows, of which there are about `rows`."""
    groups = np.repeat(np.arange(patients), rng.integers(1, 2 * rows, patients))

    def noise():
        shared, own = rng.normal(size=patients)[groups], rng.normal(size=len(groups))
        return likeness**0.5 * shared + (1 - likeness) ** 0.5 * own

    def model(signal):
        risk = expit(separation * (signal - separation / 2) + logit(prevalence))
        flagged = risk > THRESHOLD
        lead = np.where(flagged & event, rng.gamma(2, size=len(risk)), np.nan)
        return Predictions(event * 1, np.c_[1 - risk, risk], flagged * 1, groups, risk, lead)

    event = ndtr(noise()) < prevalence
    signal = noise() + separation * event
    return model(signal), model(signal + 0.7 * noise())


def scores(first, second):
    apart = differences(first, second, 1, THRESHOLD)
    own = assess(first, "ab", 1, threshold=THRESHOLD).scores
    return own | {f"difference in {name}": score for name, score in apart.items()}


SAMPLES = {
    "30 patients": (30, 1, 0.2, 1.5, 0),
    "five events, often told apart perfectly": (100, 1, 0.05, 3, 0),
    "400 patients": (400, 1, 0.2, 1, 0),
    "15 patients with alike rows": (15, 8, 0.2, 1.5, 0.8),
    "60 patients with nearly equal rows": (60, 10, 0.1, 2, 0.9),
}


@pytest.mark.parametrize("design", SAMPLES.values(), ids=SAMPLES)
def test_every_interval_covers_the_truth(design):
    rng, covered = np.random.default_rng(0), defaultdict(list)
    truth = scores(*two_models(rng, 100_000 // design[1], *design[1:]))
    for _ in range(200):
        for name, score in scores(*two_models(rng, *design)).items():
            if score is not None and np.isfinite(score.low):
                covered[name].append(score.low <= truth[name] <= score.high)
    assert covered.keys() >= TITLES.keys() - {"alarms_per_day"}  # a rate, which is tested below
    for name, hits in covered.items():
        assert binomtest(sum(hits), len(hits), 0.95, "less").pvalue > 0.001, (name, np.mean(hits))


def test_calibration_bins_cover_their_true_share():
    rng = np.random.default_rng(0)
    samples = (two_models(rng, 100, 1, 0.1, 2, 0)[0] for _ in range(100))
    bins = [part for made in samples for part in assess(made, "ab", 1).calibration]
    assert np.mean([part.low <= part.predicted <= part.high for part in bins]) > 0.94


@pytest.mark.parametrize("mean", [0.02, 0.3, 5])
def test_a_rate_covers_the_truth_with_few_or_bunched_alarms(mean):
    rng, hits = np.random.default_rng(0), []
    for _ in range(300):
        days = rng.uniform(1, 5, 25)
        found = intervals.rate(rng.poisson(mean * days * rng.gamma(1, size=25)), days).score()
        hits.append(found.low <= mean <= found.high)
    assert np.mean(hits) > 0.93


@pytest.mark.parametrize(("hits", "rows"), [(6, 6), (0, 6), (1, 1), (1, 2), (3, 40), (700, 1000)])
def test_a_share_of_independent_rows_has_the_exact_interval(hits, rows):
    found = intervals.mean(np.arange(rows) < hits, np.arange(rows)).score()
    assert (found.low, found.high) == pytest.approx(binomtest(hits, rows).proportion_ci())


def test_a_perfect_score_from_six_events_is_not_certain():
    event = np.arange(200) < 6
    found = assess(
        Predictions(event * 1, np.c_[~event, event] * 1.0, event * 1, np.r_[:200]), "ab", 1
    )
    for score in (found.ppv, found.sensitivity, found.auroc, found.auprc):
        assert (score, score.low, score.high) == pytest.approx((1, 0.541, 1), abs=0.001)
    assert found.calibration_slope is None


def test_pairing_narrows_the_interval_of_a_difference():
    first, second = two_models(np.random.default_rng(0), 600, 1, 0.2, 1.5, 0)
    own, other = assess(first, "ab", 1).auroc, assess(second, "ab", 1).auroc
    apart = differences(first, second, 1)["auroc"]
    assert apart == pytest.approx(own - other)
    assert apart.low > 0 and own.low < other.high


@pytest.mark.parametrize(
    ("own", "reference"),
    [(ranking.auroc, metrics.roc_auc_score), (ranking.auprc, metrics.average_precision_score)],
)
def test_influence_is_the_derivative_with_respect_to_a_patients_weight(own, reference):
    rng = np.random.default_rng(0)
    event, groups = rng.random(60) < 0.3, np.arange(60) % 12
    risk = (rng.normal(size=60) + event).round(1)  # with ties
    found = own(event, risk, groups)
    moved = [reference(event, risk, sample_weight=1 + 1e-6 * (groups == g)) for g in range(12)]
    assert found.influence == pytest.approx((np.array(moved) - found.value) / 1e-6, abs=1e-5)
