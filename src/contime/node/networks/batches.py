"""Turn rows of a matrix into tensors. Sparse rows stay sparse until a model needs them dense."""

from dataclasses import dataclass

import torch
from scipy import sparse
from torch import Tensor

from contime.node.contract import Device, Matrix


@dataclass(frozen=True)
class SparseRows:
    """Compressed rows [n, width]. Unlike torch's own, their values take a gradient cheaply."""

    values: Tensor  # [entries]
    columns: Tensor  # [entries]
    offsets: Tensor  # [n + 1]
    width: int


Batch = Tensor | SparseRows


def to_batch(x: Matrix, device: Device) -> Batch:
    if not sparse.issparse(x):
        return torch.tensor(x, device=device)
    columns, offsets = (torch.tensor(a, device=device).long() for a in (x.indices, x.indptr))
    return SparseRows(torch.tensor(x.data, device=device), columns, offsets, x.shape[1])


def dense(x: Batch) -> Tensor:
    if isinstance(x, Tensor):
        return x
    rows = torch.repeat_interleave(x.offsets.diff(), output_size=len(x.values))
    return x.values.new_zeros(len(x.offsets) - 1, x.width).index_put_((rows, x.columns), x.values)


def times(x: Batch, weight: Tensor) -> Tensor:
    """Multiply x [n, width] by weight [width, d], reading only the words that a sparse row has."""
    if isinstance(x, Tensor):
        return x @ weight
    return torch.nn.functional.embedding_bag(
        x.columns, weight, x.offsets[:-1], mode="sum", per_sample_weights=x.values
    )
