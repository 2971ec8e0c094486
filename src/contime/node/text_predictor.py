"""Load, use and save a fitted classifier of notes or images, without scikit-learn."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from contime.data.readers import Dialect, Reading, notify, read_notes
from contime.errors import InputError, listed
from contime.evaluation import flagging
from contime.evaluation.flagging import Flagging, RiskDistribution
from contime.evaluation.recalibration import Recalibration
from contime.evaluation.shift import Profile
from contime.models import model_file
from contime.models.card import Card
from contime.node.explain import phrases
from contime.node.model import Model
from contime.node.text.negation import NOT
from contime.node.text.words import Word

if TYPE_CHECKING:
    from contime.evaluation.tuning import LocalTuning


@dataclass(frozen=True)
class TextPredictor:
    """A trained model with its card, its way of flagging and its reading options."""

    model: Model
    card: Card
    weights: tuple[float, ...]  # [classes]; the label has the largest weight × probability
    risks: RiskDistribution  # on held-out rows, from which another threshold can be chosen
    validation: dict[str, float] = field(default_factory=dict)  # scores on the rows that tuned it
    params: dict[str, Any] = field(default_factory=dict)  # the estimator's, when it was fitted
    reading: Reading = field(default_factory=Reading)
    top_phrases: list[list[tuple[str, float]]] = field(default_factory=list)
    collocations: list[str] = field(default_factory=list)  # pairs of words that make one phrase
    patients_named: bool = False  # whether training knew each note's patient
    profile: Profile = field(default_factory=Profile)  # of the training notes

    @property
    def classes(self) -> np.ndarray:
        return np.array(self.card.classes)

    @property
    def event(self) -> int | None:
        return flagging.event_of(self.card.classes, (1, 1), self.card.event)

    @property
    def threshold(self) -> float | None:
        return flagging.threshold_of(self.weights, self.event)

    def choose(self, probability: np.ndarray) -> np.ndarray:
        return flagging.choose(probability, self.weights)

    def top_phrases_for(self, notes: Iterable[str]) -> list[list[tuple[str, float]]]:
        """Each class's top phrases, as a page about these notes may show them.

        Unless training knew the patients, a phrase may be the name of one with several notes.
        Then only phrases whose words these notes hold are given.
        """
        if self.patients_named or not self.top_phrases:
            return self.top_phrases
        held = {word.bare for note in notes for word in self.model.features.read(note)}
        return [
            [(name, weight) for name, weight in top if phrases.quoted_words(name) <= held]
            for top in self.top_phrases
        ]

    def knows_no_word(self, note: str) -> bool:
        """Whether none of the note's words is in the vocabulary. Numbers and signs do not count."""
        features = self.model.features
        if not hasattr(features, "knows"):
            return not note.strip()
        tokens = features.read(note)
        lettered = [word for word in tokens if word.text.lstrip(NOT + "+-")[:1].isalpha()]
        return not any(map(features.knows, lettered or tokens))

    def warn(self, table: pd.DataFrame) -> None:
        """Warn of notes that the model cuts short, or knows no word of.

        Empty notes are skipped, because the reader has already warned about them.
        """
        warn_of_truncation(self.model, table["text"].tolist())
        knows = getattr(self.model.features, "knows", lambda word: True)
        plainly_known = cache(lambda text: text.isalpha() and knows(Word(0, 0, text.lower())))
        # A known word among the first few settles nearly every note, without parsing it.
        unknown = [
            name
            for name, note in zip(table["id"], table["text"], strict=True)
            if note
            and not any(map(plainly_known, note.split(maxsplit=5)))
            and self.knows_no_word(note)
        ]
        if unknown:
            notify(
                f"the model knows no word of {listed(unknown)}, so the label rests on no "
                "evidence, as for an empty note; is the language that of the training notes?"
            )

    def read(self, source: Any, dialect: Dialect | None = None, **options: Any) -> pd.DataFrame:
        """Read a table of notes with the options that the model remembers."""
        reading = replace(self.reading, dialect=dialect or self.reading.dialect)
        return read_notes(source, reading, **options)

    def probability(self, notes: pd.DataFrame) -> np.ndarray:
        """Predict [notes, classes] from a table of `id` and `text`, with its warnings."""
        self.warn(notes)
        return self.model.predict_proba(notes["text"].tolist())

    def decide(self, notes: pd.DataFrame) -> pd.DataFrame:
        """Label a table of `id` and `text`, giving the columns `id`, `label` and `p_<class>`."""
        probability = self.probability(notes)
        table = notes[["id"]].assign(label=self.classes[self.choose(probability)])
        table[[f"p_{name}" for name in self.classes]] = probability
        return table

    def tuned(self, wanted: Flagging | None) -> Self:
        """Return the model with another threshold, chosen from its stored risks."""
        if wanted is None:
            raise InputError(
                "there is nothing to tune: give --data, or one of --threshold, --sensitivity, "
                "--alarm-rate, --miss-cost and --balanced"
            )
        weights = wanted.weights(self.risks, len(self.classes))
        self.risks.require_flags(weights)
        card = self.card.tuned(wanted, weights, self.risks)
        return replace(self, card=card, weights=weights, params=self.params | asdict(wanted))

    def recalibrated(self, local: "LocalTuning") -> Self:
        """Return the model with the probabilities and the threshold that a local sample gave."""
        slope = local.recalibration.slope
        recalibration = local.recalibration.after(self.model.recalibration)
        return replace(
            self,
            model=replace(self.model, recalibration=recalibration),
            card=self.card.recalibrated(local),
            weights=local.weights,
            risks=local.risks,
            params=self.params | asdict(local.flagging),
            top_phrases=[[(name, slope * w) for name, w in top] for top in self.top_phrases],
        )

    def save(self, path: str | Path) -> None:
        (arrays, model), recalibration = self.model.state(), self.model.recalibration
        fitted = {
            "validation_": self.validation,
            "top_words_": self.top_phrases,
            "links": self.collocations,
            "patients_named": self.patients_named,
            "profile": self.profile.to_json(),
        }
        settings = {
            "model": model,
            "params": self.params,
            "fitted": fitted,
            "weights": self.weights,
            "risks": self.risks.to_json(),
            "recalibration": recalibration and recalibration.to_json(),
            "reading": self.reading.to_json(),
            "card": self.card.to_json(),
        }
        # A user's parameters may hold ranges, sets, and NumPy's numbers and arrays.
        plain = json.dumps(settings, default=lambda v: list(v) if np.iterable(v) else v.item())
        model_file.save(path, self.card.kind, arrays, json.loads(plain))

    @classmethod
    def load(cls, path: str | Path, kind: str = "text", device: str = "auto") -> Self:
        arrays, settings = model_file.load(path, kind)
        fitted, model = settings["fitted"], Model.from_state(arrays, settings["model"], device)
        return cls(
            replace(model, recalibration=Recalibration.from_json(settings["recalibration"])),
            Card(**settings["card"]),
            tuple(settings["weights"]),
            RiskDistribution.from_json(settings["risks"]),
            fitted["validation_"],
            settings["params"],
            Reading.from_json(settings["reading"]),
            [[(name, weight) for name, weight in top] for top in fitted["top_words_"]],
            fitted["links"],
            fitted["patients_named"],
            Profile.from_json(fitted["profile"]) if fitted["profile"] else Profile(),
        )


def warn_of_truncation(model: Model, notes: list[str]) -> None:
    if hasattr(model.features, "truncated") and (count := model.features.truncated(notes)):
        notify(
            f"{count:,} of {len(notes):,} notes are longer than {model.method} reads (at most "
            f"{model.settings.max_tokens:,} tokens), and their ends are unused; "
            "logistic-regression reads whole notes"
        )
