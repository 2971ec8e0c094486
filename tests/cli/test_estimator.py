"""EarlyClassifier as scikit-learn and aeon users would use it."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from contime import EarlyClassifier, InputError
from contime.early import methods
from contime.early.contract import Decisions


def collection(labels, seed=0):
    """[series, 2, 9]: from step 2 on, channel 0 sits at three times the label's position."""
    X = np.random.default_rng(seed).normal(size=(len(labels), 2, 9))
    X[:, 0, 2:] += 3 * np.unique(labels, return_inverse=True)[1][:, None]
    return X


def wide(X):
    """Its ids run backwards, so that their order of appearance is not their sorted order."""
    series, step = np.divmod(np.arange(len(X) * X.shape[2]), X.shape[2])
    channels = {f"channel_{index}": X[:, index].ravel() for index in range(X.shape[1])}
    return pd.DataFrame({"id": len(X) - series, "time": step, **channels})


LABELS = np.tile([10, -1, 2], 40)
X = collection(LABELS)


@pytest.fixture(scope="module")
def fitted():
    return EarlyClassifier(earliness=0.5).fit(X, LABELS)


def test_three_classes_keep_their_type_and_order(fitted):
    unseen = collection(LABELS, seed=1)
    assert fitted.classes_.tolist() == [-1, 2, 10]
    assert fitted.score(unseen, LABELS) > 0.85
    probability = fitted.predict_proba(unseen)
    np.testing.assert_allclose(probability.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_array_equal(fitted.predict(unseen), fitted.classes_[probability.argmax(1)])


def test_arrays_wide_and_long_tables_agree_in_order_of_appearance(fitted):
    table = wide(X)
    for form in (table, table.melt(["id", "time"])):
        np.testing.assert_allclose(fitted.predict_proba(form), fitted.predict_proba(X))
    by_id = pd.Series(LABELS, table["id"].unique()).sort_index()
    for y in (LABELS, by_id, by_id.to_dict(), by_id.rename_axis("id").reset_index(name="label")):
        assert fitted.score(table, y) == fitted.score(X, LABELS)
    for y in (pd.Series(LABELS), LABELS[1:]):
        with pytest.raises(InputError, match="y: "):
            fitted.score(table, y)


def test_a_loaded_model_is_the_same_estimator(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = EarlyClassifier.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.decide(X), fitted.decide(X), check_exact=True)
    assert loaded.get_params() == fitted.get_params() | {"horizon": 8, "origin": "zero"}


def test_clone_and_cross_validation(fitted):
    fresh = clone(fitted).set_params(holdout=0)
    with pytest.raises(NotFittedError):
        fresh.predict(X)
    assert cross_val_score(fresh, X, LABELS, cv=2).min() > 0.7


def test_held_out_series_reach_neither_fitting_nor_tuning(monkeypatch):
    method, seen = methods.get("lookahead"), []
    fit = method.fit

    def spy(task, *rest):
        seen.append({*task.train.ids, *task.validation.ids})
        return fit(task, *rest)

    monkeypatch.setattr(method, "fit", spy)
    model = EarlyClassifier(refit=False).fit(X, LABELS)
    (used,) = seen
    aside = [index for index in range(len(X)) if str(index) not in used]
    assert len(aside) == sum(model.assessment_.counts) == 24
    assert model.assessment_.accuracy == model.score(X[aside], LABELS[aside])
    halt = model.decide(X[aside])["halt_time"].mean() / 8
    assert model.assessment_.halt_time == pytest.approx(halt)


def test_a_rare_outcome_with_text_labels():
    labels = np.array(["well"] * 147 + ["ill"] * 3)
    model = EarlyClassifier(earliness=0.5).fit(collection(labels), labels)
    assert model.assessment_.counts == (3, 147)
    assert model.inspect().event == "ill"
    assert model.inspect().operating_point["threshold"] == pytest.approx(0.02)
    with pytest.raises(InputError, match="fewer than 3 examples of class 'ill'"):
        model.fit(collection(labels[:-1]), labels[:-1])


def test_cross_validation_scores_each_series_by_a_fit_that_never_saw_it(monkeypatch):
    """A method of `fit` and `decide` alone, which knows the labels that it was given."""

    def fit(task, earliness, progress):
        known = {*task.train.ids, *task.validation.ids}

        def decide(series):
            guess = [
                np.unique(LABELS).searchsorted(LABELS[int(i)]) * (i in known) for i in series.ids
            ]
            return Decisions(series.end, np.eye(3)[guess], np.ones(len(series), bool))

        return SimpleNamespace(decide=decide)

    monkeypatch.setattr(methods, "get", lambda name: SimpleNamespace(fit=fit))
    model = EarlyClassifier("memory").fit(X, LABELS)
    assert model.score(X, LABELS) == 1
    assert (sum(model.assessment_.counts), model.assessment_.auroc) == (120, 0.5)


def test_score_takes_one_class_and_numbers_for_labels_that_a_file_gave_as_text(tmp_path):
    table = wide(X)
    ids = table["id"].unique()
    pd.DataFrame({"id": ids, "label": LABELS}).to_csv(tmp_path / "labels.csv", index=False)
    model = EarlyClassifier(earliness=0.5, holdout=0).fit(table, tmp_path / "labels.csv")
    assert model.score(table, LABELS) > 0.85
    assert model.score(X[LABELS == 2], LABELS[LABELS == 2]) > 0.85


def test_a_series_with_no_observation_gets_no_label(fitted):
    blank = np.concatenate([X[:2], np.full((1, 2, 9), np.nan)])
    with pytest.warns(UserWarning):
        decisions, labels = fitted.decide(blank), fitted.predict(blank)
    assert labels.tolist() == [*fitted.predict(X[:2]), None]
    assert not decisions["stopped"][2]


@pytest.mark.filterwarnings("ignore::contime.InputNotice", "ignore:Skipping check")
def test_scikit_learns_checks():
    any_length = "a series may have any number of steps, so there is no number of features"
    expected = {
        "check_n_features_in": any_length,
        "check_n_features_in_after_fitting": any_length,
        "check_classifiers_train": "it wants an error for an array of another length than in fit",
    }
    results = check_estimator(
        EarlyClassifier(earliness=1, holdout=0), expected_failed_checks=expected
    )
    assert {r["check_name"] for r in results if r["status"] == "xfail"} == set(expected)


def test_every_seed_is_scored_on_the_same_folds(monkeypatch):
    seen = {0: [], 1: []}

    def fit(task, earliness, progress):
        seen[task.seed].append({*task.train.ids, *task.validation.ids})
        return SimpleNamespace(
            decide=lambda s: Decisions(s.end, np.ones((len(s), 3)) / 3, s.end > 0)
        )

    monkeypatch.setattr(methods, "get", lambda name: SimpleNamespace(fit=fit))
    for seed in seen:
        EarlyClassifier("constant", random_state=seed).fit(X, LABELS)
    assert len(seen[0]) == 5
    assert seen[0] == seen[1]
