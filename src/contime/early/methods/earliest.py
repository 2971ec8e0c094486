"""EARLIEST (Hartvigsen et al. 2019): a learned policy stops or waits at each observation."""

from contime.early.contract import Progress, Task
from contime.early.gru.fitting import fit_policy
from contime.early.gru.model import GruModel, load
from contime.early.gru.rules import OBSERVATIONS

__all__ = ["fit", "load"]

RULE = OBSERVATIONS


def fit(task: Task, earliness: float, progress: Progress | None = None) -> GruModel:
    return fit_policy(task, RULE, earliness, progress)
