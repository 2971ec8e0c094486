"""Saliency of a network, by integrated gradients.

F is the evidence for a class: its logit less the mean of the others.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse

from contime.node.contract import Matrix
from contime.node.matrices import chunks
from contime.node.networks.batches import SparseRows, to_batch
from contime.node.networks.network import Network
from contime.node.networks.sequences import SequenceNetwork, by_length
from contime.node.training.selection import evidence

MIN_INTERVALS, MAX_INTERVALS = 8, 512
TOLERANCE = 0.01  # on the sum: of the change in evidence, or of 1 if that is larger


def attribute(network: Network, x: Matrix, targets: np.ndarray) -> Matrix:
    """Compute the saliency of each entry of `x`. A note read in order has a column per token."""
    network.eval()
    in_order = isinstance(network, SequenceNetwork)
    order = by_length(x) if in_order else np.arange(x.shape[0])
    integrate: Any = _by_midpoints if in_order else integrated_gradients
    parts = [x[:0], *(integrate(network, x[r], targets[r]) for r in chunks(order, network.chunk))]
    scores = sparse.vstack(parts, format="csr") if sparse.issparse(x) else np.concatenate(parts)
    return scores[np.argsort(order)]


def _by_midpoints(network: SequenceNetwork, x: Matrix, target: np.ndarray) -> Matrix:
    """Integrate in a fixed number of steps, since vectors of zero are no note to add up from."""
    alphas = (np.arange(network.saliency_steps) + 0.5) / network.saliency_steps
    return sum(_gradient_at(network, x, target, alpha)[0] for alpha in alphas) / len(alphas)


def integrated_gradients(network: Network, x: Matrix, target: np.ndarray) -> Matrix:
    """Integrated gradients: x ⊙ ∫ ∇F(αx) dα over α from 0 to 1, which sums to F(x) − F(0).

    The trapezoid rule's intervals are halved, for the rows that need it, until the sum is right.
    """
    first, before = _gradient_at(network, x, target, 0.0)
    last, after = _gradient_at(network, x, target, 1.0)
    result, change = (first + last) / 2, after - before
    rows, intervals = np.arange(x.shape[0]), 1
    while len(rows) and intervals < MAX_INTERVALS:
        open_x, alphas = x[rows], (np.arange(intervals) + 0.5) / intervals
        middle = sum(_gradient_at(network, open_x, target[rows], a)[0] for a in alphas)
        scatter = sparse.identity(x.shape[0], dtype=np.float32, format="csr")[:, rows]
        result = result + scatter @ ((middle / intervals - result[rows]) / 2)
        intervals *= 2
        if intervals >= MIN_INTERVALS:
            gap = np.abs(np.asarray(result.sum(1)).ravel() - change)
            rows = np.flatnonzero(gap > TOLERANCE * np.maximum(1, np.abs(change)))
    return result


def _gradient_at(
    network: Network, x: Matrix, target: np.ndarray, alpha: float
) -> tuple[Matrix, np.ndarray]:
    """Compute x ⊙ ∇F(αx) and F(αx), as the gradient of F with respect to a factor on each entry.

    A sparse row has a factor only for its own words. In a sequence, it scales a token's vector.
    """
    batch = to_batch(x, network.device)
    values = batch.values if isinstance(batch, SparseRows) else batch
    factor = torch.full(values.shape, float(alpha), device=network.device, requires_grad=True)
    # cuDNN rounds to TF32, and differentiates an LSTM only in training.
    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        if isinstance(network, SequenceNetwork):
            logits = network(batch, factor)
        elif isinstance(batch, SparseRows):
            logits = network(replace(batch, values=factor * values))
        else:
            logits = network(factor * values)
        scores = evidence(logits, target)
        product = torch.autograd.grad(scores.sum(), factor)[0].cpu().numpy()
    if sparse.issparse(x):
        product = sparse.csr_matrix((product, x.indices.copy(), x.indptr.copy()), x.shape)
    return product, scores.detach().cpu().numpy()
