"""Stop&Hop (Hartvigsen et al. 2022): a learned policy stops, or hops a real-valued time ahead."""

from contime.early.contract import Progress, Task
from contime.early.policy.fitting import fit_policy
from contime.early.policy.halting import ThresholdModel
from contime.early.policy.rules import Rule

RULE = Rule.HOPS
load = ThresholdModel.load


def fit(task: Task, earliness: float, progress: Progress | None = None) -> ThresholdModel:
    return fit_policy(task, RULE, earliness, progress)
