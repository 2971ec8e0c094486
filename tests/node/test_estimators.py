"""The scikit-learn classifiers and the explanation page."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from contime.errors import InputError
from contime.node import plane
from contime.node.estimators import ImageClassifier, TextClassifier
from contime.node.page import MAX_NOTES, explain_page
from contime.node.trajectories import trajectories

MARKERS = {"<i>home</i>": "Husten", "007": "боль", "admit": "胸痛"}
LABELS = list(MARKERS) * 30
TEXTS = [f"visit {i % 7} with {MARKERS[label]} today" for i, label in enumerate(LABELS)]
QUICK = {"epochs": 6}


@pytest.fixture(scope="module")
def fitted():
    table = pd.DataFrame({"id": range(90), "text": TEXTS}, index=range(500, 590))
    return TextClassifier().fit(table, pd.Series(LABELS, index=table.index))


def test_defaults_learn_string_labels_in_any_script(fitted):
    assert fitted.predict(["HUSTEN", "Боль", "胸痛"]).tolist() == list(MARKERS)
    assert fitted.validation_["rows"] == 12 and fitted.validation_["accuracy"] == 1
    assert all("боль" in term for term, _ in fitted.top_words_[0][:3])
    column = fitted.model_.features.words.index("husten")
    assert fitted.saliency(["Husten"], "admit")[0, column] < 0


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
        FunctionTransformer(lambda t: t["body"]), TextClassifier(settings=QUICK)
    )
    table = pd.DataFrame({"body": TEXTS, "age": 1})
    assert cross_val_score(pipeline, table, LABELS, cv=2, scoring="roc_auc_ovr").min() == 1


def test_two_notes_are_enough():
    classifier = TextClassifier(settings=QUICK).fit(["good", "bad"], [True, False])
    assert classifier.predict(["bad", "good"]).tolist() == [False, True]
    assert classifier.validation_ == {}


def test_a_class_of_one_note_is_trained_on():
    classifier = TextClassifier(settings=QUICK).fit([*TEXTS, "snake bite"], [*LABELS, "rare"])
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
        ("ab", ["x", "y"], "not one string"),
        (pd.DataFrame({"a": ["a"], "b": ["b"]}), ["x"], "needs a column 'text'"),
    ],
)
def test_bad_input_is_refused(texts, labels, message):
    with pytest.raises(InputError, match=message):
        TextClassifier().fit(texts, labels)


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


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def test_page_keeps_markup_as_text_and_loads_nothing(fitted):
    note = 'Husten <script>alert(1)</script> <img src="x"> &amp; {{ 1 + 1 }}'
    page = Page(explain_page(fitted, ["<u>1</u>", 2], [note, ""]))
    assert all(text in page.text for text in (note, "<u>1</u>", "<i>home</i>", "knows no word"))
    assert not {"script", "img", "u", "i"} & set(page.tags)
    assert [value for name, value in page.attributes if name in ("src", "href")] == ["data:,"]
    assert page.tags.count("svg") == 2


def test_a_drawn_path_ends_on_the_side_of_its_class(fitted):
    paths = trajectories(fitted.model_, TEXTS[:1])
    loser, _, winner = np.argsort(paths.probability[-1, 0])
    towards = plane.draw(fitted.model_, paths.states[:, 0], winner, loser)
    away = plane.draw(fitted.model_, paths.states[:, 0], loser, winner)
    assert towards.path[-1, 0] > towards.boundary and away.path[-1, 0] < away.boundary
    assert (towards.path >= 0).all() and (towards.path <= [plane.WIDTH, plane.HEIGHT]).all()


def test_page_refuses_too_many_notes(fitted):
    with pytest.raises(InputError, match="too many"):
        explain_page(fitted, range(MAX_NOTES + 1), ["a"] * (MAX_NOTES + 1))
