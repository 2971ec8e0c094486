"""The scikit-learn classifiers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted, validate_data

from contime import ImageClassifier, InputError, InputNotice, TextClassifier
from contime.data.readers import Reading
from contime.node.page import explain_page
from contime.node.text import note_tables

MARKERS = {"<i>home</i>": "Husten", "007": "боль", "admit": "胸痛"}
LABELS = list(MARKERS) * 30
TEXTS = [f"visit {i % 7} with {MARKERS[label]} today" for i, label in enumerate(LABELS)]
QUICK, PUBLIC = {"epochs": 6}, {"min_patients": 1}


@pytest.fixture(scope="module")
def fitted():
    table = pd.DataFrame({"id": range(90), "text": TEXTS}, index=range(500, 590))
    return TextClassifier().fit(table, pd.Series(LABELS, index=table.index))


def test_defaults_learn_string_labels_in_any_script(fitted):
    assert fitted.predict(["HUSTEN", "Боль", "胸痛"]).tolist() == list(MARKERS)
    assert fitted.validation_["accuracy"] == 1 and fitted.assessment_.auroc == 1
    assert "боль" in fitted.top_words_[0][0][0]
    named = fitted.saliency(["Husten", "胸痛", ""], "admit").sparse.to_dense()
    assert list(named) == ["husten", "痛", "胸"]
    assert np.sign(named).values.tolist() == [[-1, 0, 0], [0, 1, 1], [0, 0, 0]]


def test_every_container_gives_the_same_answer(fitted):
    expected, frame = fitted.predict_proba(TEXTS), pd.DataFrame({"note": TEXTS})
    for container in frame, frame["note"], frame.to_numpy(), np.array(TEXTS), tuple(TEXTS):
        assert np.array_equal(fitted.predict_proba(container), expected)
    assert fitted.predict([]).shape == (0,)


def test_saved_model_is_the_same_model(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = TextClassifier.load(tmp_path / "model")
    assert np.array_equal(loaded.predict_proba(TEXTS), fitted.predict_proba(TEXTS))
    assert loaded.get_params() == fitted.get_params()
    assert explain_page(loaded, ["a"], TEXTS[:1]) == explain_page(fitted, ["a"], TEXTS[:1])
    with pytest.raises(InputError, match="of kind 'text'"):
        ImageClassifier.load(tmp_path / "model")


def test_clone_pipeline_and_cross_validation(fitted):
    with pytest.raises(NotFittedError):
        clone(fitted).predict(TEXTS)
    pipeline = make_pipeline(
        FunctionTransformer(lambda t: t["body"]), TextClassifier(settings=QUICK, holdout=0)
    )
    table = pd.DataFrame({"body": TEXTS, "age": 1})
    assert cross_val_score(pipeline, table, LABELS, cv=2, scoring="roc_auc_ovr").min() == 1


@pytest.mark.parametrize("method", ["latent-ode", "neural-ode"])
def test_stopping_early_leaves_time_to_learn_how_two_words_interact(method):
    random = np.random.default_rng(0)
    colour, animal = random.choice(["red", "blue"], 400), random.choice(["cat", "dog"], 400)
    between = [" ".join(random.choice(list("abcdefgh"), 4)) for _ in range(400)]
    notes = list(map(" ".join, zip(colour, between, animal, strict=True)))
    labels = (colour == "red") ^ (animal == "cat")
    fitted = TextClassifier(method, holdout=0).fit(notes[:200], labels[:200])
    assert fitted.score(notes[200:], labels[200:]) > 0.95


def test_two_notes_are_enough():
    with pytest.warns(InputNotice, match="without a score"):
        classifier = TextClassifier(settings=PUBLIC).fit(["good", "bad"], [True, False])
    assert classifier.predict(["bad", "good"]).tolist() == [False, True]
    assert classifier.score(["bad", "good"], [0, 1]) == 1
    assert classifier.validation_ == {}


def test_a_class_of_one_note_is_trained_on():
    classifier = TextClassifier(settings=PUBLIC, holdout=0)
    classifier.fit([*TEXTS, "snake bite"], [*LABELS, "rare"])
    assert classifier.predict(["snake bite"]).tolist() == ["rare"]


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], ["x", "x"], "two classes"),
        ([], [], "two classes"),
        (["a", None], ["x", "y"], "position 1: None is not text"),
        (["a", "b"], ["x", np.nan], "position 1 is missing"),
        (["a", "b"], ["x", 1], "mix text and numbers"),
        (["a", "b"], [0.5, 1.5], "continuous"),
        (["a", "b"], ["x"], "2 rows"),
        (["", "…"], ["x", "y"], "holds a word"),
        (["a b"] * 9 + ["c"] * 9, ["x"] * 9 + ["y"] * 9, "notes of 3 patients"),
        ("ab", ["x", "y"], "not one string"),
        (pd.DataFrame({"id": ["a", "b"]}), ["x", "y"], "needs a column 'text'"),
        (pd.DataFrame({"a": ["a"], "b": ["b"]}), ["x"], "needs a column 'text'"),
    ],
)
def test_bad_input_is_refused(texts, labels, message):
    with pytest.raises(InputError, match=message):
        TextClassifier(holdout=0).fit(texts, labels)


def test_images_are_shrunk_classified_and_saved(tmp_path):
    digits = load_digits(n_class=4)
    images = np.kron(digits.images, np.ones((5, 3)))  # 40×24
    classifier = ImageClassifier(settings=QUICK).fit(images[::2], digits.target[::2])
    assert classifier.score(images[1::2], digits.target[1::2]) > 0.95
    assert classifier.saliency(images[:2]).shape == (2, 32, 24)
    classifier.save(tmp_path / "model")
    loaded = ImageClassifier.load(tmp_path / "model")
    assert np.array_equal(loaded.predict_proba(images[..., None]), classifier.predict_proba(images))
    for bad, message in [(digits.images, "shape"), (images * np.nan, "position 0 holds NaN")]:
        with pytest.raises(InputError, match=message):
            classifier.predict(bad)


def test_save_records_the_settings_of_the_fit(tmp_path):
    settings = {"words": 30}
    classifier = TextClassifier(settings=settings, holdout=0).fit(TEXTS, LABELS)
    settings["words"] = 5
    classifier.set_params(method="lstm", balanced=False).save(tmp_path / "model")
    loaded = TextClassifier.load(tmp_path / "model")
    assert (loaded.method, loaded.settings, loaded.balanced) == ("auto", {"words": 30}, True)


def test_parameters_of_any_usual_type_are_saved(tmp_path):
    grid = {"words": np.array([20, 30]), "ngrams": range(1, 2)}
    classifier = TextClassifier(grid=grid, holdout=np.float32(0), missing={"unknown"})
    classifier.fit(TEXTS, LABELS).save(tmp_path / "model")
    loaded = TextClassifier.load(tmp_path / "model")
    assert (loaded.grid, loaded.missing) == ({"words": [20, 30], "ngrams": [1]}, ["unknown"])


class TextOfNumbers(TextClassifier):
    """Writes each row of numbers as a note, since scikit-learn's checks give nothing else."""

    def fit(self, X, y=None):
        return super().fit(self._written(X, reset=True), y)

    def score(self, X, y=None, sample_weight=None):
        return super().score(self._written(X), y, sample_weight)

    def _notes(self, X):
        check_is_fitted(self)
        return super()._notes(self._written(X))

    def _written(self, X, reset=False):
        rows = validate_data(self, X, reset=reset)
        return [" ".join(f"x{i}y {v:.2f}" for i, v in enumerate(row)) for row in rows]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = False, True
        return tags


