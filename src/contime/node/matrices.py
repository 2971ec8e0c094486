"""What dense and sparse matrices of inputs have in common."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from contime.node.contract import Matrix


def chunks(x: Matrix, size: int) -> Iterator[Matrix]:
    for start in range(0, x.shape[0], size):
        yield x[start : start + size]


def dense_row(x: sparse.csr_matrix, row: int) -> np.ndarray:
    """Without the matrix that `x[row].toarray()` would take long to build and check."""
    entries, dense = slice(*x.indptr[row : row + 2]), np.zeros(x.shape[1], x.dtype)
    dense[x.indices[entries]] = x.data[entries]
    return dense


def mean_norm(x: Matrix, order: int) -> float:
    """The mean over rows of Σ |x|^order."""
    values = x.data if sparse.issparse(x) else x
    total = sum(float(np.sum(np.abs(part) ** order)) for part in chunks(values, 2**14))
    return total / x.shape[0] or 1.0
