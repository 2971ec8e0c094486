"""How much each word or pixel adds to a class's evidence.

The evidence is the class's logit less the mean of the others: for two classes, the log-odds.
The point of comparison is the zero input: an empty note, or the mean training image.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from contime.errors import InputError
from contime.node.batches import SparseRows, chunks, to_batch
from contime.node.contract import Inputs, Matrix
from contime.node.features import Pixels, Points, Tfidf
from contime.node.model import Model
from contime.node.network import Network, full_precision

Attribution = Literal["integrated", "gradient"]
Target = int | np.ndarray | None
MIN_INTERVALS, MAX_INTERVALS = 8, 512
TOLERANCE = 0.01  # on the sum: of the change in evidence, or of 1 if that is larger


def has_saliency(model: Model) -> bool:
    differentiable = isinstance(model.predictor, Network)
    return differentiable and isinstance(model.features, Tfidf | Pixels | Points)


def evidence(logits: Tensor, target: Tensor) -> Tensor:
    """[n, classes], [n] → [n]"""
    own = logits.gather(1, target[:, None])[:, 0]
    return own - (logits.sum(1) - own) / (logits.shape[1] - 1)


def saliency(
    model: Model, inputs: Inputs, target: Target = None, kind: Attribution = "integrated"
) -> Matrix:
    """Sparse [n, words] for notes, [n, height, width] after shrinking for images, or [n, d].

    `target` is a class, or one for each row; by default the predicted class.
    """
    if not has_saliency(model):
        raise InputError(f"{model.method} gives no saliency; use latent-ode or neural-ode")
    if kind not in ("integrated", "gradient"):
        raise InputError(f"kind: {kind!r} is not one of integrated, gradient")
    network, x = model.network.eval(), model.features.transform(inputs)
    if target is None:
        target = network.probability(x).argmax(1)
    targets = np.broadcast_to(target, x.shape[0])
    attribute = integrated_gradients if kind == "integrated" else gradient_times_input
    batches = zip(chunks(x, network.chunk), chunks(targets, network.chunk), strict=True)
    parts = [x[:0], *(attribute(network, rows, classes) for rows, classes in batches)]
    if sparse.issparse(x):
        return sparse.vstack(parts, format="csr")
    return np.concatenate(parts).reshape(-1, *model.features.shape)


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
        scores = evidence(logits, torch.tensor(target, device=network.device).long())
        (gradient,) = torch.autograd.grad(scores.sum(), scaled)
    product = (gradient * values).cpu().numpy()
    if sparse.issparse(x):
        product = sparse.csr_matrix((product, x.indices.copy(), x.indptr.copy()), x.shape)
    return product, scores.detach().cpu().numpy()


def top_words(
    model: Model, texts: Inputs, count: int = 5, kind: Attribution = "integrated"
) -> list[list[tuple[str, float]]]:
    """For each class, the terms that add most to its evidence, on average over the notes."""

    def mean(target: int) -> np.ndarray:
        return np.asarray(saliency(model, texts, target, kind).mean(0)).ravel()

    means = [mean(target) for target in range(model.classes - 1)]
    means.append(-np.sum(means, axis=0))  # the evidence of all classes sums to zero
    ranked = [(m, np.argsort(-m, kind="stable")[:count]) for m in means]
    return [[(model.features.words[i], float(m[i])) for i in top if m[i] > 0] for m, top in ranked]
