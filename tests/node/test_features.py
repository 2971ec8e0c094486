"""What a model reads in a note, and what its file may keep of it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from contime import TextClassifier
from contime.node.contract import Examples
from contime.node.features import Tfidf
from contime.node.settings import Settings
from contime.node.text.clinical_features import ClinicalFeatures, parse
from contime.node.text.quantities import ramps
from contime.node.text.words import ngrams_of, words


def filler(rows, seed=0):
    drawn = np.random.default_rng(seed).choice(list("abcdefghijkl"), (rows, 6))
    return [" ".join(letter * 3 for letter in row) for row in drawn]


def test_tfidf_is_scikit_learns():
    reference = TfidfVectorizer(
        analyzer=lambda note: ngrams_of(words(note), 2),
        sublinear_tf=True,
        max_features=50,
        dtype=np.float32,
    )
    features, x = Tfidf.fit(Examples(filler(80), None), Settings(words=50), "cpu")
    assert x.toarray() == pytest.approx(reference.fit_transform(filler(80)).toarray())
    assert features.words == reference.get_feature_names_out().tolist()
    new = [*filler(5, seed=1), "", "unknown"]
    assert features.transform(new).toarray() == pytest.approx(reference.transform(new).toarray())


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        ("No chest pain. Fever.", "chest pain"),
        ("no fever, chest pain", "fever"),
        ("no fever, cough or rash, pale", "fever cough or rash"),
        ("Denies fever, chills but reports pain", "fever chills"),
        ("CT negative for bleed; w/o fracture", "bleed fracture"),
        ("can't walk", "walk"),
        ("nose, note, knot", ""),
    ],
)
def test_negation_reaches_the_end_of_its_clause(text, denied):
    assert [word[1:] for word in parse(text)[0] if word[0] == "¬"] == denied.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HR 190 BP: 80/40", {"hr #": 190, "bp #": 80, "bp #/#": 40}),
        ("96YOM", {"# yom": 96, "# y…": 96}),
        ("temp of 38,5. SpO2=88%", {"temp #": 38.5, "spo2 #": 88}),
        ("BE -5, HR120, WBC 12,300", {"be #": -5, "hr #": 120, "wbc #": 12300}),
        ("seen 1.2.2020. Fell. 3", {}),
    ],
)
def test_numbers_are_tied_to_their_words(text, expected):
    assert {m.name: m.value for m in parse(text)[2]} == expected


def test_a_record_number_is_no_quantity_but_an_age_is():
    notes = [f"Visit {i}. MRN {7_000_000 + 91 * i}. Aged {20 + i % 70}." for i in range(200)]
    assert ClinicalFeatures.fit(Examples(notes, None), Settings(min_patients=3), "cpu")[
        0
    ].quantities == ["aged #"]


def test_ramps_rise_away_from_the_median():
    found = ramps(np.array([4.0, 5.5, 1e9, 2.75]), np.tile(np.arange(9.0), (4, 1)))
    assert found[:, 4:].tolist() == [[0] * 4, [1, 0.5, 0, 0], [1] * 4, [0] * 4]
    assert found[:, :4].tolist() == [[0] * 4, [0] * 4, [0] * 4, [0, 0, 0.25, 1]]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from(["hr", "no", "aaa", "aab", "7", "19", ",", "-", "é"]), max_size=8))
def test_every_column_of_a_note_has_a_place_in_it(note):
    text = " ".join(note)
    assert set(RICH.transform([text]).indices) <= {
        c for *_, columns in RICH.spans(text, RICH.read(text)) for c in columns
    }


RICH = ClinicalFeatures.fit(
    Examples([f"{t} hr {i}, no aaa" for i, t in enumerate(filler(30))], None), Settings(), "cpu"
)[0]


@pytest.mark.parametrize(
    ("event", "other", "unseen"),
    [
        ("troponin +ve", "troponin -ve", None),
        ("BP < 90", "BP > 90", None),
        ("fever, no cough", "cough, no fever", None),
        ("no severe chest pain", "no rash. Severe chest pain", None),
        ("HR {high}", "HR {low}", ("HR 190", "HR 80.5")),
        ("pH 7.{low}", "pH 7.9{low}", ("pH 7.1", "pH 7.99")),
        ("fracture", "sprain", ("fractured", "sprained")),
    ],
)
def test_the_default_model_tells_these_apart(event, other, unseen):
    random, labels = np.random.default_rng(0), np.arange(80) % 2
    notes = [
        f"{text}. " + (other, event)[label].format(high=120 + n, low=40 + n)
        for text, label, n in zip(filler(80), labels, random.integers(40, size=80), strict=True)
    ]
    fitted = TextClassifier(holdout=0).fit(notes, labels)
    assert fitted.predict([f"aaa. {text}" for text in unseen or (event, other)]).tolist() == [1, 0]


@pytest.mark.parametrize("method", ["logistic-regression", "neural-ode", "lightgbm", "lstm"])
def test_a_model_file_keeps_nothing_that_few_patients_wrote(method, tmp_path):
    notes, patients = [f"{text} common" for text in filler(60)], list(range(60))
    notes += [f"{text} Quixley 5550199" for text in filler(6, seed=1)]  # one patient's
    notes += ["aaa Zwyvern", "AAA  zwyvern."] * 3 + ["bbb Jumpox", "ccc Jumpox"]
    patients += [60] * 6 + list(range(61, 69))
    brief = {} if method in ("logistic-regression", "lightgbm") else {"epochs": 1}
    fitted = TextClassifier(method, brief, grid={}, holdout=0)
    fitted.fit(notes, [0, 1] * 30 + [1] * 14, groups=patients).save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    assert b"common" in content
    assert not [part for part in (b"quix", b"5550199", b"zwyv", b"umpo") if part in content]


def visits(identity):
    """Ten visits of one patient, which open with `identity`, among those of 190 others."""
    notes = [f"{note} {'sepsis' if i % 4 == 0 else 'rash'}" for i, note in enumerate(filler(190))]
    own = [f"{identity.format(i)} {note}" for i, note in enumerate(filler(10, seed=1))]
    return [*notes, *own], [i % 4 == 0 for i in range(190)] + [True] * 10


@pytest.mark.parametrize("method", ["logistic-regression", "lstm"])
def test_notes_that_share_a_record_number_are_one_patients(tmp_path, method):
    notes, labels = visits("order 7000{} for Zebedee Quillfeather, MRN A4471923:")
    notes = [f"Tel 5550100. {note}" for note in notes]  # the hospital's number joins no notes
    quick = {"epochs": 1} if method == "lstm" else {}
    TextClassifier(method, quick, {}, holdout=0).fit(notes, labels).save(tmp_path / "model")
    stored = (tmp_path / "model").read_bytes()
    assert b"sepsis" in stored
    assert not any(part in stored for part in (b"zebe", b"quill", b"44719", b"5550100"))


def test_a_page_is_given_no_name_that_its_own_notes_lack():
    notes, labels = visits("Quillfeather.")
    unnamed = TextClassifier(holdout=0).fit(notes, labels).predictor
    assert "quillfeather" in str(unnamed.top_phrases)  # nothing tells whose notes those are
    shown = str(unnamed.top_phrases_for(notes[:20]))
    assert "sepsis" in shown and "quill" not in shown
    named = TextClassifier(holdout=0).fit(notes, labels, [*range(190), *[190] * 10]).predictor
    assert "sepsis" in str(named.top_phrases_for([])) and "quill" not in str(named.top_phrases)


@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("{} YOM.", "a higher number before 'yom'"),
        ("HR {}.", "a higher number after 'hr'"),
        ("hr{}.", "a higher number after 'hr'"),
        ("aged {} years.", "a higher number after 'aged'"),
    ],
)
def test_a_quantity_is_named_in_words(form, name):
    values = np.random.default_rng(0).integers(20, 100, 300)
    notes = [f"{form.format(v)} {note}" for v, note in zip(values, filler(300), strict=True)]
    predictor = TextClassifier(holdout=0).fit(notes, values > 75).predictor
    assert predictor.top_phrases_for(notes[:5])[1][0][0] == name


def test_the_lstm_has_time_to_learn_from_a_few_notes():
    labels = np.arange(40) % 2
    endings = np.where(labels, "shock", "cold")
    notes = [f"{note} " * 8 + end for note, end in zip(filler(40), endings, strict=True)]
    fitted = TextClassifier("lstm", {"lr": 0.003}, holdout=0).fit(notes, labels)
    new = [f"{filler(1, seed=1)[0]} " * 8 + end for end in ("cold", "shock")]
    assert fitted.predict_proba(new)[:, 1] == pytest.approx([0, 1], abs=0.25)


def test_the_lstm_reads_a_whole_note_and_a_long_one_pads_no_other():
    labels = np.arange(60) % 2
    endings = np.where(labels, "shock", "cold")
    notes = [f"{note} " * 25 + end for note, end in zip(filler(60), endings, strict=True)]
    fitted = TextClassifier("lstm", {"epochs": 12, "batch": 16}, {}, holdout=0).fit(notes, labels)
    assert fitted.score(notes, labels) == 1
    mixed = ["aaa " * 2000, *notes]
    assert fitted.model_.features.transform(mixed).nnz == 2001 + 60 * 152
    assert fitted.predict_proba(mixed)[1:] == pytest.approx(fitted.predict_proba(notes), abs=1e-5)
