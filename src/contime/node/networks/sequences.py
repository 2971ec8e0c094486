"""The base class of networks that read a note's tokens in order: the LSTM and the encoders."""

import numpy as np
import torch
from torch import Tensor

from contime.node.contract import Matrix
from contime.node.networks.batches import SparseRows
from contime.node.networks.network import Network

WINDOW = 32  # batches whose notes are sorted by length together
MAX_PADDING = 50_000  # tokens; a batch that would need more is run in parts


class SequenceNetwork(Network):
    """A network over rows of token ids. It batches notes of like length, to spare padding."""

    saliency_steps = 32

    def forward(self, notes: SparseRows, presence: Tensor | None = None) -> Tensor:
        """Logits [n, classes]. `presence` [tokens] scales each token's vector, for saliency."""
        vectors = self.vectors(notes.values.long())
        if presence is not None:
            vectors = vectors * presence[:, None]
        return self._padded(vectors, notes.offsets.diff())

    def _padded(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """Pad the notes' vectors [tokens, size] to one length, and classify them."""
        longest = int(lengths.max())
        if len(lengths) * longest - len(vectors) > MAX_PADDING:
            halves = lengths.chunk(2)
            parts = vectors.split([int(half.sum()) for half in halves])
            return torch.cat(list(map(self._padded, parts, halves)))
        real = torch.arange(longest, device=lengths.device) < lengths[:, None]
        padded = vectors.new_zeros(*real.shape, vectors.shape[1])
        return self.classify(padded.index_put_((real,), vectors), real)

    def vectors(self, tokens: Tensor) -> Tensor:
        """Look up each token's vector: [tokens] → [tokens, size]."""
        raise NotImplementedError

    def classify(self, vectors: Tensor, real: Tensor) -> Tensor:
        """Logits from the vectors, of which `real` [n, length] marks those that are no padding."""
        raise NotImplementedError

    def batches(self, x: Matrix, count: int, generator: np.random.Generator) -> list[np.ndarray]:
        windows = np.array_split(generator.permutation(x.shape[0]), -(-count // WINDOW))
        order = np.concatenate([rows[by_length(x[rows])] for rows in windows])
        batches = np.array_split(order, count)
        return [batches[i] for i in generator.permutation(count)]

    def outputs(self, x: Matrix) -> Tensor:
        order = by_length(x)
        return super().outputs(x[order])[np.argsort(order)]


def by_length(x: Matrix) -> np.ndarray:
    return np.argsort(x.getnnz(axis=1), kind="stable")
