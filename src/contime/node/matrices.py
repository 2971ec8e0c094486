"""Operations on the input matrices, whether dense or sparse."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy import sparse

from contime.node.contract import Matrix


def chunks(x: Matrix, size: int) -> Iterator[Matrix]:
    for start in range(0, x.shape[0], size):
        yield x[start : start + size]


def ragged(sequences: list[list[int]]) -> sparse.csr_matrix:
    """Store sequences of token ids as [n, longest]. One long note then pads no other."""
    lengths = np.array([len(sequence) for sequence in sequences], int)
    ends = np.append(0, lengths.cumsum())
    ids = np.fromiter(chain.from_iterable(sequences), np.int32, ends[-1])
    positions = np.arange(len(ids)) - ends[:-1].repeat(lengths)
    return sparse.csr_matrix((ids, positions, ends), (len(lengths), lengths.max(initial=1)))


def mean_norm(x: Matrix, order: int) -> float:
    """The mean over rows of Σ |x|^order."""
    values = x.data if sparse.issparse(x) else x
    total = sum(float(np.sum(np.abs(part) ** order)) for part in chunks(values, 2**14))
    return total / x.shape[0] or 1.0
