"""Our training against the paper's setting, and our ODE solve beside torchode's.

The notes are generated, with Zipf's word frequencies, so that no data set is needed.
"""

import copy
import time
from collections.abc import Callable

import numpy as np
import torch
import torchdiffeq
import torchode
from torch import Tensor, nn

from contime.node.contract import Examples
from contime.node.methods.neural_ode import ReluField
from contime.node.model import Model
from contime.node.networks.batches import to_batch
from contime.node.ode.solver import Solver, solve
from contime.node.training.loop import optimiser_for, step
from contime.node.training.tuning import fit

WORDS, BATCHES, BATCH, ROWS = 1000, 20, 64, 10_000
CPU = torch.device("cpu")


def notes(rows: int, seed: int) -> Examples:
    weights = np.random.default_rng(0).normal(0, 0.5, WORDS)
    random, frequency = np.random.default_rng(seed), 1 / np.arange(10, WORDS + 10)
    drawn = random.choice(WORDS, (rows, 25), p=frequency / frequency.sum())
    labels = weights[drawn].sum(1) + random.logistic(size=rows) > 0
    return Examples([" ".join(f"w{word}" for word in note) for note in drawn], labels.astype(int))


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time of several runs."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def paper_steps(model: Model, batches: list[Examples]) -> float:
    """The paper's listing: dense rows, `odeint` at its defaults and plain Adam."""
    field, head = copy.deepcopy(model.network.field), copy.deepcopy(model.network.head)
    optimiser = torch.optim.Adam([*field.parameters(), *head.parameters()], lr=1e-4)

    def work() -> None:
        for batch in batches:
            x, times = torch.tensor(batch.inputs.toarray()), torch.tensor([0.0, 1.0])
            logits = head(torchdiffeq.odeint(field, x, times, method="dopri5")[1])
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits, torch.tensor(batch.labels)).backward()
            optimiser.step()

    return seconds(work)


def our_steps(model: Model, batches: list[Examples], bfloat16: bool = True) -> float:
    """With the solver that was verified on the trained model, the costliest of its run."""
    network = copy.deepcopy(model.network).train()
    network.mixed = bfloat16
    optimiser = optimiser_for(network, model.settings)

    def work() -> None:
        for batch in batches:
            step(network, optimiser, to_batch(batch.inputs, CPU), torch.tensor(batch.labels))

    return seconds(work, 3)


def training() -> list[tuple[str, float, float]]:
    """Both sides go on from trained weights, on the same 20 batches of 1,000 words."""
    train, validation = notes(ROWS, 1), notes(1000, 2)
    options = {"n_classes": 2, "grid": {}, "device": "cpu"}
    settings = {"words": WORDS, "ngrams": 1, "epochs": 3}
    paper = fit("neural-ode", train, validation, settings=settings, **options).model
    started = time.process_time()
    latent = fit("latent-ode", train, validation, settings=settings, **options).model
    whole_fit = time.process_time() - started
    x = paper.features.transform(train.inputs[: BATCHES * BATCH])
    cuts = [slice(i * BATCH, (i + 1) * BATCH) for i in range(BATCHES)]
    batches = [Examples(x[cut], train.labels[cut]) for cut in cuts]
    baseline = paper_steps(paper, batches)
    return [
        ("neural-ode", baseline, our_steps(paper, batches)),
        ("neural-ode-float32", baseline, our_steps(paper, batches, bfloat16=False)),
        ("latent-ode", baseline, our_steps(latent, batches)),
        # Ours counts TF-IDF, the linear start and all checks; the baseline is scaled to 3 epochs.
        ("latent-ode-fit-vs-extrapolated", baseline * 3 * ROWS / x.shape[0], whole_fit),
    ]


@torch.no_grad()
def solving(rows: int, dimensions: int, repeats: int) -> tuple[str, float, float]:
    """dopri5 on both sides, each row held to the same tolerance. torchode is not compiled."""
    torch.manual_seed(0)
    field, x0 = ReluField(dimensions), torch.randn(rows, dimensions)
    term = torchode.ODETerm(field)
    controller = torchode.IntegralController(atol=1e-6, rtol=1e-5, term=term)
    peer = torchode.AutoDiffAdjoint(torchode.Dopri5(term=term), controller)
    problem = torchode.InitialValueProblem(x0, t_start=torch.zeros(rows), t_end=torch.ones(rows))

    def theirs() -> Tensor:
        return peer.solve(problem).ys[:, -1]

    def ours() -> Tensor:
        return solve(field, x0, Solver(rtol=1e-5, atol=1e-6, per_row=True))[-1]

    torch.testing.assert_close(ours(), theirs(), atol=1e-2, rtol=0)
    work = f"ode-solve-{rows}x{dimensions}-vs-torchode"
    return work, seconds(theirs, repeats), seconds(ours, repeats)


def measure() -> list[tuple[str, float, float]]:
    return [*training(), solving(32, 16, repeats=10), solving(256, 1000, repeats=2)]
