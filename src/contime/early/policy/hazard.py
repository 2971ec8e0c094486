"""Turn a sampled stopping policy into a deterministic one, by thresholding its cumulative hazard.

Each hop takes its mean length, and the chances to stop are added up in place of being drawn. The
sum is the cumulative hazard −log P(no stop so far).
"""

import math
from dataclasses import dataclass

import numpy as np

from contime.early.policy.model import Network, Prefixes
from contime.early.policy.network import HOP, STOP
from contime.early.policy.rules import MAX_DECISIONS, Rule
from contime.jit import cached


@cached
def _step_hazards(
    policy: np.ndarray, slope: np.ndarray, deciding: np.ndarray, sigma: float
) -> np.ndarray:
    """Sum the hazard of the decisions in each step: [series, steps]. σ = 0 means no hops."""
    hazard = np.zeros(deciding.shape)
    for i in range(len(hazard)):
        t = 1.0
        for _ in range(MAX_DECISIONS):
            if not t < len(hazard[i]) + 1:
                break
            k, hop = int(t) - 1, 1.0
            if deciding[i, k]:
                hazard[i, k] += np.logaddexp(0.0, policy[i, k, STOP] + slope[STOP] * t)
            if sigma > 0:  # the mean of |N(μ, σ²)|
                z = max(policy[i, k, HOP] + slope[HOP] * t, 0.0) / sigma
                hop = math.sqrt(2 / math.pi) * math.exp(-z * z / 2) + z * math.erf(z / math.sqrt(2))
                hop *= sigma
            t += hop
    return hazard


@dataclass(frozen=True)
class Hazard:
    """Computes a policy's cumulative hazard after each step, which serves as its readiness."""

    model: Network

    def __call__(self, prefixes: Prefixes) -> np.ndarray:
        member, steps = self.model.member, self.model.grid.steps
        slope = np.array(self.model.weights["policy.weight"][-1], float) * member.sees_time / steps
        deciding = prefixes.observed | (member.rule is not Rule.OBSERVATIONS)
        sigma = float(member.sigma * steps * (member.rule is Rule.HOPS))
        return _step_hazards(np.array(prefixes.policy, order="C"), slope, deciding, sigma).cumsum(1)
