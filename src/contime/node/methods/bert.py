"""Pretrained BERT: frozen under a logistic head, or fine-tuned.

Given points in place of notes, it takes them for the output of `embed`, so that many fits can
share one pass of the encoder.
"""

from dataclasses import dataclass
from typing import Any, Self

from contime.errors import InputError
from contime.node.contract import (
    Device,
    Examples,
    Inputs,
    Kind,
    Matrix,
    Predictor,
    Problem,
    Shape,
    Trained,
)
from contime.node.features import Points
from contime.node.methods import logistic_regression
from contime.node.networks.encoder import Encoder, EncoderSettings, WordPieces, embed
from contime.node.text.corpus import Corpus
from contime.node.training.loop import train_new

INPUTS = {"notes", "points"}
GRID: dict[str, list[float]] = {}  # the head's strength is tuned along a path, within one fit


@dataclass(frozen=True)
class Settings(EncoderSettings, logistic_regression.Settings):
    fine_tune: bool = False


@dataclass(frozen=True)
class Embedded(Points):
    """Each note's vector from the frozen encoder, standardised. Folds share one pass of it."""

    checkpoint: str
    max_tokens: int

    @classmethod
    def fit(cls, train: Examples, settings: Any, device: Device) -> tuple[Self, Matrix]:
        encoder = settings.checkpoint, settings.max_tokens
        vectors = Corpus.of(train.inputs).read(embed, *encoder, device.type)
        points, x = Points.fit(Examples(vectors, train.labels), settings, device)
        return cls(points.mean, points.spread, *encoder), x

    def transform(self, inputs: Inputs, device: Device | None = None) -> Matrix:
        options = self.checkpoint, self.max_tokens, device.type if device else "cpu"
        return super().transform(Corpus.of(inputs).read(embed, *options))

    def truncated(self, notes: list[str]) -> int:
        return WordPieces(self.checkpoint, self.max_tokens).truncated(notes)


def features(kind: Kind, settings: Settings) -> Any:
    if kind == "notes":
        return WordPieces if settings.fine_tune else Embedded
    if settings.fine_tune:
        raise InputError("bert: fine_tune needs the notes themselves, not their embeddings")
    return Points


def train(problem: Problem, settings: Settings) -> Trained:
    if settings.fine_tune:
        return train_new(Encoder, problem, settings)
    return logistic_regression.train(problem, settings)


def restore(shape: Shape, settings: Settings, arrays: dict[str, Any], device: Device) -> Predictor:
    kind: Any = Encoder if settings.fine_tune else logistic_regression
    return kind.restore(shape, settings, arrays, device)
