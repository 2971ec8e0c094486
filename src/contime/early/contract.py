"""What a halting method takes and gives.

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
    """When to stop: exactly one of the two is set."""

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
    # Optional, and recorded by the study.
    decisions: np.ndarray | None = None  # [series] how many times the model chose to stop or wait
    seen_until: np.ndarray | None = None  # [series] the end of the last time bin that the halt saw


@dataclass(frozen=True)
class Decision:
    halt_time: float
    probability: np.ndarray  # [classes]
    stopped: bool


@runtime_checkable
class EarlyModel(Protocol):
    """A fitted method at one operating point."""

    def decide(self, series: SeriesSet) -> Decisions:
        """Each decision follows from that series' observations, and not before `series.first`."""


@runtime_checkable
class PrefixClassifier(Protocol):
    """For the comparison with preset halting, trajectories and explanations."""

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        """[series, times, classes] from its classifier, were every series stopped at each time.

        `times` is [times], or [series, times] for each series' own.
        """


class Monitor(Protocol):
    """One series watched live, in constant memory. It agrees with `EarlyModel.decide`."""

    def advance(self, time: float) -> Decision | None:
        """Take the decisions due strictly before `time`; return the one that stops, if any."""

    def observe(self, time: float, variable: int, value: float) -> None:
        """Add an observation, after `advance(time)`. Order within a time is free."""

    def finish(self, end: float) -> Decision:
        """The series is known up to `end`, inclusive, and no more will come."""


@runtime_checkable
class LastingMonitor(Monitor, Protocol):
    """A monitor that outlives its decision, after which `advance` gives None, and a restart."""

    def probability(self, time: float) -> np.ndarray:
        """[classes] from what was observed up to `time`, the latest. It changes no state."""

    def state(self) -> np.ndarray:
        """[any] float64: a copy of all that it knows."""

    def restore(self, state: np.ndarray) -> None: ...


@runtime_checkable
class Streaming(Protocol):
    def monitor(self, series_id: str) -> Monitor: ...


@runtime_checkable
class Saveable(Protocol):
    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Arrays and JSON settings from which its module's `load(arrays, settings)` rebuilds it."""


@runtime_checkable
class Tunable(Protocol):
    """One fit with many operating points.

    `export` keeps the current `Setting` under the key "setting", and no array depends on it, so
    that a saved model is tuned by replacing that key.
    """

    def settings(self, goals: Sequence[Goal]) -> list[Setting]:
        """What meets each goal on series that the classifier has not seen. Needs a fresh fit."""

    def under(self, setting: Setting) -> Self: ...

    def sweep(self, series: SeriesSet, settings: Sequence[Setting]) -> list[Decisions]:
        """`under(setting).decide(series)` for each setting, from one pass over the series."""


@runtime_checkable
class CrossFitted(Protocol):
    """A fresh fit that has cross-validated itself, which spares the estimator doing so."""

    def folds(self) -> list[tuple[np.ndarray, EarlyModel]]:
        """Positions among the task's training and then validation series; a model blind to them."""


@runtime_checkable
class Additive(Protocol):
    """A classifier that explains itself exactly."""

    def contributions(self, series: SeriesSet, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At `times` [series]: a start [series, classes] and parts [series, variables, classes].

        The softmax of the start plus the sum of the parts is the probability at that time.
        """
