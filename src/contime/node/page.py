"""One self-contained page that explains a text classifier's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from contime.errors import InputError
from contime.evaluation.page import render
from contime.node.explain.phrases import Phrase, phrases
from contime.node.text.corpus import Corpus
from contime.node.text.negation import NOT
from contime.node.text.words import Word, gaps
from contime.node.text_predictor import TextPredictor

MAX_NOTES = 2000  # beyond this a browser struggles
DEEPEST = 1.5  # the log-odds that get the full colour, in every note alike
# Okabe and Ito's, which colour-blind readers tell apart. The event gets the first.
PALETTE = ("230 159 0", "86 180 233", "0 158 115", "204 121 167", "213 94 0", "240 228 66")


@dataclass(frozen=True)
class Mark:
    """A phrase as it stands in its note."""

    before: str
    words: list[tuple[str, str, bool]]  # the gap before each, its text, and whether it is known
    favours: int
    weights: np.ndarray  # [classes]


@dataclass(frozen=True)
class Note:
    id: str
    marks: list[Mark]
    rest: str  # what follows the last word
    probability: np.ndarray  # [classes]
    label: int
    unknown: bool  # the model knows no word of it


def explain_page(classifier: Any, ids: Sequence[Any], texts: Sequence[str]) -> str:
    """HTML for a fitted `TextClassifier`: each class's top phrases, and those of each note."""
    return labeller_page(classifier.labeller, ids, texts)


def labeller_page(labeller: TextPredictor, ids: Sequence[Any], texts: Sequence[str]) -> str:
    if len(texts) > MAX_NOTES:
        raise InputError(
            f"{len(texts):,} notes are too many for a page; the limit is {MAX_NOTES:,}"
        )
    if len(ids) != len(texts):
        raise InputError(f"there are {len(ids)} ids for {len(texts)} notes")
    model, notes, card = labeller.model, Corpus.of(texts), labeller.card
    found, probability = list(phrases(model, notes, labeller.links)), model.predict_proba(notes)
    labels, shown = labeller.choose(probability), []
    for i, (name, note) in enumerate(zip(ids, notes, strict=True)):
        marks, rest = _marks(note, found[i], model.features)
        unknown = labeller.knows_no_word(note)
        shown.append(Note(str(name), marks, rest, probability[i], labels[i], unknown))
    return render(
        "node/explain.html",
        card=card,
        classes=[str(name) for name in card.classes],
        colours=_colours(len(card.classes), labeller.event),
        event=labeller.event,
        threshold=card.operating_point.get("threshold", 0.5),
        likeliest=len(set(labeller.weights)) == 1,
        start=model.predict_proba([""])[0],
        top_words=labeller.top_words,
        notes=shown,
        deepest=DEEPEST,
        percent=_percent,
    )


def _marks(note: str, found: list[Phrase], features: Any) -> tuple[list[Mark], str]:
    def knows(word: Word) -> bool:
        """A known word that is denied adds nothing, as it should."""
        return features.knows(word) or features.knows(replace(word, text=word.text.lstrip(NOT)))

    placed = [word for phrase in found for word in phrase.words]
    between, marks = iter(gaps(note, placed)), []
    for phrase in found:
        before = next(between)
        words = [
            (next(between) if i else "", note[word.start : word.end], knows(word))
            for i, word in enumerate(phrase.words)
        ]
        marks.append(Mark(before, words, int(phrase.weights.argmax()), phrase.weights))
    return marks, note[placed[-1].end if placed else 0 :]


def _colours(classes: int, event: int | None) -> list[str]:
    """In CSS, each as opaque as the variable --w says."""
    if classes <= len(PALETTE):
        return [
            f"rgb({PALETTE[(c + (event or 0)) % classes]} / var(--w, 1))" for c in range(classes)
        ]
    return [f"hsl({360 * c / classes:.0f} 70% 60% / var(--w, 1))" for c in range(classes)]


def _percent(share: float) -> str:
    """No model is certain, so rounding never says that it is."""
    return "over 99%" if share >= 0.995 else "under 1%" if share <= 0.005 else f"{share:.0%}"
