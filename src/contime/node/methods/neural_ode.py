"""The paper's neural ODE: the input is the state, dx/dt = ReLU(W x + b), and a linear head."""

from dataclasses import dataclass

from torch import Tensor, nn

from contime.node.contract import Problem, Shape, Trained
from contime.node.networks.network import mixed_precision
from contime.node.ode.flow import FlowNetwork, FlowSettings, train_flow
from contime.node.ode.solver import FIXED

LARGE = 256  # a smaller state gains nothing from bfloat16
INPUTS = {"notes", "images", "points"}
GRID = {"lr": [0.03, 0.1]}
GRIDS = {"images": {"lr": [3e-3, 1e-2]}}
DEFAULTS = {"notes": {"field_rate": 2.0}, "images": {"lr": 3e-3, "field_rate": 100.0}}


@dataclass(frozen=True)
class Settings(FlowSettings):
    words: int = 1000  # W grows with the square of this
    ngrams: int = 1
    lr: float = 0.03
    max_epochs: int = 50
    field_rate: float = 10.0  # the field learns at lr · field_rate / the state's size, at most lr
    bfloat16: bool = True  # for the field's products in training, where the processor has it


class ReluField(nn.Module):
    """The paper's field: dx/dt = ReLU(W x + b)."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.linear = nn.Linear(dimensions, dimensions)

    def forward(self, t: Tensor, x: Tensor) -> Tensor:
        return self.linear(x).relu_()


class PaperNetwork(FlowNetwork):
    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__(shape, settings)
        self.field, self.head = ReluField(shape.width), nn.Linear(shape.width, shape.classes)
        self.mixed = settings.bfloat16 and shape.width >= LARGE

    def flow(self, state: Tensor) -> Tensor:
        """Solve the ODE, in bfloat16 if training with fixed steps.

        An adaptive solver would take the rounding for an error to step around.
        """
        coarse = self.training and self.solver.method in FIXED and not self.solver.adjoint
        with mixed_precision(self.device, self.mixed and coarse):
            return super().flow(state)

    def rate_of(self, parameter: str) -> float:
        """Slow the field's learning in proportion to the state's size.

        Adam moves every entry of W alike, so at one rate ‖W‖ would grow with the state.
        """
        slowed = min(1.0, self.settings.field_rate / self.shape.width)
        return slowed if parameter.startswith("field.") else 1.0


def train(problem: Problem, settings: Settings) -> Trained:
    return train_flow(PaperNetwork(problem.shape, settings), problem, settings)


restore = PaperNetwork.restore
