"""An example halting rule: stop when the likeliest class is far enough ahead of the next."""

import numpy as np

from contime.early.prefix_rule import Prefixes, PrefixRule


def margin(prefixes: Prefixes) -> np.ndarray:
    """[series, steps, classes] → [series, steps]."""
    ranked = np.sort(prefixes.probability, axis=-1)
    return ranked[..., -1] - ranked[..., -2]


RULE = PrefixRule(margin)
fit, load = RULE.fit, RULE.load
