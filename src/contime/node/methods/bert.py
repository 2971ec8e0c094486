"""Pretrained BERT: frozen under a logistic head, or fine-tuned.

Given points in place of notes, it takes them for the output of `contime.node.text.embedding.embed`,
so that many fits can share one pass of the encoder.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from contime.errors import InputError
from contime.node.contract import Device, Inputs, Kind, Matrix, Predictor, Problem, Shape, Trained
from contime.node.features import Points
from contime.node.networks.fine_tuning import EncoderSettings, FineTuned, WordPieces, fine_tune
from contime.node.text import embedding, pretrained
from contime.node.training.linear import Linear, LinearSettings, train_linear

INPUTS = {"notes", "points"}
GRID: dict[str, list[float]] = {}  # the head's strength is tuned along a path, within one fit


@dataclass(frozen=True)
class Settings(EncoderSettings, LinearSettings):
    fine_tune: bool = False


@dataclass(frozen=True)
class Embedded:
    checkpoint: str
    max_tokens: int
    mean: np.ndarray  # [hidden]
    spread: np.ndarray

    @classmethod
    def fit(
        cls, inputs: Inputs, settings: Settings, device: Device, patients: np.ndarray | None = None
    ) -> tuple[Self, Matrix]:
        vectors = embedding.embed(inputs, settings.checkpoint, settings.max_tokens, device.type)
        points, x = Points.fit(vectors, settings, device)
        return cls(settings.checkpoint, settings.max_tokens, points.mean, points.spread), x

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mean.shape

    def transform(self, inputs: Inputs, device: Device | None = None) -> Matrix:
        where = device.type if device else "cpu"
        vectors = embedding.embed(inputs, self.checkpoint, self.max_tokens, where)
        return Points(self.mean, self.spread).transform(vectors)

    def truncated(self, notes: list[str]) -> int:
        tokenizer = pretrained.load_tokenizer(self.checkpoint)
        return embedding.truncated(tokenizer, notes, self.max_tokens)


def features(kind: Kind, settings: Settings) -> Any:
    if kind == "notes":
        return WordPieces if settings.fine_tune else Embedded
    if settings.fine_tune:
        raise InputError("bert: fine_tune needs the notes themselves, not their embeddings")
    return Points


def train(problem: Problem, settings: Settings) -> Trained:
    return fine_tune(problem, settings) if settings.fine_tune else train_linear(problem, settings)


def restore(
    shape: Shape, settings: Settings, arrays: dict[str, np.ndarray], device: Device
) -> Predictor:
    if settings.fine_tune:
        return FineTuned(shape, settings).restored(arrays, device)
    return Linear(**arrays)
