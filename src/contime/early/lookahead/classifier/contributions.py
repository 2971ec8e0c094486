"""Split a prediction exactly into each variable's part, against an average training prefix."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from contime.early.lookahead.batch import SeriesRunner, inputs_at
from contime.early.lookahead.classifier.ensemble import DEPTH, Classifier, knot_weights
from contime.early.lookahead.features.intervals import MEASURES
from contime.early.lookahead.features.shapes import PASSED, Shapes, Tracks
from contime.early.lookahead.series_kernel import Observations


class Background(NamedTuple):
    """Means over training prefixes, against which parts are measured. Any values add up."""

    cover: np.ndarray  # [trees, 2^DEPTH] float32, the share that reaches each leaf
    terms: np.ndarray  # [2, linear inputs] float32, of the linear model

    @classmethod
    def of(cls, classifier: Classifier, inputs: np.ndarray) -> "Background":
        trees, leaves = classifier.leaf.shape
        reached = _routes(classifier, inputs)[-1] - (leaves - 1) + leaves * np.arange(trees)
        cover = np.bincount(reached.ravel(), minlength=trees * leaves) / len(inputs)
        terms = _terms(classifier, inputs).mean(axis=0)
        return cls(cover.reshape(trees, leaves).astype(np.float32), terms)


def _routes(classifier: Classifier, inputs: np.ndarray) -> list[np.ndarray]:
    """Find, for each depth, the node [rows, trees] that each row is at."""
    rows, trees = np.arange(len(inputs))[:, None], np.arange(len(classifier.leaf))
    nodes = [np.zeros((len(rows), len(trees)), int)]
    for _ in range(DEPTH):
        at = trees, nodes[-1]
        right = inputs[rows, classifier.split[at]] > classifier.threshold[at]
        nodes.append(2 * nodes[-1] + 1 + right)
    return nodes


def _terms(classifier: Classifier, inputs: np.ndarray) -> np.ndarray:
    """Compute the linear model's terms [rows, 2, linear inputs]."""
    clipped = np.clip(inputs[:, : classifier.bounds.shape[1]], *classifier.bounds)
    return np.stack([clipped, np.abs(clipped)], axis=1)


def _node_means(classifier: Classifier, background: Background) -> np.ndarray:
    """[trees, nodes] in heap order: the mean of the leaves under each."""
    weight = background.cover.astype(float) + 1e-9
    levels = [(len(weight), 2**depth, 2 ** (DEPTH - depth)) for depth in range(DEPTH + 1)]
    total = classifier.leaf * weight
    return np.hstack([total.reshape(at).sum(2) / weight.reshape(at).sum(2) for at in levels])


def _summary_parts(
    classifier: Classifier, background: Background, inputs: np.ndarray, variables: int
) -> np.ndarray:
    """[rows, 1 + variables, outputs] that sum to the scores. Part 0 is the start, and the time's.

    Each split gives its variable the change that it makes to the mean of the leaves ahead.
    """
    outputs, rows = len(classifier.bias), np.arange(len(inputs))[:, None]
    owner = np.append(0, 1 + np.arange(inputs.shape[1] - 1) % variables)
    parts = np.zeros((len(inputs), 1 + variables, outputs))

    means, nodes = _node_means(classifier, background), _routes(classifier, inputs)
    trees = np.arange(len(means))
    np.add.at(parts, (rows, 0 * trees, trees % outputs), means[:, 0])
    for node, child in pairwise(nodes):
        cell = rows, owner[classifier.split[trees, node]], trees % outputs
        np.add.at(parts, cell, means[trees, child] - means[trees, node])

    terms, t = _terms(classifier, inputs).astype(float), inputs[:, :1].astype(float).clip(0, 1)
    ends = np.array([classifier.weight, classifier.change], float)
    usual, usual_change = (ends * background.terms).sum(axis=(2, 3))
    parts[:, 0] += classifier.bias + usual + t * usual_change
    linear, change = np.einsum("rai,ekai->erik", terms - background.terms, ends)
    linear += t[:, None] * change
    np.add.at(parts, (rows, owner[: linear.shape[1]]), linear)
    return parts


def _shape_parts(shapes: Shapes, tracks: Tracks, variables: int) -> np.ndarray:
    """[1 + variables, outputs] that sum to the scores of one series' shapes."""
    parts = np.zeros((1 + variables, shapes.intercept.shape[1]))
    if (stage := tracks.counts[PASSED] - 1) >= 0:
        parts[0], banks = shapes.intercept[stage], len(shapes.taps)
        terms = shapes.readout[stage] * (tracks.pooled.ravel() - shapes.middle[stage])
        by_bank = terms.reshape(len(terms), banks, -1).sum(axis=2, dtype=float)
        np.add.at(parts, 1 + np.resize(shapes.tracked, banks), by_bank.T)
        bins = (tracks.measures[:, None] > shapes.edges[stage]).sum(axis=1)
        each = np.arange(len(bins))
        np.add.at(parts, 1 + shapes.tracked[each // MEASURES], shapes.by_bin[stage, each, bins])
    return parts


def _with_gain(knots: np.ndarray, t: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """[rows, parts, classes]. Calibration scales all parts of a score alike, so they still add."""
    if parts.shape[2] == 1:
        parts = np.concatenate([np.zeros_like(parts), parts], axis=2)
    gain, bend = knots[:, :2].T @ knot_weights(t)
    return parts * (gain + bend * np.ptp(parts.sum(axis=1), axis=1))[:, None, None]


def logit_parts(
    runner: SeriesRunner, background: Background, each: list[Observations], times: np.ndarray
) -> np.ndarray:
    """Compute parts [series, 1 + variables, classes] that sum to the logits at `times` [series]."""
    scale, classifier = runner.scale, runner.classifier
    inputs, variables = inputs_at(scale, each, times[:, None]), len(scale.centre)
    t, knots = inputs[:, 0].astype(float).clip(0, 1), classifier.calibration
    logits = _with_gain(knots, t, _summary_parts(classifier, background, inputs, variables))
    logits[:, 0, -len(classifier.bias) :] += np.transpose(knot_weights(t)) @ knots[:, 2:]
    if shapes := classifier.shapes:
        memories = runner.memories_at(each, times)
        parts = [_shape_parts(shapes, memory.tracks, variables) for memory in memories]
        logits += _with_gain(shapes.gain, t, np.array(parts))
    return logits
