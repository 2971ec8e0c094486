"""A pretrained transformer: its word pieces, its vector for a note, and a linear head on that."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from torch import Tensor, nn

from contime.node.contract import Device, Examples, Inputs, Matrix, Shape, Span
from contime.node.features import Points
from contime.node.inputs import texts
from contime.node.matrices import ragged
from contime.node.networks.network import mixed_precision
from contime.node.networks.sequences import SequenceNetwork
from contime.node.settings import FloatOrZero, IntOrZero, NetworkSettings
from contime.node.text import pretrained
from contime.node.text.corpus import Corpus
from contime.node.text.words import Word, words_with_offsets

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
    def fit(cls, train: Examples, settings: Any, device: Device) -> tuple[Self, Matrix]:
        pieces = cls(settings.checkpoint, settings.max_tokens)
        return pieces, pieces.transform(train.inputs)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.max_tokens,)

    @cached_property
    def _tokenizer(self) -> Any:
        return pretrained.load_tokenizer(self.checkpoint)

    @property
    def _limit(self) -> int:
        return min(self.max_tokens, self._tokenizer.model_max_length)

    def _pieces(self, notes: Any, limit: int, **options: Any) -> Any:
        return self._tokenizer(notes, truncation=True, max_length=limit, **options)

    def transform(self, inputs: Inputs, device: Device | None = None) -> Matrix:
        notes = self._pieces(texts(inputs), self._limit)["input_ids"]
        return ragged([[piece + 1 for piece in note] for note in notes])

    def truncated(self, notes: list[str]) -> int:
        pieces = self._pieces(notes, self._limit + 1)["input_ids"] if notes else []
        return sum(len(note) > self._limit for note in pieces)

    def read(self, text: str) -> list[Word]:
        return words_with_offsets(text, "signs")

    def knows(self, word: Word) -> bool:
        return bool(set(self._tokenizer.tokenize(word.text)) - {self._tokenizer.unk_token})

    def spans(self, text: str, tokens: list[Word]) -> list[Span]:
        offsets = self._pieces(text, self._limit, return_offsets_mapping=True)["offset_mapping"]
        return [(a, b, (position,)) for position, (a, b) in enumerate(offsets) if a < b]


class Encoder(SequenceNetwork):
    """The mean of the last layer over a note, under a linear head unless there are no classes.

    Without fine-tuning, [CLS] is trained for next-sentence prediction and not to sum up a note.
    """

    chunk = 32
    saliency_steps = 8

    def __init__(self, shape: Shape, settings: EncoderSettings) -> None:
        super().__init__(shape, settings)
        self.encoder = pretrained.load_encoder(settings.checkpoint)
        # Which of these vectors had moved would show which rare words the training notes held.
        self.encoder.get_input_embeddings().requires_grad_(False)
        for module in self.encoder.modules():
            if isinstance(module, nn.Dropout):
                module.p = settings.dropout
        hidden = self.encoder.config.hidden_size
        self.head = nn.Linear(hidden, shape.classes) if shape.classes else nn.Identity()

    def vectors(self, tokens: Tensor) -> Tensor:
        return self.encoder.get_input_embeddings()(tokens - 1)

    def classify(self, vectors: Tensor, real: Tensor) -> Tensor:
        mixed = self.settings.bfloat16 if self.training else self.settings.bfloat16_predictions
        with mixed_precision(self.device, mixed):
            output = self.encoder(inputs_embeds=vectors, attention_mask=real.long())
        total = (output.last_hidden_state.float() * real[..., None]).sum(1)
        return self.head(total / real.sum(1, keepdim=True))

    def rate_of(self, parameter: str) -> float:
        return HEAD_RATE if parameter.startswith("head.") else 1.0


def embed(
    notes: Inputs, checkpoint: str, max_tokens: int, bfloat16: bool, device: Device
) -> np.ndarray:
    """Embed each note with the frozen encoder: [n, hidden]."""
    settings = EncoderSettings(checkpoint=checkpoint, bfloat16_predictions=bfloat16)
    encoder = Encoder(Shape((max_tokens,), classes=0), settings).to(device)
    return encoder.outputs(WordPieces(checkpoint, max_tokens).transform(notes)).numpy()


@dataclass(frozen=True)
class Embedded(Points):
    """Each note's vector from the frozen encoder, standardised. Folds share one pass of it."""

    checkpoint: str
    max_tokens: int
    bfloat16: bool = False

    @classmethod
    def fit(cls, train: Examples, settings: Any, device: Device) -> tuple[Self, Matrix]:
        encoder = settings.checkpoint, settings.max_tokens, settings.bfloat16_predictions
        vectors = Corpus.of(train.inputs).read(embed, *encoder, device)
        points, x = Points.fit(Examples(vectors, train.labels), settings, device)
        return cls(points.mean, points.spread, *encoder), x

    def transform(self, inputs: Inputs, device: Device = "cpu") -> Matrix:
        encoder = self.checkpoint, self.max_tokens, self.bfloat16
        return super().transform(Corpus.of(inputs).read(embed, *encoder, device))

    def truncated(self, notes: list[str]) -> int:
        return WordPieces(self.checkpoint, self.max_tokens).truncated(notes)
