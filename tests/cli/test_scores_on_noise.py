"""On noise, no printed score is above chance, however the table gives the class away."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contime import EarlyClassifier, InputError

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")


def noise(seed, ends, count=240):
    """A third are events. `ends(rng, event)` gives each series' last hour."""
    rng = np.random.default_rng(seed)
    event = np.arange(count) < count // 3
    steps = ends(rng, event) + 1
    table = pd.DataFrame({"id": np.repeat(np.arange(count), steps)})
    table["time"] = table.groupby("id").cumcount()
    table["level"] = rng.normal(size=len(table)).round(2)
    return table, pd.DataFrame({"id": np.arange(count), "label": event * 1})


def whole(rng, event):
    return np.full(len(event), 12)


ENDS = {
    "events end first": lambda rng, e: rng.integers(np.where(e, 2, 12), np.where(e, 12, 25)),
    "events end sooner": lambda rng, e: rng.integers(3, np.where(e, 12, 25)),
    "events last longer": lambda rng, e: rng.integers(3, np.where(e, 25, 12)),
    "events end just before the horizon": lambda rng, e: np.where(e, 23, 24),
}


def assert_at_chance(found):
    for scores in found.compared.values():
        assert scores.auroc < 0.62  # three standard errors
        assert scores.auprc < 0.48
        assert scores.balanced_accuracy < 0.62


@pytest.mark.parametrize("ends", ENDS.values(), ids=ENDS)
@settings(max_examples=2, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), earliness=st.sampled_from([0.25, 1.0]))
def test_lengths_give_nothing_away(ends, seed, earliness):
    model = EarlyClassifier(earliness=earliness, horizon=24).fit(*noise(seed, ends))
    assert_at_chance(model.assessment_)
    assert_at_chance(model.evaluate(*noise(seed + 1, ends)))


def test_events_that_end_undecided_are_counted_and_missed():
    table, labels = noise(0, ENDS["events end first"])
    model = EarlyClassifier(earliness=1, horizon=12).fit(table, labels)
    assert (model.assessment_.undecided, model.assessment_.sensitivity) == (80, 0)
    assert model.assessment_.matched


@pytest.mark.parametrize("ends", ENDS.values(), ids=ENDS)
def test_evaluates_counts_are_those_of_the_stopped_rows_of_predict(ends):
    model = EarlyClassifier(earliness=0.5, horizon=24, holdout=0).fit(*noise(0, ends))
    table, labels = noise(1, ends)
    for earliness in (0.2, 0.5, 0.9):
        with suppress(InputError):  # where no series would be decided
            model.tune(earliness=earliness)
        found, rows = model.evaluate(table, labels), model.decide(table)
        stopped = rows["stopped"].to_numpy()
        truth, label = labels["label"][stopped], rows["label"][stopped]
        counts = [[((truth == i) & (label == j)).sum() for j in (0, 1)] for i in (0, 1)]
        assert list(map(list, found.confusion)) == counts


@pytest.mark.parametrize("ends", ["events end sooner", "alike"])
def test_waiting_to_the_end_labels_stays_of_every_length(ends):
    table, labels = noise(0, ENDS.get(ends, lambda rng, e: rng.integers(3, 25, len(e))))
    table["level"] += 1.5 * labels["label"][table["id"]].to_numpy()
    waiting = EarlyClassifier(horizon=24).fit(table, labels).assessment_.waiting
    assert waiting.undecided == 0
    assert min(waiting.sensitivity, waiting.specificity) > 0.8


@pytest.mark.parametrize("holdout", [None, 0.3])
def test_copies_give_nothing_away(holdout):
    table, labels = noise(0, whole, count=600 if holdout else 240)
    copied = [
        pd.concat([frame.assign(id=frame["id"] + 1000 * copy) for copy in range(4)])
        for frame in (table, labels)
    ]
    assert_at_chance(EarlyClassifier(holdout=holdout, refit=not holdout).fit(*copied).assessment_)
