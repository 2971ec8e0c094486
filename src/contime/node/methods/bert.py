"""Pretrained BERT: frozen under a logistic head, or fine-tuned.

Given points in place of notes, it takes them for the output of `contime.node.embedding.embed`,
so that many fits can share one pass of the encoder.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from contime.errors import InputError
from contime.node import embedding
from contime.node.contract import Inputs, Kind, Matrix, Problem, Shape, Trained
from contime.node.features import Points, padded
from contime.node.linear import LinearSettings, train_linear
from contime.node.network import LinearNetwork, Network
from contime.node.settings import IntOrZero, NetworkSettings
from contime.node.training import train_network

INPUTS = {"notes", "points"}
GRID: dict[str, list[float]] = {}  # the head's strength is tuned along a path, within one fit


@dataclass(frozen=True)
class Settings(NetworkSettings, LinearSettings):
    checkpoint: str = embedding.CHECKPOINT  # a name on the Hugging Face hub, or a folder
    fine_tune: bool = False
    epochs: IntOrZero = 3  # these three apply to fine-tuning
    batch: int = 32
    lr: float = 3e-5


@dataclass(frozen=True)
class Embedded:
    checkpoint: str
    max_tokens: int
    mean: np.ndarray  # [hidden]
    spread: np.ndarray

    @classmethod
    def fit(cls, inputs: Inputs, settings: Settings, device: torch.device) -> tuple[Self, Matrix]:
        vectors = embedding.embed(inputs, settings.checkpoint, settings.max_tokens, device.type)
        points, x = Points.fit(vectors, settings, device)
        return cls(settings.checkpoint, settings.max_tokens, points.mean, points.spread), x

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mean.shape

    def transform(self, inputs: Inputs, device: torch.device | None = None) -> Matrix:
        where = device.type if device else "cpu"
        vectors = embedding.embed(inputs, self.checkpoint, self.max_tokens, where)
        return Points(self.mean, self.spread).transform(vectors)


@dataclass(frozen=True)
class WordPieces:
    """Token ids plus 1, so that 0 pads whatever the tokenizer: [n, longest]."""

    checkpoint: str
    max_tokens: int

    @classmethod
    def fit(cls, inputs: Inputs, settings: Settings, device: torch.device) -> tuple[Self, Matrix]:
        pieces = cls(settings.checkpoint, settings.max_tokens)
        return pieces, pieces.transform(inputs)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.max_tokens,)

    def transform(self, inputs: Inputs, device: torch.device | None = None) -> Matrix:
        tokenizer = embedding.load_tokenizer(self.checkpoint)
        notes = embedding.word_pieces(tokenizer, inputs, self.max_tokens)
        return padded([[piece + 1 for piece in note] for note in notes])


class FineTuned(Network):
    chunk = 32

    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__(shape.classes)
        self.encoder = embedding.load_encoder(settings.checkpoint)
        self.head = nn.Linear(self.encoder.config.hidden_size, shape.classes)

    def forward(self, pieces: Tensor) -> Tensor:
        pieces = pieces[:, : int((pieces > 0).sum(1).max())].long()
        return self.head(embedding.pooled(self.encoder, (pieces - 1).clamp(min=0), pieces > 0))


def features(kind: Kind, settings: Settings) -> Any:
    if kind == "notes":
        return WordPieces if settings.fine_tune else Embedded
    if settings.fine_tune:
        raise InputError("bert: fine_tune needs the notes themselves, not their embeddings")
    return Points


def train(problem: Problem, settings: Settings) -> Trained:
    if not settings.fine_tune:
        return train_linear(problem, settings)
    network = FineTuned(problem.shape, settings)
    return Trained(network, train_network(network, problem, settings))


def restore(
    shape: Shape, settings: Settings, arrays: dict[str, np.ndarray], device: torch.device
) -> Network:
    if settings.fine_tune:
        return FineTuned(shape, settings).restored(arrays, device)
    return LinearNetwork(shape.width, shape.classes).restored(arrays, device)
