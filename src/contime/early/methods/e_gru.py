"""E-GRU (Dennis et al. 2018): stop when the top class's probability passes a threshold."""

from contime.early.contract import Progress, Task
from contime.early.gru.fitting import fit_knob
from contime.early.gru.model import GruModel, load
from contime.early.gru.rules import THRESHOLD

__all__ = ["fit", "load"]

RULE = THRESHOLD


def fit(task: Task, earliness: float, progress: Progress | None = None) -> GruModel:
    return fit_knob(task, RULE, earliness, progress)
