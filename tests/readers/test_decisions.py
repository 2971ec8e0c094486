"""A decision depends on its series' own rows and the model alone, whichever command reads them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

from contime import EarlyClassifier
from contime.data.readers import Reading, read_training

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")


def untidy(seed, count=40, first=0):
    """A long table with gaps, ties, padding, words, events and far times, and its labels."""
    random, rows = np.random.default_rng(seed), []
    labels = pd.Series(np.arange(count) % 2, np.arange(first, first + count), name="label")
    for name, ill in labels.items():
        times = np.sort(
            random.choice([-3, 0, 1, 1, 2, 4, 6, 9, 10, 13, 900], random.integers(2, 9))
        )
        rows += [(name, time, "pulse", 80 + 9 * ill + random.integers(9)) for time in times]
        rows += [(name, times[0], "pain", random.choice(["3", "7", "asleep", ">8"]))]
        rows += [(name, None, "age", random.integers(20, 90))]
        rows += [(name, times[-1], "pressor", None)] * int(random.random() < 0.3 + 0.4 * ill)
        padding = random.choice([None, 0]), range(random.integers(6 * ill + 1))
        rows += [(name, times[-1] + 1 + step, "pulse", padding[0]) for step in padding[1]]
    return pd.DataFrame(rows, columns=["id", "time", "variable", "value"]), labels.rename_axis("id")


@pytest.fixture(scope="module", params=["keep", "trim"])
def model(request):
    options = {"horizon": 10, "earliness": 0.5, "holdout": 0, "padding": request.param}
    return EarlyClassifier(**options).fit(*untidy(0, 80))


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(1, 999))
def test_shuffling_rows_or_adding_series_changes_no_decision(model, seed):
    X, others = untidy(seed, 12)[0], untidy(seed + 1, first=100)[0]
    mixed = pd.concat([X, others]).sample(frac=1, random_state=seed)
    alone = model.decide(X).set_index("id")
    pd.testing.assert_frame_equal(
        model.decide(mixed).set_index("id").loc[alone.index], alone, check_dtype=False
    )


@settings(max_examples=4, derandomize=True, deadline=None)
@given(st.integers(1, 999))
def test_evaluate_counts_the_rows_that_predict_stopped(model, seed):
    X, y = untidy(seed)
    decided = model.decide(X).assign(truth=y.to_numpy()).query("stopped")
    counts = confusion_matrix(decided["truth"], decided["label"].astype(int), labels=[0, 1])
    assert np.array(model.evaluate(X, y).confusion).tolist() == counts.tolist() and counts.any()


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(1, 999), st.sampled_from(["keep", "trim"]))
def test_shuffling_the_training_rows_changes_nothing_that_is_read(listing, seed, padding):
    X, y = untidy(seed)
    (schema, cohort), (same, shuffled) = (
        read_training(rows, labels, reading=Reading(padding=padding))
        for rows, labels in ((X, y), (X.sample(frac=1, random_state=seed), y[::-1]))
    )
    assert (
        same == schema and listing(shuffled) == listing(cohort) and shuffled.notes == cohort.notes
    )
    for field in ("labels", "groups"):
        assert getattr(shuffled, field).tolist() == getattr(cohort, field).tolist()
    assert shuffled.series.end.tolist() == cohort.series.end.tolist()
