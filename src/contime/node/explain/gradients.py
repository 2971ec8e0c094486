"""Saliency of a network, from its gradients. F is the evidence for a class."""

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


def attribute(network: Network, x: Matrix, targets: np.ndarray, integrated: bool) -> Matrix:
    """Of the shape of `x`. For notes read in order, it is sparse, with a column for each token."""
    network.eval()
    if isinstance(network, SequenceNetwork):
        steps = network.saliency_steps
        alphas = (np.arange(steps) + 0.5) / steps if integrated else np.ones(1)
        scores = np.zeros(x.shape, np.float32)
        for rows in chunks(by_length(x), network.chunk):
            scores[rows] = np.mean([_tokens(network, x[rows], targets[rows], a) for a in alphas], 0)
        return sparse.csr_matrix(scores)
    method = integrated_gradients if integrated else gradient_times_input
    batches = zip(chunks(x, network.chunk), chunks(targets, network.chunk), strict=True)
    parts = [x[:0], *(method(network, rows, classes) for rows, classes in batches)]
    return sparse.vstack(parts, format="csr") if sparse.issparse(x) else np.concatenate(parts)


def gradient_times_input(network: Network, x: Matrix, target: np.ndarray) -> Matrix:
    """x ⊙ ∇F(x)"""
    return _probe(network, x, target, 1.0)[0]


def integrated_gradients(network: Network, x: Matrix, target: np.ndarray) -> Matrix:
    """x ⊙ ∫ ∇F(αx) dα over α from 0 to 1, which sums to F(x) − F(0).

    The trapezoid rule's intervals are halved, for the rows that need it, until the sum is right.
    """
    (first, before), (last, after) = (_probe(network, x, target, alpha) for alpha in (0.0, 1.0))
    result, change = (first + last) / 2, after - before
    rows, intervals = np.arange(x.shape[0]), 1
    while len(rows) and intervals < MAX_INTERVALS:
        open_x, alphas = x[rows], (np.arange(intervals) + 0.5) / intervals
        middle = sum(_probe(network, open_x, target[rows], float(a))[0] for a in alphas)
        scatter = sparse.identity(x.shape[0], dtype=np.float32, format="csr")[:, rows]
        result = result + scatter @ ((middle / intervals - result[rows]) / 2)
        intervals *= 2
        if intervals >= MIN_INTERVALS:
            gap = np.abs(np.asarray(result.sum(1)).ravel() - change)
            rows = np.flatnonzero(gap > TOLERANCE * np.maximum(1, np.abs(change)))
    return result


def _probe(
    network: Network, x: Matrix, target: np.ndarray, alpha: float
) -> tuple[Matrix, np.ndarray]:
    """x ⊙ ∇F(αx) and F(αx). A sparse row needs the gradient only at the words that it has."""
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


def _tokens(network: SequenceNetwork, x: Matrix, target: np.ndarray, alpha: float) -> np.ndarray:
    """v · ∇F(αv) for each token's vector v: [n, length]."""
    presence = torch.full(x.shape, alpha, device=network.device, requires_grad=True)
    # cuDNN differentiates an LSTM only in training.
    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        scores = evidence(network(to_batch(x, network.device), presence), target)
        return torch.autograd.grad(scores.sum(), presence)[0].cpu().numpy()
