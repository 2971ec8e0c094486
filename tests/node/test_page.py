"""The explanation page, and the phrases on it."""

import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from contime import InputError, TextClassifier
from contime.node.explain.phrases import phrases
from contime.node.page import MAX_NOTES, explain_page

TESTS = Path(__file__).parents[1]
NOTES = pd.read_csv(TESTS.parent / "examples/notes.csv")


@pytest.fixture(scope="module")
def fitted():
    labels = NOTES["label"].replace("home", "<i>home</i>")
    return TextClassifier(holdout=0).fit(NOTES, labels)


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
    note = 'Alert <script>alert(1)</script> <img src="x"> &amp; {{ 1 + 1 }}'
    page = Page(explain_page(fitted, ["<u>1</u>", 2, 3], [note, "", "Dolor torácico"]))
    assert all(text in page.text for text in (note, "<u>1</u>", "<i>home</i>"))
    assert page.text.count("knows no word") == 2
    assert not {"script", "img", "u", "i"} & set(page.tags)
    assert [
        value for name, value in page.attributes if name in ("src", "href") and value[0] != "#"
    ] == ["data:,"]


def test_top_terms_are_whole_phrases(fitted):
    top = [name for name, _ in fitted.top_words_[1]]
    assert "came by ambulance" in top and not {"by", "came", "came by"} & set(top)


def test_phrases_add_up_to_the_log_odds(fitted):
    notes = [*NOTES["text"][:20], "Aged 91, aged 20: no fainting or drowsiness, xyzzy"]
    found = list(phrases(fitted.model_, notes, fitted.predictor.collocations))
    logits = np.log(fitted.model_.predict_proba(["", *notes])) @ [-1, 1]
    totals = [sum(phrase.weights[1] for phrase in note) for note in found]
    assert totals == pytest.approx(logits[1:] - logits[0], abs=1e-4)
    assert [p.name for p in found[-1][:3]] == [
        "a higher number after 'aged'",
        "a lower number after 'aged'",
        "no fainting",
    ]


def test_colours_and_scale_do_not_depend_on_the_notes_label(fitted):
    notes = ["Drowsy. Came by ambulance. Alert.", "Drowsy. Walks unaided. Alert. Xyzzy."]
    assert fitted.predict(notes).tolist() == ["admit", "<i>home</i>"]
    html = explain_page(fitted, "ab", notes)
    assert re.findall(r'class="(c\d)"[^>]*>Drowsy', html) == ["c1", "c1"]
    assert '<span class="unknown">Xyzzy</span>' in html
    drawn = re.findall(r'"track"><div class="bar c1" style="width:([\d.]+)%', html)
    risks = fitted.model_.predict_proba(notes)[:, 1]
    assert [float(width) / 100 for width in drawn] == pytest.approx(risks, abs=1e-3)


@pytest.mark.parametrize("method", ["neural-ode", "latent-ode", "lstm"])
def test_a_model_of_format_1_is_explained(method):
    loaded = TextClassifier.load(TESTS / f"cli/format-1/text-{method}.model", "cpu")
    assert re.search(r'title="\+\d\.\d\d for ', explain_page(loaded, "a", NOTES["text"][:1]))


def test_page_refuses_too_many_notes(fitted):
    with pytest.raises(InputError, match="too many"):
        explain_page(fitted, range(MAX_NOTES + 1), ["a"] * (MAX_NOTES + 1))