WORDING = "it is refused with an InputError that speaks of images, not in scikit-learn's words"
COLUMN = {"check_supervised_y_2d": "a column of labels is taken without a warning"}
IMAGE_FAILURES = COLUMN | {
    "check_n_features_in_after_fitting": WORDING,
    "check_dtype_object": WORDING,
    "check_estimators_empty_data_messages": WORDING,
    "check_fit2d_predict1d": WORDING,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "failures"),
    [
        # Unbalanced, as the checks expect the label to be the likeliest class.
        (TextOfNumbers(settings=PUBLIC, holdout=0, balanced=False), COLUMN),
        (ImageClassifier("logistic-regression"), IMAGE_FAILURES),
    ],
)
def test_scikit_learns_checks(estimator, failures):
    results = check_estimator(estimator, expected_failed_checks=failures, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 45


def test_notes_of_unknown_patients_are_not_one_patients(tmp_path):
    patients = ["p1", "p1", "Unknown", "unknown", "n/a", "n/a", None, -1.0]
    notes = pd.DataFrame({"id": range(8), "text": "fell", "label": ["a", "b"] * 4, "mrn": patients})
    notes.to_csv(path := tmp_path / "notes.csv", index=False)
    for given in (notes, path):
        table = note_tables.labelled(given, None, Reading(group="mrn", missing=["unknown", -1]))
        assert table["group"].tolist() == ["p1", "p1", *(f"note {row}" for row in range(2, 8))]
