"""Define what a halting method takes and gives.

A module of `contime.early.methods` offers `fit(task, earliness, progress) -> EarlyModel`. Each of
the other protocols is optional, and opens one more feature to the method.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from contime.data.series import SeriesSet

Progress = Callable[[str, float], None]  # (what is being done, fraction of it done)
Setting = dict[str, float]  # one operating point of a fit, in the method's own finite numbers


@dataclass(frozen=True)
class Goal:
    """Says when a model should stop. Exactly one of the two is set."""

    earliness: float | None = None  # the wanted mean halt, as a fraction of the timeline
    delay_price: float | None = None  # the cost of the whole timeline, in errors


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
    # Numbered apart from `train_groups`. Without them the validation series are one group.
    validation_groups: np.ndarray | None = None
    # If set, `fit` minimises error + delay_price × halt time, in place of meeting `earliness`.
    delay_price: float | None = None
    # One of `encoders.names()`. None is the method's own: trees for lookahead, otherwise GRU-D.
    # A model that was built on it says so by an attribute `encoder` with the same name.
    encoder: str | None = None

    def goal(self, earliness: float) -> Goal:
        """Return what `fit` should aim for, when it is asked for this `earliness`."""
        return Goal(earliness) if self.delay_price is None else Goal(delay_price=self.delay_price)


@dataclass(frozen=True)
class Decisions:
    """One decision per series. It rests only on observations at or before `halt_time`."""

    halt_time: np.ndarray  # [series] in the data's unit, at most min(end, horizon)
    probability: np.ndarray  # [series, classes]
    stopped: np.ndarray  # [series] False where the data ended before the model chose to stop
    # [series] how many times the model chose between stopping and waiting, if it counts them
    decisions: np.ndarray | None = None

    def cost(self, labels: np.ndarray, horizon: float, delay_price: float) -> float:
        """Return what tuning minimises: cross entropy + `delay_price` × mean halt time."""
        truth = np.maximum(self.probability[np.arange(len(labels)), labels], 1e-15)
        return float(-np.log(truth).mean() + delay_price * self.halt_time.mean() / horizon)


@dataclass(frozen=True)
class Decision:
    """The decision on one live series."""

    halt_time: float
    probability: np.ndarray  # [classes]
    stopped: bool


@runtime_checkable
class EarlyModel(Protocol):
    """A fitted method at one operating point."""

    def decide(self, series: SeriesSet) -> Decisions:
        """Decide on each series from its own observations, and not before `series.first`."""


@runtime_checkable
class PrefixClassifier(Protocol):
    """Classifies any prefix, for trajectories, explanations and the comparison with Preset."""

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        """Classify every series as if it stopped at each time: [series, times, classes].

        `times` is [times], or [series, times] for each series' own.
        """


class Monitor(Protocol):
    """One series watched live, in constant memory. It agrees with `EarlyModel.decide`."""

    def advance(self, time: float) -> Decision | None:
        """Take the decisions due strictly before `time`; return the one that stops, if any."""

    def observe(self, time: float, variable: int, value: float) -> None:
        """Add an observation, after `advance(time)`. Order within a time is free."""

    def finish(self, end: float) -> Decision:
        """Decide on a series that is known up to `end`, inclusive, and has no more to come."""


@runtime_checkable
class LastingMonitor(Monitor, Protocol):
    """A monitor that outlives its decision, after which `advance` gives None, and a restart."""

    def probability(self, time: float) -> np.ndarray:
        """Classify what was observed up to `time`, the latest, and change no state: [classes]."""

    def state(self) -> np.ndarray:
        """Copy all that the monitor knows into one float64 vector."""

    def restore(self, state: np.ndarray) -> None: ...


@runtime_checkable
class Streaming(Protocol):
    """A model that can watch live series."""

    def monitor(self, series_id: str) -> Monitor: ...


@runtime_checkable
class Saveable(Protocol):
    """A model that can be written to a model file."""

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Give the arrays and JSON settings from which its module's `load` rebuilds the model."""


@runtime_checkable
class Tunable(Protocol):
    """One fit with many operating points."""

    def settings(self, goals: Sequence[Goal]) -> list[Setting]:
        """Find what meets each goal on series unseen by the classifier. Needs a fresh fit."""

    def under(self, setting: Setting) -> Self: ...

    def sweep(self, series: SeriesSet, settings: Sequence[Setting]) -> list[Decisions]:
        """Give `under(setting).decide(series)` for each setting, from one pass over the series."""


@runtime_checkable
class CrossFitted(Protocol):
    """A fresh fit that has cross-validated itself, which spares the estimator doing so."""

    def folds(self) -> list[tuple[np.ndarray, EarlyModel]]:
        """Give each fold's positions and a model that has not seen them.

        Positions count through the task's training series and then its validation series.
        """


@runtime_checkable
class Additive(Protocol):
    """A classifier that explains itself exactly."""

    def contributions(self, series: SeriesSet, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split the logits at `times` [series] into a start and one part for each variable.

        The start is [series, classes] and the parts are [series, variables, classes]. The softmax
        of their sum is the probability at that time.
        """
