"""Saliency of a network, by integrated gradients.

F is the evidence for a class: its logit less the mean of the others.
"""

from dataclasses import replace

import numpy as np
import torch
from scipy import sparse

from contime.node.contract import Matrix
from contime.node.matrices import chunks
from contime.node.networks.batches import SparseRows, to_batch
from contime.node.networks.network import Network, full_precision
from contime.node.networks.sequences import SequenceNetwork, by_length
from contime.node.training.selection import evidence

MIN_INTERVALS, MAX_INTERVALS = 8, 512
TOLERANCE = 0.01  # on the sum: of the change in evidence, or of 1 if that is larger


def attribute(network: Network, x: Matrix, targets: np.ndarray) -> Matrix:
    """Compute the saliency of each entry of `x`. A note read in order has a column per token."""
    network.eval()
    if isinstance(network, SequenceNetwork):
        steps, order = network.saliency_steps, by_length(x)
        alphas = (np.arange(steps) + 0.5) / steps
        scores = [
            _token_saliency(network, x[rows], targets[rows], alphas)
            for rows in chunks(order, network.chunk)
        ]
        return sparse.vstack([x[:0].astype(np.float32), *scores], format="csr")[np.argsort(order)]
    batches = zip(chunks(x, network.chunk), chunks(targets, network.chunk), strict=True)
    parts = [x[:0], *(integrated_gradients(network, rows, classes) for rows, classes in batches)]
    return sparse.vstack(parts, format="csr") if sparse.issparse(x) else np.concatenate(parts)


def integrated_gradients(network: Network, x: Matrix, target: np.ndarray) -> Matrix:
    """Integrated gradients: x ⊙ ∫ ∇F(αx) dα over α from 0 to 1, which sums to F(x) − F(0).

    The trapezoid rule's intervals are halved, for the rows that need it, until the sum is right.
    """
    (first, before), (last, after) = (
        _gradient_at(network, x, target, alpha) for alpha in (0.0, 1.0)
    )
    result, change = (first + last) / 2, after - before
    rows, intervals = np.arange(x.shape[0]), 1
    while len(rows) and intervals < MAX_INTERVALS:
        open_x, alphas = x[rows], (np.arange(intervals) + 0.5) / intervals
        middle = sum(_gradient_at(network, open_x, target[rows], float(a))[0] for a in alphas)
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
    """Compute x ⊙ ∇F(αx) and F(αx). A sparse row needs the gradient only at its own words."""
    batch = to_batch(x, network.device)
    values = batch.values if isinstance(batch, SparseRows) else batch
    scaled = (alpha * values).requires_grad_()
    with torch.enable_grad(), full_precision():
        logits = network(replace(batch, values=scaled) if isinstance(batch, SparseRows) else scaled)
        scores = evidence(logits, target)
        (gradient,) = torch.autograd.grad(scores.sum(), scaled)
    product = (gradient * values).cpu().numpy()
    if sparse.issparse(x):
        product = sparse.csr_matrix((product, x.indices.copy(), x.indptr.copy()), x.shape)
    return product, scores.detach().cpu().numpy()


def _token_saliency(
    network: SequenceNetwork, x: Matrix, target: np.ndarray, alphas: np.ndarray
) -> Matrix:
    """The mean over α of v · ∇F(αv), for each token's vector v: sparse [n, length]."""
    notes, total = to_batch(x, network.device), np.zeros(x.nnz, np.float32)
    # cuDNN differentiates an LSTM only in training.
    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        for alpha in alphas.tolist():
            presence = torch.full((x.nnz,), alpha, device=network.device, requires_grad=True)
            scores = evidence(network(notes, presence), target)
            total += torch.autograd.grad(scores.sum(), presence)[0].cpu().numpy()
    return sparse.csr_matrix((total / len(alphas), x.indices, x.indptr), x.shape)
