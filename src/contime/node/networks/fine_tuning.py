"""Fine-tune a pretrained encoder under a linear head."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from torch import Tensor, nn

from contime.node.contract import Device, Inputs, Matrix, Problem, Shape, Span, Trained
from contime.node.matrices import ragged
from contime.node.networks.network import mixed_precision
from contime.node.networks.sequences import SequenceNetwork
from contime.node.settings import FloatOrZero, IntOrZero, NetworkSettings
from contime.node.text import embedding, pretrained
from contime.node.text.words import Word, words_with_offsets
from contime.node.training.loop import train_network

HEAD_RATE = 10.0  # the head starts from nothing


@dataclass(frozen=True)
class EncoderSettings(NetworkSettings):
    checkpoint: str = pretrained.BERT  # a folder, or NAME or NAME@REVISION on the Hugging Face hub
    max_tokens: int = 512  # word pieces; an encoder with a lower limit keeps its own
    epochs: IntOrZero = 3
    batch: int = 32
    lr: float = 3e-5
    dropout: FloatOrZero = 0.1
    bfloat16: bool = True  # train in it where the processor multiplies it natively
    bfloat16_predictions: bool = False  # faster, but a probability then varies with its batch

    def pinned(self) -> Self:
        return replace(self, checkpoint=pretrained.pinned(self.checkpoint))


@dataclass(frozen=True)
class WordPieces:
    """Each note as the encoder's token ids, plus 1 so that a sparse matrix can hold them."""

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
        return ragged([[piece + 1 for piece in note] for note in notes])

    def truncated(self, notes: list[str]) -> int:
        return embedding.truncated(self._tokenizer, notes, self.max_tokens)

    def read(self, text: str) -> list[Word]:
        return words_with_offsets(text, "signs")

    def knows(self, word: Word) -> bool:
        return any(
            piece != self._tokenizer.unk_token for piece in self._tokenizer.tokenize(word.text)
        )

    def spans(self, text: str, tokens: list[Word]) -> list[Span]:
        limit = min(self.max_tokens, self._tokenizer.model_max_length)
        found = self._tokenizer(
            text, truncation=True, max_length=limit, return_offsets_mapping=True
        )
        return [
            (a, b, (position,)) for position, (a, b) in enumerate(found["offset_mapping"]) if a < b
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
        self.settings = settings

    def vectors(self, tokens: Tensor) -> Tensor:
        return self.encoder.get_input_embeddings()(tokens - 1)

    def classify(self, vectors: Tensor, real: Tensor) -> Tensor:
        mixed = self.settings.bfloat16 if self.training else self.settings.bfloat16_predictions
        with mixed_precision(self.device, mixed):
            output = self.encoder(inputs_embeds=vectors, attention_mask=real.long())
        return self.head(embedding.mean_state(output.last_hidden_state.float(), real))

    def rate_of(self, parameter: str) -> float:
        return HEAD_RATE if parameter.startswith("head.") else 1.0


def fine_tune(problem: Problem, settings: EncoderSettings) -> Trained:
    network = FineTuned(problem.shape, settings)
    return Trained(network, train_network(network, problem, settings))
