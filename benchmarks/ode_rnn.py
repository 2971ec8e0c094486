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

from contime.data.store import load
from contime.early.contract import Task
from contime.early.policy import embedding
from contime.early.policy.fitting import ENCODER_BATCH
from contime.early.policy.population import GriddedTask, Training, train
from contime.early.policy.rules import Member, Rule
from contime.evaluation.scores import auroc
from contime.study.splits import split

FOLDER = os.environ.get("CONTIME_LATENT_ODE")
STEPS, HIDDEN, EPOCHS, LEARNING_RATE = 48, 20, 8, 1e-2
THEIR_BATCH, THEIR_UNITS = 50, 50  # as in their README's command for PhysioNet


def their_model(variables: int, reconstructs: bool) -> Any:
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
        train_classif_w_reconstr=reconstructs,
    )


def theirs(problem: GriddedTask) -> tuple[float, float]:
    """Give the seconds of an epoch, and the best validation AUROC.

    Their loss for PhysioNet also reconstructs the series, which ours does not. That part is left
    out here, so that both sides only classify.
    """
    variables, labels = problem.shape.variables, torch.tensor(problem.train_labels).float()
    model, seconds, scores = their_model(variables, False), 0.0, []
    optimiser = torch.optim.Adamax(model.parameters(), LEARNING_RATE)
    (x, mask, times), (held_out, held_out_mask, _) = (
        embedding.inputs(embedding.dense(rows, variables, np.arange(len(rows.end))), STEPS)
        for rows in (problem.train, problem.validation)
    )

    def logits(values: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = model.ode_gru.run_odernn(torch.cat([values, mask], -1), times, False)[0]
        return model.classifier(states).flatten()

    for _ in range(EPOCHS):
        start = time.process_time()
        for index in torch.randperm(len(labels)).split(THEIR_BATCH):
            optimiser.zero_grad()
            found = logits(x[index], mask[index])
            torch.nn.functional.binary_cross_entropy_with_logits(found, labels[index]).backward()
            optimiser.step()
        with torch.no_grad():
            risk = logits(held_out, held_out_mask).sigmoid().numpy()
        seconds += time.process_time() - start
        scores.append(auroc(problem.validation_labels, np.column_stack([1 - risk, risk])))
    return seconds / EPOCHS, max(scores)


def ours(problem: GriddedTask, batch_size: int) -> tuple[float, float]:
    """Give the seconds of an epoch, and the validation AUROC of the epoch that is kept."""
    member, start = Member(Rule.PREFIXES, 0.0, LEARNING_RATE, 1e-3), time.process_time()
    (trained,) = train(problem, [member], Training(STEPS, HIDDEN, EPOCHS, batch_size, EPOCHS))
    seconds, found = time.process_time() - start, trained.model.final_probability(problem.validation)
    return seconds / EPOCHS, auroc(problem.validation_labels, found)


def measure(root: Path = Path("data")) -> Iterator[tuple[str, float, float]]:
    if not FOLDER:
        return
    data = load("physionet", root)
    parts = split(data, 0, 0)
    sets = [(data.series.take(rows), data.labels[rows]) for rows in (parts.train, parts.validation)]
    task = Task(*sets[0], *sets[1], 2, data.horizon, encoder="ode-rnn")
    problem = GriddedTask.of(task, Training(STEPS, HIDDEN, 1))
    train(problem, [Member(Rule.PREFIXES)], Training(STEPS, HIDDEN, 1, 4096))  # loads the kernels
    baseline, score = theirs(problem)
    print(f"  theirs reaches a validation AUROC of {score:.3f} in {EPOCHS} epochs")
    for name, size in ("ode-rnn-epoch", ENCODER_BATCH), ("ode-rnn-epoch-same-batch", THEIR_BATCH):
        seconds, score = ours(problem, size)
        print(f"  ours reaches {score:.3f} in batches of {size}")
        yield name, baseline, seconds
