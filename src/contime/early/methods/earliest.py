"""EARLIEST (Hartvigsen et al. 2019): a learned policy stops or waits at each observation."""

from contime.early.contract import Progress, Task
from contime.early.policy.fitting import fit_policy
from contime.early.policy.halting import ThresholdModel
from contime.early.policy.rules import Rule

RULE = Rule.OBSERVATIONS
load = ThresholdModel.load


def fit(task: Task, earliness: float, progress: Progress | None = None) -> ThresholdModel:
    return fit_policy(task, RULE, earliness, progress)
