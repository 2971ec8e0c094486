"""Preset halting: stop every series at one time."""

from contime.early.contract import Progress, Task
from contime.early.gru.fitting import fit_knob
from contime.early.gru.model import GruModel, load
from contime.early.gru.rules import PRESET

__all__ = ["fit", "load"]

RULE = PRESET


def fit(task: Task, earliness: float, progress: Progress | None = None) -> GruModel:
    return fit_knob(task, RULE, earliness, progress)
