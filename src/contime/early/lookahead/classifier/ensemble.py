"""The fitted classifier as plain arrays, and its probabilities for one prefix."""

import math
from typing import Any, NamedTuple

import numpy as np

from contime.early.lookahead.compiled import inline, inner, relaxed
from contime.early.lookahead.features.shapes import Shapes

DEPTH = 4  # of every tree
SPLITS = 2**DEPTH - 1
GAIN, BEND = np.arange(2)  # columns of a calibration; Numba would compile anew for each plain int


class Classifier(NamedTuple):
    """Boosted trees, a linear model and perhaps shapes. Two classes have one output."""

    split: np.ndarray  # [trees, SPLITS] uint32, in heap order; tree i adds to i % outputs
    threshold: np.ndarray  # [trees, SPLITS] float32; larger values go right
    leaf: np.ndarray  # [trees, 2^DEPTH]
    bounds: np.ndarray  # [2, linear inputs] float32, to which they are clipped
    weight: np.ndarray  # [outputs, 2, linear inputs] float32, of each and of its absolute value
    change: np.ndarray  # likewise: what the weights gain from the start of the timeline to its end
    bias: np.ndarray  # [outputs]
    calibration: np.ndarray  # [3, 2 + outputs] gain, bend, offsets: early, midway, late
    shapes: Shapes | None = None


def no_classifier(outputs: int = 1) -> Classifier:
    """Make a classifier whose scores are 0, and whose calibration changes no score."""
    return Classifier(
        np.zeros((0, SPLITS), np.uint32),
        np.zeros((0, SPLITS), np.float32),
        np.zeros((0, 2**DEPTH)),
        np.zeros((2, 0), np.float32),
        np.zeros((outputs, 2, 0), np.float32),
        np.zeros((outputs, 2, 0), np.float32),
        np.zeros(outputs),
        np.tile(np.eye(2 + outputs)[0], (3, 1)),
    )


def knot_weights(t: Any) -> tuple[Any, Any, Any]:
    """Weigh the three knots of a quadratic Bézier curve, at fractions `t` of the timeline."""
    return (1 - t) * (1 - t), 2 * t * (1 - t), t * t


_knot_weights = inner(knot_weights)


@inner
def _curve(knots: np.ndarray, column: int | np.int64, t: float) -> float:
    early, midway, late = _knot_weights(t)
    return early * knots[0, column] + midway * knots[1, column] + late * knots[2, column]


@relaxed(fastmath={"reassoc", "nsz"})
def classify(classifier: Classifier, inputs: np.ndarray, logits: np.ndarray) -> None:
    """Fill `logits` [classes] with the calibrated scores of trees + linear."""
    split, threshold, leaf, bounds, weight, change, bias, calibration, _ = classifier
    outputs, t = len(bias), min(inputs[0], np.float32(1))  # a rolling risk's time goes on
    scores = logits[len(logits) - outputs :]
    logits[0] = 0.0
    for k in range(outputs):
        trees = 0.0
        for tree in range(k, len(leaf), outputs):
            node = np.uint32(0)
            for _ in range(DEPTH):
                node = np.uint32(2 * node + 1 + (inputs[split[tree, node]] > threshold[tree, node]))
            trees += leaf[tree, node - SPLITS]
        linear = np.float32(0)
        for i in range(bounds.shape[1]):
            x = min(max(inputs[i], bounds[0, i]), bounds[1, i])
            linear += (weight[k, 0, i] + t * change[k, 0, i]) * x
            linear += (weight[k, 1, i] + t * change[k, 1, i]) * abs(x)
        scores[k] = trees + linear + bias[k]
    gain = gain_at(calibration, t, logits)
    for k in range(outputs):
        scores[k] = gain * scores[k] + _curve(calibration, 2 + k, t)


@inline
def gain_at(knots: np.ndarray, t: float, scores: np.ndarray) -> float:
    highest = lowest = scores[0]
    for k in range(len(scores)):
        highest, lowest = max(highest, scores[k]), min(lowest, scores[k])
    return _curve(knots, GAIN, t) + _curve(knots, BEND, t) * (highest - lowest)


@inline
def softmax(logits: np.ndarray) -> None:
    top, total = logits[0], 0.0
    for k in range(len(logits)):
        top = max(top, logits[k])
    for k in range(len(logits)):
        logits[k] = math.exp(logits[k] - top)
        total += logits[k]
    for k in range(len(logits)):
        logits[k] /= total
