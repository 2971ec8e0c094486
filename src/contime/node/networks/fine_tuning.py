"""A pretrained encoder under a linear head, trained as a whole."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from torch import Tensor, nn

from contime.node.contract import Device, Inputs, Matrix, Problem, Shape, Span, Trained
from contime.node.features import padded
from contime.node.networks.batches import Batch
from contime.node.networks.network import mixed_precision
from contime.node.networks.sequences import SequenceNetwork
from contime.node.settings import FloatOrZero, IntOrZero, NetworkSettings
from contime.node.text import embedding, pretrained
from contime.node.text.words import Word, placed_words
from contime.node.training.loop import train_network

HEAD_RATE = 10.0  # the head starts from nothing


@dataclass(frozen=True)
class EncoderSettings(NetworkSettings):
    checkpoint: str = pretrained.BERT  # a name on the Hugging Face hub, or a folder
    epochs: IntOrZero = 3
    batch: int = 32
    lr: float = 3e-5
    dropout: FloatOrZero = 0.1
    bfloat16: bool = True  # train in it where the processor multiplies it natively


@dataclass(frozen=True)
class WordPieces:
    """Token ids plus 1, so that 0 pads whatever the tokenizer: [n, longest]."""

    checkpoint: str
    max_tokens: int

    @classmethod
    def fit(
        cls, inputs: Inputs, settings: Any, device: Device, patients: np.ndarray | None = None
    ) -> tuple[Self, Matrix]:
        pieces = cls(settings.checkpoint, settings.max_tokens)
        return pieces, pieces.transform(inputs)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.max_tokens,)

    @cached_property
    def _tokenizer(self) -> Any:
        return pretrained.load_tokenizer(self.checkpoint)

    def transform(self, inputs: Inputs, device: Device | None = None) -> Matrix:
        notes = embedding.word_pieces(self._tokenizer, inputs, self.max_tokens)
        return padded([[piece + 1 for piece in note] for note in notes])

    def read(self, text: str) -> list[Word]:
        return placed_words(text, "signs")

    def knows(self, word: Word) -> bool:
        return any(
            piece != self._tokenizer.unk_token for piece in self._tokenizer.tokenize(word.text)
        )

    def spans(self, text: str) -> list[Span]:
        limit = min(self.max_tokens, self._tokenizer.model_max_length)
        found = self._tokenizer(
            text, truncation=True, max_length=limit, return_offsets_mapping=True
        )
        return [
            (a, b, position) for position, (a, b) in enumerate(found["offset_mapping"]) if a < b
        ]


class FineTuned(SequenceNetwork):
    chunk = 32
    saliency_steps = 8

    def __init__(self, shape: Shape, settings: EncoderSettings) -> None:
        super().__init__(shape.classes)
        self.encoder = pretrained.load_encoder(settings.checkpoint)
        # Which of these vectors had moved would show which rare words the training notes held.
        self.encoder.get_input_embeddings().requires_grad_(False)
        for module in self.encoder.modules():
            if isinstance(module, nn.Dropout):
                module.p = settings.dropout
        self.head = nn.Linear(self.encoder.config.hidden_size, shape.classes)
        self.mixed = settings.bfloat16

    def vectors(self, tokens: Tensor) -> Tensor:
        return self.encoder.get_input_embeddings()((tokens - 1).clamp(min=0))

    def classify(self, vectors: Tensor, real: Tensor) -> Tensor:
        states = self.encoder(inputs_embeds=vectors, attention_mask=real.long()).last_hidden_state
        return self.head(embedding.mean_state(states, real))

    def penalised(self, x: Batch) -> tuple[Tensor, float]:
        with mixed_precision(self.device, self.mixed):
            return self(x).float(), 0.0

    def rate_of(self, parameter: str) -> float:
        return HEAD_RATE if parameter.startswith("head.") else 1.0


def fine_tune(problem: Problem, settings: EncoderSettings) -> Trained:
    network = FineTuned(problem.shape, settings)
    return Trained(network, train_network(network, problem, settings))
