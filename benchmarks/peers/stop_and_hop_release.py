"""The authors' release of Stop&Hop, run on our series. It has no licence, so none of it is here.

Clone github.com/Thartvigsen/StopAndHop and name the folder in CONTIME_STOP_AND_HOP. As a script,
this trains the release and our `released` variant on BiModal, side by side.
"""

import importlib
import os
import sys
from typing import Any

import numpy as np
import torch

from contime.data.sources.synthetic import generate
from contime.early.contract import Task
from contime.early.encoders.gru_d import history
from contime.early.policy import embedding
from contime.early.policy.compiled.rows import Binned
from contime.early.policy.population import GriddedTask, Training, train
from contime.early.policy.rules import Member, Rule

FOLDER = os.environ.get("CONTIME_STOP_AND_HOP")
LEARNING_RATE = 1e-2  # that of their example
LAMBDAS = (3e-6, 0.1, 3.0)


def _tensors(rows: Binned, variables: int) -> list[torch.Tensor]:
    """Values, masks and times since the last observation, each [series, steps, variables]."""
    dense = embedding.dense(rows, variables, np.arange(len(rows.end)))
    values, mask, time = embedding.inputs(dense, rows.steps)
    return [values, mask, history(values, mask, time)[2] * (1 - mask)]


class Release:
    """Their jointly trained model. It takes whole batches only."""

    def __init__(
        self, problem: GriddedTask, training: Training, knob: float, seed: int = 0
    ) -> None:
        if FOLDER and FOLDER not in sys.path:
            sys.path.insert(0, FOLDER)
        variables, hidden, classes = problem.shape
        self.problem, self.size = problem, training.batch_size
        config = dict(n_layers=1, batch_size=self.size, n_epochs=training.epochs, nhid=hidden)
        sizes = {"N_FEATURES": variables, "N_CLASSES": classes, "nsteps": training.steps}
        torch.manual_seed(seed)
        self.model: Any = importlib.import_module("src.model").StopAndHop(config, sizes, lam=knob)
        self.optimiser = torch.optim.Adam(self.model.parameters(), LEARNING_RATE)
        self.inputs = _tensors(problem.train, variables)
        self.labels = torch.from_numpy(problem.train_labels)

    def train(self, epoch: int, batches: int | None = None) -> int:
        """One epoch, or its first `batches`; gives the time steps that their loop ran."""
        steps = 0
        for index in self._batches(torch.randperm(len(self.labels)))[:batches]:
            logits, _, _ = self.model([each[index] for each in self.inputs], epoch=epoch)
            self.optimiser.zero_grad()
            self.model.computeLoss(logits, self.labels[index]).backward()
            self.optimiser.step()
            steps += int(self.model.halt_points.max())
        return steps

    def validate(self) -> tuple[float, float]:
        """Accuracy, and the mean halt as a fraction of the timeline."""
        rows, labels = self.problem.validation, self.problem.validation_labels
        inputs, right, halts = _tensors(rows, self.problem.shape.variables), [], []
        with torch.no_grad():
            for index in self._batches(torch.arange(len(labels))):
                logits, _, _ = self.model([each[index] for each in inputs], test=True)
                right.append(logits.argmax(1).numpy() == labels[index])
                halts.append(self.model.halt_points.numpy() / rows.steps)
        return float(np.mean(right)), float(np.mean(halts))

    def _batches(self, order: torch.Tensor) -> list[torch.Tensor]:
        return [index for index in order.split(self.size) if len(index) == self.size]


def compare() -> None:
    """Both train for the 20 epochs of their example, and are scored on 480 other series."""
    data, training = generate("bimodal", np.random.default_rng(3)), Training(10, 10, epochs=20)
    first, rest = np.split(np.arange(4530), [4050])
    parts = data.series.take(first), data.labels[first], data.series.take(rest), data.labels[rest]
    problem = GriddedTask.of(Task(*parts, classes=2, horizon=1.0), training)
    for knob in LAMBDAS:
        theirs = Release(problem, training, knob)
        for epoch in range(training.epochs):
            theirs.train(epoch)
        member = Member(
            Rule.HOPS, knob, LEARNING_RATE, first_hop=1, mean_penalty=True, detached=True
        )
        (ours,) = train(problem, [member], training)
        found = ours.model.sample(problem.validation).probability.argmax(1)
        print(
            "λ = {:g}: the release has accuracy {:.3f} at halt {:.2f};".format(
                knob, *theirs.validate()
            ),
            f"ours {np.mean(found == problem.validation_labels):.3f} at {ours.halt_time:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    if not FOLDER:
        sys.exit("set CONTIME_STOP_AND_HOP to a clone of github.com/Thartvigsen/StopAndHop")
    compare()
