"""Time an epoch of `ode-rnn` against its authors' code, on the hourly bins of PhysioNet's set A.

Clone github.com/YuliaRubanova/latent_ode and name the folder in CONTIME_LATENT_ODE; without it
nothing is measured. `python -m contime.data prepare physionet` provides the data.
"""

import importlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from contime.data.store import load
from contime.early.contract import Task
from contime.early.policy import embedding
from contime.early.policy.compiled.rows import Binned
from contime.early.policy.fitting import ENCODER_BATCH
from contime.early.policy.population import GriddedTask, Training, train
from contime.early.policy.rules import Member, Rule
from contime.evaluation.scores import auroc

FOLDER = os.environ.get("CONTIME_LATENT_ODE")
STEPS, HIDDEN, EPOCHS, LEARNING_RATE = 48, 20, 8, 1e-2
THEIR_BATCH, THEIR_UNITS = 50, 50  # as in their README's command for PhysioNet


def their_model(variables: int) -> Any:
    """Build their ODE-RNN classifier as their `run_models.py` does."""
    if FOLDER and FOLDER not in sys.path:
        sys.path.insert(0, FOLDER)
    names = "utils", "ode_func", "diffeq_solver", "ode_rnn"
    utils, fields, solvers, models = (importlib.import_module(f"lib.{name}") for name in names)
    torch.manual_seed(0)
    field = fields.ODEFunc(variables, HIDDEN, utils.create_net(HIDDEN, HIDDEN, 1, THEIR_UNITS))
    return models.ODE_RNN(
        variables,
        HIDDEN,
        z0_diffeq_solver=solvers.DiffeqSolver(variables, field, "euler", HIDDEN),
        n_gru_units=THEIR_UNITS,
        obsrv_std=0.01,
        use_binary_classif=True,
    )


def theirs(problem: GriddedTask, test: Binned) -> tuple[float, np.ndarray]:
    """Give the seconds of an epoch, and the test probabilities of the best epoch by validation.

    Their loss for PhysioNet also reconstructs the series, which ours does not. That part is left
    out here, so that both sides only classify.
    """
    variables = problem.shape.variables
    model, seconds, found = their_model(variables), 0.0, {}
    optimiser = torch.optim.Adamax(model.parameters(), LEARNING_RATE)

    def inputs(rows: Binned) -> torch.Tensor:
        values = embedding.dense(rows, variables, np.arange(len(rows.end)))
        return torch.cat(embedding.inputs(values, STEPS)[:2], -1)

    def logits(x: torch.Tensor) -> torch.Tensor:
        states = model.ode_gru.run_odernn(x, torch.arange(1, STEPS + 1) / STEPS, False)[0]
        return model.classifier(states).flatten()

    x, y = inputs(problem.train), torch.tensor(problem.train_labels).float()
    held_out, held_out_y = inputs(problem.validation), torch.tensor(problem.validation_labels)
    for _ in range(EPOCHS):
        start = time.process_time()
        for index in torch.randperm(len(y)).split(THEIR_BATCH):
            optimiser.zero_grad()
            cross_entropy(logits(x[index]), y[index]).backward()
            optimiser.step()
        with torch.no_grad():
            loss = cross_entropy(logits(held_out), held_out_y.float()).item()
            seconds += time.process_time() - start
            found[loss] = logits(inputs(test)).sigmoid().numpy()
    risk = found[min(found)]
    return seconds / EPOCHS, np.column_stack([1 - risk, risk])


def ours(problem: GriddedTask, test: Binned, batch_size: int) -> tuple[float, np.ndarray]:
    """Give the same for `ode-rnn`, which learns to classify every prefix."""
    member, start = Member(Rule.PREFIXES, 0.0, LEARNING_RATE, 1e-3), time.process_time()
    (trained,) = train(problem, [member], Training(STEPS, HIDDEN, EPOCHS, batch_size, EPOCHS))
    return (time.process_time() - start) / EPOCHS, trained.model.final_probability(test)


def measure(root: Path = Path("data")) -> Iterator[tuple[str, float, float]]:
    if not FOLDER:
        return
    data = load("physionet", root)
    parts = np.split(np.random.default_rng(0).permutation(len(data.labels)), [2400, 2800])
    first, second, (series, labels) = ((data.series.take(i), data.labels[i]) for i in parts)
    task = Task(*first, *second, 2, data.horizon, encoder="ode-rnn")
    problem = GriddedTask.of(task, Training(STEPS, HIDDEN, 1))
    test = problem.grid.rows(series)
    train(problem, [Member(Rule.PREFIXES)], Training(STEPS, HIDDEN, 1, 4096))  # loads the kernels
    baseline, found = theirs(problem, test)
    print(f"  theirs: AUROC {auroc(labels, found):.3f} on {len(labels)} held-out stays")
    for name, size in ("ode-rnn-epoch", ENCODER_BATCH), ("ode-rnn-epoch-same-batch", THEIR_BATCH):
        seconds, found = ours(problem, test, size)
        print(f"  ours, in batches of {size}: AUROC {auroc(labels, found):.3f}")
        yield name, baseline, seconds
