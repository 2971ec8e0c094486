"""The training loop of every network: AdamW, with checks on validation data."""

import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from contime.node.contract import DivergedError, Problem, Trained
from contime.node.networks.batches import Batch, to_batch
from contime.node.networks.network import Network, full_precision
from contime.node.settings import NetworkSettings
from contime.node.training.selection import validation_scores

MIN_CHECKS = 6  # a run of few epochs is validated within them too
WARM_UP = 0.05


def optimiser_for(network: Network, settings: NetworkSettings) -> torch.optim.Optimizer:
    alike = defaultdict(list)
    for name, parameter in network.named_parameters():
        decay = settings.weight_decay if parameter.ndim > 1 else 0.0
        alike[settings.lr * network.rate_of(name), decay].append(parameter)
    groups = [{"params": p, "lr": lr, "weight_decay": decay} for (lr, decay), p in alike.items()]
    # Fused, a step on a million weights takes a tenth of the time.
    return torch.optim.AdamW(groups, fused=True)


def log_prior(labels: Tensor, classes: int) -> Tensor:
    """The log of each class's count, which is added to the logits to balance the classes.

    Row weights have the same optimum, but one rare row then swamps the gradient of its batch.
    """
    counts = labels.bincount(minlength=classes)
    return counts.where(counts > 0, counts.max()).log()  # an absent class must still be pushed down


def step(
    network: Network,
    optimiser: torch.optim.Optimizer,
    x: Batch,
    labels: Tensor,
    shift: Tensor | float = 0.0,
) -> float:
    """One update, with `shift` added to the logits. Returns the batch's cross entropy."""
    optimiser.zero_grad()
    logits, penalty = network.penalised(x)
    loss = torch.nn.functional.cross_entropy(logits + shift, labels)
    if not math.isfinite(value := loss.item()):
        raise DivergedError("the training loss is NaN or infinite; lower the learning rate")
    (loss + penalty).backward()
    optimiser.step()
    return value


def rate(done: float) -> float:
    """The share of the learning rate in use: a linear rise, then half a cosine."""
    return min(done / WARM_UP, 0.5 + 0.5 * math.cos(math.pi * done))


def train_network(
    network: Network,
    problem: Problem,
    settings: NetworkSettings,
    after_step: Callable[[float], None] | None = None,
    keep_best: bool = True,
) -> dict[str, list[float]]:
    """Train in place and return the learning curves.

    `after_step` is given the fraction done. Without `keep_best`, the last weights are kept.
    """
    train, device = problem.train, problem.device
    network.to(device)
    optimiser = optimiser_for(network, settings)
    labels = torch.tensor(train.labels, device=device).long()
    shift = log_prior(labels, problem.shape.classes) if settings.balanced else 0.0
    batches = math.ceil(len(labels) / settings.batch)
    epochs = settings.epochs or min(math.ceil(settings.updates / batches), settings.max_epochs)
    total, checks = epochs * batches, epochs * math.ceil(MIN_CHECKS / epochs)
    check_at = {math.ceil(total * (i + 1) / checks) for i in range(checks)}

    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda done: rate((done + 0.5) / total))
    curves: dict[str, list[float]] = defaultdict(list)
    best = (-math.inf, -math.inf)
    kept, kept_at, waited, losses = network.arrays(), 0, 0, []
    generator = np.random.default_rng(problem.seed)
    steps = (b for _ in range(epochs) for b in network.batches(train.inputs, batches, generator))
    with full_precision():
        for done, rows in enumerate(steps, 1):
            x = to_batch(train.inputs[rows], device)
            losses.append(step(network.train(), optimiser, x, labels[rows], shift))
            schedule.step()
            if after_step:
                after_step(done / total)
            if done not in check_at:
                continue
            probability = network.probability(problem.validation.inputs)
            now = validation_scores(problem.validation.labels, probability, settings)
            curves["epoch"].append(done / batches)
            curves["train_loss"].append(float(np.mean(losses)))
            curves["validation_loss"].append(-now[1])
            curves["validation_score"].append(now[0])
            problem.progress(done / total, f"epoch {math.ceil(done / batches)} of {epochs}")
            losses, waited = [], waited + 1
            if now > best:
                best, kept, kept_at, waited = now, network.arrays(), done, 0
            elif 0 < settings.patience <= waited and done - kept_at >= settings.patience_updates:
                break
    optimiser.zero_grad()
    if keep_best:
        network.restored(kept, device)
    return dict(curves)


def train_new(kind: type[Network], problem: Problem, settings: NetworkSettings) -> Trained:
    """Build a network of this kind and train it: the `train` of a method."""
    network = kind(problem.shape, settings)
    return Trained(network, train_network(network, problem, settings))
