"""EarlyClassifier as scikit-learn and aeon users would use it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from contime import EarlyClassifier, InputError
from contime.early import methods
from contime.holdout import quality, set_aside, set_texts_aside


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
    assert len(aside) == sum(model.assessment_.quality.counts) == 24
    assert model.assessment_.quality.accuracy == model.score(X[aside], LABELS[aside])
    halt = model.decide(X[aside])["halt_time"].mean() / 8
    assert model.assessment_.halt_time == pytest.approx(halt)


def test_a_rare_outcome_with_text_labels():
    labels = np.array(["well"] * 147 + ["ill"] * 3)
    model = EarlyClassifier(earliness=0.5, balanced=True).fit(collection(labels), labels)
    assert model.assessment_.quality.counts == (1, 29)
    assert model.classes_[model.predictor_.choose(np.array([0.03, 0.97]))] == "ill"
    assert model.classes_[model.predictor_.choose(np.array([0.01, 0.99]))] == "well"
    with pytest.raises(InputError, match="fewer than 3 examples of class 'ill'"):
        model.fit(collection(labels[:-1]), labels[:-1])


def test_quality_has_known_answers():
    event = np.array([0.1, 0.2, 0.6, 0.4, 0.9])
    scores = quality(np.array([0, 0, 0, 1, 1]), np.c_[1 - event, event], (event > 0.5).astype(int))
    assert (scores.auroc, scores.accuracy) == pytest.approx((5 / 6, 3 / 5))
    assert (scores.balanced_accuracy, scores.majority_accuracy) == pytest.approx((7 / 12, 3 / 5))


def test_splits_keep_rare_classes_on_both_sides_and_copies_on_one():
    labels = np.array([0] * 50 + [1] * 2)
    assert [labels[side].sum() for side in set_aside(labels, 0.2, 0)] == [1, 1]
    texts = np.array([f"note {index % 20}" for index in range(100)], object)
    kept, aside = set_texts_aside("notes", texts, "ab", np.arange(100) % 2, 0)
    assert len(aside) == 20
    assert not set(texts[kept]) & set(texts[aside])


def test_texts_that_differ_in_case_spacing_or_punctuation_are_copies():
    forms = ["note {}", "NOTE {}", "note  {}."]
    texts = np.array([form.format(index) for form in forms for index in range(20)], object)
    original = np.arange(60) % 20
    kept, aside = set_texts_aside("notes", texts, "ab", original % 2, 0)
    assert len(aside) == 12
    assert not set(original[kept]) & set(original[aside])


def test_copies_do_not_narrow_the_interval():
    labels, score = np.arange(30) % 2, np.random.default_rng(0).random(30)
    probability, copy_of = np.column_stack([1 - score, score]), np.arange(120) % 30
    once = quality(labels, probability, labels)
    copied = quality(labels[copy_of], probability[copy_of], labels[copy_of], copy_of)
    assert copied.auroc_interval == pytest.approx(once.auroc_interval)
    assert copied.counts == (60, 60)
