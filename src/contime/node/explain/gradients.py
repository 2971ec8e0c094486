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
from contime.node.networks.network import Network
from contime.node.networks.sequences import SequenceNetwork, by_length
from contime.node.training.selection import evidence

MAX_STEPS = 512
TOLERANCE = 0.01  # on the sum: of the change in evidence, or of 1 if that is larger


def attribute(network: Network, x: Matrix, targets: np.ndarray) -> Matrix:
    """Compute the saliency of each entry of `x`. A note read in order has a column per token."""
    network.eval()
    order = by_length(x) if isinstance(network, SequenceNetwork) else np.arange(x.shape[0])
    parts = [x[:0]]
    for rows in chunks(order, network.chunk):
        parts.append(integrated_gradients(network, x[rows], targets[rows], network.saliency_steps))
    scores = sparse.vstack(parts, format="csr") if sparse.issparse(x) else np.concatenate(parts)
    return scores[np.argsort(order)]


def integrated_gradients(network: Network, x: Matrix, target: np.ndarray, steps: int) -> Matrix:
    """Integrated gradients: x ⊙ ∫ ∇F(αx) dα over α from 0 to 1, which sums to F(x) − F(0).

    The midpoint rule's steps are doubled, for the rows that need it, until the sum is right. A
    sequence has no such check, since vectors of zero are no note to add up from.
    """
    alphas = (np.arange(steps) + 0.5) / steps
    result: Matrix = sum(_gradient_at(network, x, target, alpha)[0] for alpha in alphas) / steps
    if isinstance(network, SequenceNetwork) or steps >= MAX_STEPS:
        return result
    change = _gradient_at(network, x, target, 1)[1] - _gradient_at(network, x, target, 0)[1]
    gap = np.abs(np.asarray(result.sum(1)).ravel() - change)
    if not len(rows := np.flatnonzero(gap > TOLERANCE * np.maximum(1, np.abs(change)))):
        return result
    finer = integrated_gradients(network, x[rows], target[rows], 2 * steps)
    scatter = sparse.identity(x.shape[0], dtype=np.float32, format="csr")[:, rows]
    return result + scatter @ (finer - result[rows])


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
