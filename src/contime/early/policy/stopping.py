"""Halt once a score of readiness to stop reaches a threshold; choose that and a deadline."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contime.early.contract import Decisions, Goal, Setting
from contime.early.policy.grid import Grid
from contime.early.policy.model import Network, Prefixes
from contime.early.policy.network import HOP, STOP
from contime.early.policy.rules import MAX_DECISIONS, Rule
from contime.jit import cached

# → [series, steps]. A step's value may rest on that step and the earlier ones of its series alone.
Readiness = Callable[[Prefixes], np.ndarray]

NEVER = 1e30  # a threshold that nothing reaches
TOLERANCE = 0.01  # of the timeline; a threshold that comes this near the goal needs no deadline
MEAN_HALTS = np.linspace(0, 1, 51)  # the mean halts among which a delay price chooses


def setting(threshold: float = NEVER, deadline: float = 1.0) -> Setting:
    """Make an operating point. The deadline is a fraction of the timeline."""
    return {"threshold": float(threshold), "deadline": float(deadline)}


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


def hazard(network: Network, prefixes: Prefixes) -> np.ndarray:
    """Give a policy's cumulative hazard, −log P(no stop so far), after each step: [series, steps].

    As a readiness, this makes a sampled policy deterministic. Each hop takes its mean length, and
    the chances to stop are added up in place of being drawn.
    """
    member, steps = network.member, network.grid.steps
    slope = np.array(network.weights["policy.weight"][-1], float) * member.sees_time / steps
    deciding = prefixes.observed | (member.rule is not Rule.OBSERVATIONS)
    sigma = float(member.sigma * steps * (member.rule is Rule.HOPS))
    return _step_hazards(np.array(prefixes.policy, order="C"), slope, deciding, sigma).cumsum(1)


@dataclass(frozen=True)
class ReadinessPaths:
    """Each series' readiness to stop after each step, which gives its decision at any setting."""

    grid: Grid
    prefixes: Prefixes
    readiness: np.ndarray  # [series, steps]
    first: np.ndarray  # [series] the step that brings the first evidence; beyond the last for none
    end: np.ndarray  # [series] in the data's unit
    waits: bool = True  # whether the deadline too waits for the first evidence

    @cached_property
    def _highest(self) -> np.ndarray:
        """The highest readiness since the first evidence: [series, steps]."""
        informed = np.arange(1, self.readiness.shape[1] + 1) >= self.first[:, None]
        return np.fmax.accumulate(np.fmax(np.where(informed, self.readiness, -np.inf), -np.inf), 1)

    def _ready(self, threshold: float) -> np.ndarray:
        """Find each series' first step that reaches the threshold, or else one past the last."""
        return 1 + (self._highest < threshold).sum(1)

    def _halt(
        self, ready: np.ndarray, deadline: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the step that each decision sees, its time, and whether it was a stop."""
        t = np.minimum(ready, np.maximum(self.grid.in_steps(deadline), self.first * self.waits))
        time = self.grid.time(t)
        stopped = (t <= self.grid.steps) & (time <= self.end)
        return np.where(stopped, t, self.grid.steps), np.minimum(time, self.end), stopped

    def decide(self, setting: Setting) -> Decisions:
        t, time, stopped = self._halt(self._ready(setting["threshold"]), setting["deadline"])
        return Decisions(time, self.prefixes.probability_at(t[:, None])[:, 0], stopped)

    def _mean_halt(self, ready: np.ndarray, deadline: float = 1.0) -> float:
        return float(self._halt(ready, deadline)[1].mean() / self.grid.horizon)

    @cached_property
    def _thresholds(self) -> np.ndarray:
        """Every threshold that makes a difference here, clear of any value that was seen."""
        seen = np.unique(self._highest[np.isfinite(self._highest)])
        return np.concatenate([[-NEVER], (seen[:-1] + seen[1:]) / 2, [NEVER]])

    def meeting(self, earliness: float) -> Setting:
        """Find the threshold with this mean halt; where halts jump, the next, with a deadline."""

        def excess(threshold: float) -> float:
            return self._mean_halt(self._ready(threshold)) - earliness

        index = bisect_left(self._thresholds[:-1], 0.0, key=excess)
        nearest = min(self._thresholds[max(index - 1, 0) : index + 1], key=lambda x: abs(excess(x)))
        if abs(excess(nearest)) <= TOLERANCE:
            return setting(nearest)
        threshold = self._thresholds[index]
        ready = self._ready(threshold)
        count = 100 * self.grid.steps
        index = bisect_right(
            range(1, count + 1), earliness + 1e-9, key=lambda k: self._mean_halt(ready, k / count)
        )
        return setting(threshold, index / count)

    def settings(self, goals: Sequence[Goal], labels: np.ndarray) -> list[Setting]:
        """Find the setting that meets each goal on these series."""
        priced = any(goal.earliness is None for goal in goals)
        candidates = [self.meeting(earliness) for earliness in MEAN_HALTS] if priced else []
        outcomes = [self.decide(each) for each in candidates]
        error = np.array([np.mean(made.probability.argmax(1) != labels) for made in outcomes])
        halt = np.array([made.halt_time.mean() / self.grid.horizon for made in outcomes])
        return [
            candidates[np.argmin(error + goal.delay_price * halt)]
            if goal.earliness is None
            else self.meeting(goal.earliness)
            for goal in goals
        ]
