"""Write a text classifier's explanations as one self-contained page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from contime.errors import InputError
from contime.node.explain.phrases import Phrase, phrases
from contime.node.text.corpus import Corpus
from contime.node.text.negation import NOT
from contime.node.text.words import Word, gaps
from contime.node.text_predictor import TextPredictor
from contime.pages.rendering import class_colours, class_names, render

MAX_NOTES = 2000  # beyond this a browser struggles
DEEPEST = 1.5  # the log-odds that get the full colour, in every note alike


@dataclass(frozen=True)
class Mark:
    """A phrase as it stands in its note."""

    before: str
    words: list[tuple[str, str, bool]]  # the gap before each, its text, and whether it is known
    favours: int
    weights: np.ndarray  # [classes]


@dataclass(frozen=True)
class ExplainedNote:
    """What the page shows of one note."""

    id: str
    position: int
    text: str
    marks: list[Mark]
    rest: str  # what follows the last word
    probability: np.ndarray  # [classes]
    label: int
    risk: float  # the probability of the event or, where there is none, of the label
    unknown: bool  # the model knows no word of it


def explain_page(classifier: Any, ids: Sequence[Any], texts: Sequence[str]) -> str:
    """Render a fitted `TextClassifier`'s top phrases, and the phrases that decided each note."""
    return notes_page(classifier.predictor, ids, texts)


def notes_page(
    predictor: TextPredictor, ids: Sequence[Any], texts: Sequence[str], notes: Sequence[str] = ()
) -> str:
    """Render the page of `explain_page`. `notes` say what reading the texts set aside."""
    if len(texts) > MAX_NOTES:
        raise InputError(
            f"{len(texts):,} notes are too many for a page; the limit is {MAX_NOTES:,}"
        )
    if len(ids) != len(texts):
        raise InputError(f"there are {len(ids)} ids for {len(texts)} notes")
    model, corpus, event = predictor.model, Corpus.of(texts), predictor.event
    found = list(phrases(model, corpus, predictor.collocations))
    probability = model.predict_proba(corpus)
    labels = predictor.choose(probability)
    explained = [
        ExplainedNote(
            str(name),
            i,
            text,
            *_marks(text, found[i], model.features),
            probability[i],
            labels[i],
            probability[i, labels[i] if event is None else event],
            predictor.knows_no_word(text),
        )
        for i, (name, text) in enumerate(zip(ids, corpus, strict=True))
    ]
    return render(
        "notes.html",
        card=predictor.card,
        classes=class_names(predictor.card.classes, predictor.reading.label),
        colours=class_colours(len(predictor.classes), event),
        event=event,
        threshold=predictor.threshold,
        start=model.predict_proba([""])[0],
        top_phrases=predictor.top_phrases_for(corpus),
        only_these=not predictor.patients_named,
        explained=explained,
        notes=notes,
        deepest=DEEPEST,
    )


def _marks(note: str, found: list[Phrase], features: Any) -> tuple[list[Mark], str]:
    """Cut a note into its phrases, and the text that follows the last."""

    def knows(word: Word) -> bool:
        """Whether the model knows the word, even if only where it is not negated."""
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
