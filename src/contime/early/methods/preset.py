"""Preset halting: stop every series at one time."""

import numpy as np

from contime.early.prefix_rule import Prefixes, PrefixRule


def indifference(prefixes: Prefixes) -> np.ndarray:
    """Give every series the same readiness, so that the deadline alone stops them."""
    return np.zeros(prefixes.observed.shape)


RULE = PrefixRule(indifference)
fit, load = RULE.fit, RULE.load
