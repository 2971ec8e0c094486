"""What the networks that read a note in order share. Their rows are tokens, padded with 0."""

import numpy as np
from torch import Tensor

from contime.node.contract import Matrix
from contime.node.networks.network import Network

WINDOW = 32  # batches whose notes are sorted by length together


class SequenceNetwork(Network):
    """Notes of like length share a batch, so that little work goes to padding."""

    saliency_steps = 32

    def forward(self, tokens: Tensor, presence: Tensor | None = None) -> Tensor:
        """[n, length] → [n, classes]. `presence` [n, length] scales each token's vector."""
        tokens = tokens[:, : int((tokens > 0).sum(1).max())].long()
        vectors = self.vectors(tokens)
        if presence is not None:
            vectors = vectors * presence[:, : tokens.shape[1], None]
        return self.classify(vectors, tokens > 0)

    def vectors(self, tokens: Tensor) -> Tensor:
        """[n, length] → [n, length, size]"""
        raise NotImplementedError

    def classify(self, vectors: Tensor, real: Tensor) -> Tensor:
        """Logits from the vectors, of which `real` [n, length] marks those that are no padding."""
        raise NotImplementedError

    def batches(self, x: Matrix, count: int, generator: np.random.Generator) -> list[np.ndarray]:
        windows = np.array_split(generator.permutation(len(x)), -(-count // WINDOW))
        order = np.concatenate([rows[by_length(x[rows])] for rows in windows])
        batches = np.array_split(order, count)
        return [batches[i] for i in generator.permutation(count)]

    def probability(self, x: Matrix) -> np.ndarray:
        order = by_length(x)
        return super().probability(x[order])[np.argsort(order)]


def by_length(x: Matrix) -> np.ndarray:
    return np.argsort(np.count_nonzero(x, axis=1), kind="stable")
