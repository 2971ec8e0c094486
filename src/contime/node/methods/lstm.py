"""An LSTM over learned word vectors, with its states pooled over the note."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from contime.node.contract import Kind, Shape
from contime.node.features import Tokens
from contime.node.networks.sequences import SequenceNetwork
from contime.node.settings import FloatOrZero, IntOrZero, NetworkSettings
from contime.node.training.loop import train_new

INPUTS = {"notes"}
GRID = {"lr": [3e-3, 1e-2]}


@dataclass(frozen=True)
class Settings(NetworkSettings):
    embedding: int = 64
    hidden: int = 64
    dropout: FloatOrZero = 0.2
    batch: int = 64
    lr: float = 1e-2
    updates: int = 300
    max_epochs: int = 30
    patience: IntOrZero = 3


class LstmNetwork(SequenceNetwork):
    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__(shape, settings)
        self.embedding = nn.Embedding(shape.width, settings.embedding)
        # PyTorch's unit variance would drown a rare word's few updates in noise.
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.lstm = nn.LSTM(settings.embedding, settings.hidden, batch_first=True)
        self.dropout = nn.Dropout(settings.dropout)
        self.head = nn.Linear(2 * settings.hidden, shape.classes)

    def vectors(self, tokens: Tensor) -> Tensor:
        return self.embedding(tokens)

    def classify(self, vectors: Tensor, real: Tensor) -> Tensor:
        """Run the LSTM, and classify the maximum and mean of its states over the real tokens."""
        lengths, real = real.sum(1, keepdim=True), real.float()
        vectors = vectors * self.dropout(real)[..., None]  # drops whole words
        states = self.lstm(vectors)[0] * real[..., None]
        peak = (states + real[..., None]).max(1).values - 1  # states exceed −1, so padding loses
        return self.head(self.dropout(torch.cat([peak, states.sum(1) / lengths], 1)))


def features(kind: Kind, settings: Settings) -> type[Tokens]:
    return Tokens


train, restore = partial(train_new, LstmNetwork), LstmNetwork.restore
