"""Classifiers that let a state flow from t = 0 to 1, and the choice of their solver."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from itertools import dropwhile
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn

from contime.node.contract import DivergedError, Matrix, Problem, Shape, Trained
from contime.node.networks.batches import Batch, dense, to_batch
from contime.node.networks.network import Network
from contime.node.ode.solver import FIXED, Adaptive, FixedStep, Solver, named_divergence, solve
from contime.node.settings import NetworkSettings
from contime.node.training.loop import train_network

# By rising cost: 1, 2, 3, 4, 6, 8, … evaluations of the field.
SOLVERS_BY_COST = (
    Solver("euler", 1),
    Solver("midpoint", 1),
    Solver("heun3", 1),
    Solver("rk4", 1),
    Solver("heun3", 2),
    *(Solver("rk4", steps) for steps in (2, 3, 4, 8, 16, 32)),
)
# Its probabilities are far closer to default dopri5's than any `agreement`, at a tenth of the cost.
REFERENCE = Solver("dopri5", rtol=1e-4, atol=1e-5, per_row=True)
CHECK_AT = (0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8)  # fractions of the training run
CHECK_ROWS, VERIFY_ROWS = 64, 1024


@dataclass(frozen=True)
class FlowSettings(NetworkSettings):
    solver: Literal["auto", FixedStep, Adaptive] = "auto"  # the cheapest that agrees with dopri5
    agreement: float = 0.01  # the largest gap in probability that `auto` allows
    steps: int = 1  # of a fixed-step method
    rtol: float = 1e-7  # of an adaptive method
    atol: float = 1e-9
    adjoint: bool = False


class FlowNetwork(Network):
    """A classifier whose logits are head(x(1)), where x(0) = start(input) and dx/dt = field(x)."""

    field: nn.Module
    head: nn.Linear

    def __init__(self, shape: Shape, settings: FlowSettings) -> None:
        super().__init__(shape, settings)
        if settings.solver == "auto":
            self.solver = replace(SOLVERS_BY_COST[0], adjoint=settings.adjoint)
        else:
            tolerances = settings.rtol, settings.atol
            self.solver = Solver(settings.solver, settings.steps, *tolerances, settings.adjoint)

    def start(self, x: Batch) -> Tensor:
        return dense(x)

    def flow(self, state: Tensor) -> Tensor:
        return solve(self.field, state, self.solver)[-1]

    def forward(self, x: Batch) -> Tensor:
        return self.head(self.flow(self.start(x)))

    @torch.no_grad()
    def paths(self, x: Matrix, times: np.ndarray, solver: Solver) -> tuple[np.ndarray, np.ndarray]:
        """Trace the states [times, n, d], and their class probabilities [times, n, classes]."""
        states = solve(self.field, self.eval().start(to_batch(x, self.device)), solver, times)
        return states.cpu().numpy(), self.head(states).double().softmax(-1).cpu().numpy()

    def arrays(self) -> dict[str, np.ndarray]:
        solver = np.frombuffer(json.dumps(asdict(self.solver)).encode(), dtype=np.uint8)
        return super().arrays() | {"solver": solver}

    def restored(self, arrays: dict[str, np.ndarray], device: torch.device) -> Self:
        self.solver = Solver(**json.loads(arrays["solver"].tobytes()))
        return super().restored({k: v for k, v in arrays.items() if k != "solver"}, device)


def refine(network: FlowNetwork, x: Matrix, agreement: float) -> float:
    """Switch to ever costlier solvers until one agrees with dopri5 on `x`. Returns their gap."""
    current = replace(network.solver, adjoint=False)
    network.solver = REFERENCE
    wanted, gap = network.probability(x), 0.0
    # Once even the costliest has failed, the reference itself stays in use.
    for network.solver in dropwhile(lambda solver: solver != current, SOLVERS_BY_COST):
        try:
            gap = float(np.abs(network.probability(x) - wanted).max())
        except DivergedError:
            continue  # too coarse a step can blow up where dopri5 does not
        if gap <= agreement:
            break
    else:
        network.solver, gap = REFERENCE, 0.0
    network.solver = replace(network.solver, adjoint=network.settings.adjoint)
    return gap


def for_prediction(solver: Solver) -> Solver:
    """Make a solver fit to predict with, so that no row's result depends on its batch.

    A batch shares its adaptive steps, so only a tight tolerance keeps its rows independent.
    """
    if solver.method in FIXED:
        return replace(solver, adjoint=False)
    rtol, atol = min(solver.rtol, 1e-7), min(solver.atol, 1e-8)
    return replace(solver, rtol=rtol, atol=atol, adjoint=False, per_row=True)


def train_flow(
    network: FlowNetwork,
    problem: Problem,
    settings: FlowSettings,
    finish: Callable[[], dict[str, Any]] | None = None,
) -> Trained:
    """Train, refining an `auto` solver as the field grows and verifying it at the end.

    `finish` settles the final weights, in place of keeping the best check's, and returns facts.
    """
    auto = settings.solver == "auto"
    generator = np.random.default_rng(problem.seed)
    pending, gradient_norms = list(CHECK_AT) if auto else [], []

    def sample(rows: int) -> Matrix:
        held_out = problem.validation.inputs
        return held_out[generator.permutation(held_out.shape[0])[:rows]]

    def after_step(done: float) -> None:
        gradients: Any = [weight.grad for weight in network.field.parameters()]
        gradient_norms.append(nn.utils.parameters_to_vector(gradients).norm())
        if pending and done >= pending[0]:
            pending[:] = [at for at in pending if at > done]
            refine(network, sample(CHECK_ROWS), settings.agreement)

    with named_divergence(network.field):  # the adjoint is a solve of its own
        curves = train_network(network, problem, settings, after_step, keep_best=not finish)
    facts: dict[str, Any] = {"gradient_norms": torch.stack(gradient_norms).tolist()}
    facts |= finish() if finish else {}
    if auto:
        # A quarter of the allowance, since unseen rows outnumber these and have a worse worst case.
        facts["dopri5_gap"] = refine(network, sample(VERIFY_ROWS), settings.agreement / 4)
    network.solver = for_prediction(network.solver)
    return Trained(network.eval(), curves, facts)
