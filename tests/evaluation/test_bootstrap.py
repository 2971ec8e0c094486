import numpy as np
import pandas as pd
import pytest

from contime.evaluation.bootstrap import Bootstrap, interval_text


def units(values, splits=1, shared=False, per_group=1):
    """Rows with a value `x`: dealt out among the splits, or the same rows in each."""
    rows = pd.DataFrame({"x": np.repeat(values, per_group), "label": 0})
    rows = rows.assign(id=rows.index.astype(str), group=rows.index // per_group)
    if shared:
        return pd.concat([rows.assign(split=split) for split in range(splits)])
    return rows.assign(split=rows["group"] % splits)


def mean(rows, resamples=1000, seed=0):
    return Bootstrap(rows, resamples, seed).mean(rows, "x")


VALUES = np.random.default_rng(0).normal(size=400)


def test_the_interval_of_a_mean_is_the_textbook_one():
    rows = units(VALUES, splits=5)
    estimate = mean(rows.assign(split=0))
    assert estimate.value == pytest.approx(VALUES.mean(), abs=1e-6)
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * VALUES.std() / 20, rel=0.1)
    by_split = VALUES.reshape(-1, 5).mean(0)
    assert mean(rows).spread == pytest.approx(by_split.std(ddof=1), rel=1e-4)


@pytest.mark.parametrize("repeats", [{"splits": 5, "shared": True}, {"per_group": 10}])
def test_repeating_the_same_units_does_not_narrow_the_interval(repeats):
    once, repeated = mean(units(VALUES)), mean(units(VALUES, **repeats))
    assert repeated.interval == pytest.approx(once.interval, abs=1e-5)


def test_the_interval_covers_the_luck_of_training():
    """Five seeds on one large test set: the seeds differ far more than the units can show."""
    random = np.random.default_rng(0)
    bootstrap = Bootstrap(units(VALUES, splits=5, shared=True), 500, 0)
    draws = [random.normal(size=(5, 1)) + random.normal(0, 0.1, 501) for _ in range(300)]

    assert (
        0.93 < np.mean([(e := bootstrap.estimate(each)).low < 0 < e.high for each in draws]) < 0.98
    )


def test_the_interval_covers_the_luck_of_seeds_within_one_split():
    random, bootstrap = np.random.default_rng(0), Bootstrap(units(VALUES), 500, 0)
    draws = [random.normal(size=(1, 5, 1)) + random.normal(0, 0.1, 501) for _ in range(300)]
    estimates = [bootstrap.estimate(bootstrap.over_seeds(each)) for each in draws]
    assert estimates[0].value == pytest.approx(draws[0][..., 0].mean())
    # Five seeds understate their own spread; taken as given, they would cover a third.
    assert np.mean([each.low < 0 < each.high for each in estimates]) > 0.8


def test_a_difference_is_paired():
    rows = units(VALUES).assign(y=lambda rows: rows["x"] * 1.001 + 0.01)
    bootstrap = Bootstrap(rows, 300, 0)
    first, second = bootstrap.mean(rows, "y"), bootstrap.mean(rows.iloc[::-1], "x")
    assert first.low < second.high
    assert (first - second).interval == pytest.approx((0.01, 0.01), abs=5e-4)


def test_intervals_from_eight_units_keep_near_their_coverage():
    rows, random = units(np.zeros(8)), np.random.default_rng(1)
    bootstrap = Bootstrap(rows, 1000, 0)
    weights = bootstrap.weights(0, rows["id"])
    estimates = [bootstrap.estimate(random.normal(size=(1, 8)) @ weights / 8) for _ in range(500)]
    assert np.mean([each.low <= 0 <= each.high for each in estimates]) > 0.91


def test_a_class_with_few_groups_gives_no_interval_however_many_rows():
    rows = units(VALUES[:40], per_group=20).assign(label=lambda rows: rows["group"] < 2)
    assert np.isnan(mean(rows, 100).interval).all()
    assert np.isfinite(Bootstrap(rows, 100, 0, by_class=False).mean(rows, "x").interval).all()


def test_unanimous_units_do_not_give_certainty():
    assert mean(units(np.zeros(10)), 100).interval == pytest.approx((-0.3, 0.3))


def test_interval_text():
    assert interval_text(0.004, -0.0004, 0.01, signed=True) == "+0.004 [−0.0004, +0.010]"
    assert interval_text(-2e-17, -1e-7, 0.01, signed=True) == "+0.000 [−0.000, +0.010]"
    assert interval_text(0.5, np.nan, np.nan) == "0.500"
