"""Our variant of the neural ODE: the input is projected to a small state, which flows.

Training starts from logistic regression, and keeps as much of the flow as validation supports.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from contime.node.contract import Matrix, Problem, Shape, Trained, stage
from contime.node.matrices import mean_norm
from contime.node.methods import logistic_regression
from contime.node.networks.batches import Batch, times, to_batch
from contime.node.ode.flow import FlowNetwork, FlowSettings, train_flow
from contime.node.settings import FloatOrZero
from contime.node.training.selection import log_loss

INPUTS = {"notes", "images", "points"}
GRID: dict[str, list[float]] = {}
DEFAULTS = {
    "notes": {"dimensions": 16},
    "images": {"c": 30.0, "iterations": 5, "hidden": 128, "dropout": 0.1, "updates": 1500},
    "points": {"lr": 0.03, "batch": 64},
}
SHARES = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)
SAMPLE = 4096  # rows from which the scales of the starting state are taken


@dataclass(frozen=True)
class Settings(FlowSettings, logistic_regression.Settings):
    dimensions: int = 64
    hidden: int = 64
    flow: bool = True  # False is the ablation: the linear start alone
    shrink: bool = True  # False keeps the best check's weights, even if the start was better
    kinetic: FloatOrZero = 1e-3  # the price of moving
    dropout: FloatOrZero = 0.0  # the share of inputs hidden in training
    batch: int = 256
    lr: float = 1e-2
    updates: int = 500


class TanhField(nn.Module):
    """Our field: dz/dt = V tanh(U z + a) + c. It starts at zero, so that nothing moves."""

    def __init__(self, dimensions: int, hidden: int) -> None:
        super().__init__()
        self.inner = nn.Linear(dimensions, hidden)
        self.outer = nn.Linear(hidden, dimensions)
        nn.init.uniform_(self.inner.bias, -1, 1)  # spreads the bends over the range of the state
        nn.init.zeros_(self.outer.weight)
        nn.init.zeros_(self.outer.bias)

    def forward(self, t: Tensor, z: Tensor) -> Tensor:
        return self.outer(self.inner(z).tanh())


class LatentNetwork(FlowNetwork):
    chunk = 4096
    linear: Tensor
    gain: Tensor

    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__(shape, settings)
        d = settings.dimensions
        self.field, self.head = TanhField(d, settings.hidden), nn.Linear(d, shape.classes)
        self.projection = nn.Parameter(torch.zeros(shape.width, d))
        self.offset = nn.Parameter(torch.zeros(d))
        self.register_buffer("linear", torch.zeros(shape.width, min(d, shape.classes - 1)))
        self.register_buffer("gain", torch.ones(()))
        self.dropout = nn.Dropout(settings.dropout)

    def start(self, x: Batch) -> Tensor:
        """Project the input to z(0) = x [L 0] + g x P + p: [n, width] → [n, dimensions]."""
        x = self.dropout(x) if isinstance(x, Tensor) else replace(x, values=self.dropout(x.values))
        logits = times(x, self.linear)
        learned = self.gain * times(x, self.projection) + self.offset
        return learned + nn.functional.pad(logits, (0, learned.shape[1] - logits.shape[1]))

    def penalised(self, x: Batch) -> tuple[Tensor, Tensor]:
        """The logits, and a penalty on ‖z(1) − z(0)‖², the kinetic energy of a straight path."""
        first = self.start(x)
        last = self.flow(first)
        return self.head(last), self.settings.kinetic * (last - first).square().sum(1).mean()

    @torch.no_grad()
    def start_from(self, regression: Any, sample: Matrix) -> None:
        """Make the network compute `regression`, or its best fit in too few dimensions.

        The first coordinates are the principal components of its logits, at unit variance. The
        others are random projections, uncorrelated with those and at unit variance too, which the
        head ignores until training finds a use for them.
        """
        x, rank = to_batch(sample, self.device), self.linear.shape[1]
        # Softmax is blind to what all classes share.
        weight = torch.tensor(regression.weight)
        weight -= weight.mean(1, keepdim=True)
        logits = times(x, weight)
        variances, axes = torch.linalg.eigh(logits.T.cov(correction=0))
        scales, axes = variances[-rank:].flip(0).clamp(min=1e-6).sqrt(), axes[:, -rank:].flip(1)
        axes = axes * (axes[-1] + 1e-9).sign()  # the last class lies to the right
        self.linear.copy_(weight @ axes / scales)
        self.gain.fill_(min(1.0, 5 / mean_norm(sample, 1)))  # one rate then suits words and pixels
        mixtures = torch.randn_like(self.projection[:, rank:])
        known, mixed = (z - z.mean(0) for z in (times(x, self.linear), times(x, mixtures)))
        overlap = known.T @ mixed / len(mixed)
        spread = (mixed - known @ overlap).square().mean(0).sqrt().clamp(min=1e-2)
        self.projection[:, rank:] = (mixtures - self.linear @ overlap) / spread / self.gain
        self.offset.copy_(-self.eval().start(x).mean(0))
        self.head.weight.zero_()[:, :rank] = axes * scales
        self.head.bias.copy_(torch.tensor(regression.bias) + logits.mean(0))


def train(problem: Problem, settings: Settings) -> Trained:
    first, rest = (replace(problem, progress=stage(problem.progress, i, 2)) for i in (0, 1))
    linear = logistic_regression.train(first, settings)
    rows = np.random.default_rng(problem.seed).permutation(len(problem.train.labels))[:SAMPLE]
    network = LatentNetwork(problem.shape, settings)
    # On the CPU, so that a seed gives the same start on every device.
    network.start_from(linear.predictor, problem.train.inputs[rows])
    if not settings.flow:
        return replace(linear, predictor=network.to(problem.device))
    finish = partial(shrink, network, network.arrays(), problem, settings)
    trained = train_flow(network, rest, settings, finish if settings.shrink else None)
    return replace(trained, facts=trained.facts | linear.facts)


def shrink(
    network: LatentNetwork, start: dict[str, np.ndarray], problem: Problem, settings: Settings
) -> dict[str, float]:
    """Keep the share of what training changed that has the lowest validation loss.

    Only the weights that reach the logits directly are pulled back, so the logits move nearly
    in a line from the linear model's, at share 0, to the trained one's. One smooth choice
    overfits a small validation set far less than the best of many epochs would.
    """
    end, rank, held_out = network.arrays(), network.linear.shape[1], problem.validation

    def loss_at(share: float) -> float:
        mixed = {name: array.copy() for name, array in end.items()}
        for name in "head.weight", "head.bias", "field.outer.weight", "field.outer.bias":
            mixed[name] = start[name] + share * (end[name] - start[name])
        for name in "projection", "offset":
            mixed[name][..., :rank] -= (1 - share) * (end[name] - start[name])[..., :rank]
        probability = network.restored(mixed, problem.device).probability(held_out.inputs)
        return log_loss(held_out.labels, probability, settings.balanced)

    share = min(SHARES, key=loss_at)
    loss_at(share)
    return {"share": share}


restore = LatentNetwork.restore
