"""Stop&Hop (Hartvigsen et al. 2022): a learned policy stops, or hops a real-valued time ahead."""

from contime.early.contract import Progress, Task
from contime.early.gru.fitting import fit_policy
from contime.early.gru.model import GruModel, load
from contime.early.gru.rules import HOPS

__all__ = ["fit", "load"]

RULE = HOPS


def fit(task: Task, earliness: float, progress: Progress | None = None) -> GruModel:
    return fit_policy(task, RULE, earliness, progress)
