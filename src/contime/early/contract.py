"""What every halting method takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from contime.data.series import SeriesSet

Progress = Callable[[str, float], None]  # (what is being done, fraction of it done)


@dataclass(frozen=True)
class Task:
    """Labelled series to learn from. Labels are 0 … classes − 1; the timeline is [0, horizon]."""

    train: SeriesSet
    train_labels: np.ndarray
    validation: SeriesSet
    validation_labels: np.ndarray
    classes: int
    horizon: float
    seed: int = 0
    device: str = "auto"
    # Training series of one group (overlapping windows, one patient) stay in one inner fold.
    train_groups: np.ndarray | None = None


@dataclass(frozen=True)
class Decisions:
    """One decision per series. It rests only on observations at or before `halt_time`."""

    halt_time: np.ndarray  # [series] in the data's unit, at most min(end, horizon)
    probability: np.ndarray  # [series, classes]
    stopped: np.ndarray  # [series] False where the data ended before the model chose to stop


@dataclass(frozen=True)
class Decision:
    halt_time: float
    probability: np.ndarray  # [classes]
    stopped: bool


class Monitor(Protocol):
    """One series watched live, in constant memory. It agrees with `EarlyModel.decide`."""

    def advance(self, time: float) -> Decision | None:
        """Take the decisions due strictly before `time`; return the one that stops, if any."""

    def observe(self, time: float, variable: int, value: float) -> None:
        """Add an observation, after `advance(time)` gave None. Order within a time is free."""

    def finish(self, end: float) -> Decision:
        """The series is known up to `end`, inclusive, and no more will come."""


class EarlyModel(Protocol):
    """A fitted method at one operating point.

    Each module of `contime.early.methods` offers
    `fit(task, earliness, progress) -> EarlyModel` and `load(arrays, settings) -> EarlyModel`.
    """

    def decide(self, series: SeriesSet) -> Decisions: ...

    def monitor(self, series_id: str) -> Monitor: ...

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        """[series, times, classes] from its classifier, were every series stopped at each time."""

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Arrays and JSON settings from which `load` rebuilds the model."""
