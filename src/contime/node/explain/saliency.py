"""How much each word or pixel adds to a class's evidence.

The evidence is the class's logit less the mean of the others: for two classes, the log-odds.
The point of comparison is the zero input: an empty note, or the mean training image.
"""

import numpy as np
from scipy import sparse

from contime.errors import InputError
from contime.node.contract import Inputs, Matrix
from contime.node.methods.logistic_regression import Linear
from contime.node.model import Model

Target = int | np.ndarray | None


def has_saliency(model: Model) -> bool:
    # Told by its method, since naming the class `Network` would import PyTorch.
    differentiable = isinstance(model.predictor, Linear) or hasattr(model.predictor, "penalised")
    return differentiable and (model.kind != "notes" or hasattr(model.features, "spans"))


def saliency(model: Model, inputs: Inputs, target: Target = None) -> Matrix:
    """Compute how much each column or pixel adds to the evidence for a class.

    The result is sparse [n, columns] for notes, [n, height, width] after shrinking for images, or
    [n, d]. `target` is a class, or one for each row; by default the predicted class.
    """
    if not has_saliency(model):
        raise InputError(
            f"{model.method} gives no saliency; fit logistic-regression, latent-ode or neural-ode"
        )
    x = model.features.transform(inputs)
    if target is None:
        target = model.predict_proba(inputs).argmax(1)
    targets = np.broadcast_to(target, x.shape[0])
    if isinstance(model.predictor, Linear):
        scores = _shares(model.predictor, x, targets)
    else:
        from contime.node.explain.gradients import attribute

        scores = attribute(model.network, x, targets)
    if model.recalibration:
        scores = scores * model.recalibration.slope
    return scores if sparse.issparse(scores) else scores.reshape(-1, *model.features.shape)


def saliency_by_class(model: Model, inputs: Inputs) -> list[Matrix]:
    towards = [saliency(model, inputs, target) for target in range(model.classes - 1)]
    return [*towards, -sum(towards[1:], towards[0])]  # the evidence of all classes sums to zero


def _shares(linear: Linear, x: Matrix, targets: np.ndarray) -> Matrix:
    """The exact terms of a linear model's evidence: each input times its slope."""
    weight, classes = linear.weight, len(linear.bias)
    slope = (weight - weight.mean(1, keepdims=True)) * classes / (classes - 1)
    if not sparse.issparse(x):
        return x * slope.T[targets]
    scores = x.copy()
    scores.data *= slope[x.indices, np.repeat(targets, x.getnnz(axis=1))]
    return scores
