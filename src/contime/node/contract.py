"""The interface that a classifier of notes or images implements, and the types that it uses.

A method is a module, in `contime.node.methods` or in a study's methods/ folder, that defines

    INPUTS     the kinds of input that it takes
    Settings   a frozen dataclass that extends `contime.node.settings.Settings`
    GRID       setting → values to try on validation data
    train(problem, settings) -> Trained
    restore(shape, settings, arrays, device) -> Predictor

and, where it needs them, `DEFAULTS` (kind → settings), `GRIDS` (kind → a grid in place of `GRID`)
`features(kind, settings)`, and `CPU_ONLY = True`, with which it need not import PyTorch.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self

import numpy as np

from contime.errors import InputError

if TYPE_CHECKING:
    from contime.node.model import Model

Kind = Literal["notes", "images", "points"]
Inputs = Any  # texts [n], images [n, h, w] or points [n, d]
Matrix = Any  # inputs after their features: a NumPy array or a SciPy CSR matrix, [n, width]
Device = Any  # a torch.device, or "cpu" for a method that does without PyTorch
Span = tuple[int, int, tuple[int, ...]]  # a start and an end in a note, and the columns they feed
Progress = Callable[[float, str], None]  # the fraction done, and what is being done


def stage(progress: Progress, index: int, stages: int, prefix: str = "") -> Progress:
    """Report the progress of one of several equal stages as that of the whole."""
    return lambda done, step: progress((index + done) / stages, prefix + step)


class DivergedError(ArithmeticError):
    """A solve or a training run left the finite numbers. The message names the cause."""


class EncoderUnavailableError(InputError):
    """A pretrained encoder could not be downloaded or read. The message names the cause."""


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    labels: np.ndarray  # [n], from 0 to the number of classes − 1
    patients: np.ndarray | None = None  # [n], where a patient may have several notes
    groups: Any = None  # [n], where some rows belong together, as copies do

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, **{k: v[rows] for k, v in vars(self).items() if v is not None})


@dataclass(frozen=True)
class Shape:
    """The sizes of a model's input and output, which suffice to build it untrained."""

    inputs: tuple[int, ...]  # (words,), (height, width) or (dimensions,)
    classes: int

    @property
    def width(self) -> int:
        return int(np.prod(self.inputs))


@dataclass(frozen=True)
class Problem:
    """The rows that a method trains and validates on, already turned into a matrix."""

    train: Examples
    validation: Examples
    shape: Shape
    seed: int
    device: Device
    progress: Progress
    # [width], from features whose logistic regression is to use `NaiveBayesWeights`
    column_scale: np.ndarray | None = None


class Predictor(Protocol):
    def probability(self, x: Matrix) -> np.ndarray:
        """Predict each class's probability: [n, width] → [n, classes]."""

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the weights, as the method's `restore` takes them."""


@dataclass(frozen=True)
class Trained:
    predictor: Predictor
    curves: dict[str, list[float]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class GridPoint:
    """The outcome of training at one point of the tuning grid."""

    params: dict[str, Any]
    score: float  # on validation data, higher is better; NaN after a failure
    curves: dict[str, list[float]]
    seconds: float  # of CPU time
    facts: dict[str, Any]
    failure: str | None = None


@dataclass(frozen=True)
class Fitted:
    model: Model
    grid_points: tuple[GridPoint, ...]
    best: int  # the grid point that `model` came from
