"""Rebuilding a model from its arrays and settings."""

from typing import Any

import numpy as np

from contime.early.lookahead.kernels import DEPTH, STEPS, Classifier, Rule, Scale
from contime.early.lookahead.model import LookaheadModel
from contime.early.lookahead.policy import Policy
from contime.early.lookahead.summaries import input_count
from contime.errors import InputError

TYPES = {"split": np.uint32} | dict.fromkeys(("threshold", "leaf", "bounds", "weight"), np.float32)


def _fits_together(scale: Scale, classifier: Classifier, rule: Rule) -> bool:
    """The kernels check no index, so whatever they index with is checked here."""
    trees, outputs, inputs = len(classifier.leaf), len(classifier.bias), classifier.weight.shape[-1]
    inner = (trees, 2**DEPTH - 1)
    shapes = [inner, inner, (trees, 2**DEPTH), (2, inputs), (outputs, 2, inputs), (outputs,)]
    numbers: list[Any] = [*classifier, *scale, rule.worth, rule.lowest, rule.spacing]
    return bool(
        [array.shape for array in classifier] == [*shapes, (2, 2 + outputs)]
        and scale.centre.shape == scale.width.shape == (len(scale.centre),)
        and rule.worth.shape == (STEPS, max(2, rule.worth.shape[-1]))
        and all(np.isfinite(number).all() for number in numbers)
        and max(inputs - 1, classifier.split.max(initial=0)) < input_count(scale)
        and min(scale.horizon, rule.spacing, scale.width.min(initial=1)) > 0
        and 0 <= rule.deadline <= 1
    )


def load(arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> LookaheadModel:
    def array(name: str) -> np.ndarray:
        # A writable copy of the type that `fit` makes, or Numba would compile again.
        return np.array(arrays[name], TYPES.get(name, np.float64), order="C", ndmin=1)

    scale = Scale(float(settings["horizon"]), array("centre"), array("width"))
    classifier = Classifier(*map(array, Classifier._fields))
    price, hasty_price = array("prices").tolist()
    lowest, spacing, deadline = (float(settings[key]) for key in ("lowest", "spacing", "deadline"))
    rule = Rule(array("worth"), lowest, spacing, price, deadline, np.zeros(STEPS, bool))
    if not _fits_together(scale, classifier, rule):
        raise InputError("the model is damaged: its arrays do not fit together")
    policy = Policy(rule, hasty_price, float(settings["hasty_share"]), int(settings["seed"]))
    return LookaheadModel(scale, classifier, policy)
