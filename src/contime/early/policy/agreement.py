"""Check that the compiled engine computes what `equations.py` says.

GRU-D always trains in the compiled engine, so an edit to the equations alone would change nothing.
"""

from typing import Any

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Task
from contime.early.policy.autograd import AutogradLearner
from contime.early.policy.compiled.engine import CompiledLearner
from contime.early.policy.model import Network
from contime.early.policy.network import Weights, Widths
from contime.early.policy.population import GriddedTask, Training
from contime.early.policy.rules import Member, Rule

SERIES, EPSILON, SEED = 40, 0.3, 5
TOLERANCE = 2e-5  # float32 rounding, in sums taken in different orders


def random_task(
    variables: int = 3, hidden: int = 10, classes: int = 2, steps: int = 12
) -> GriddedTask:
    """Make irregular series with random labels. One is empty, and a third of them end early."""
    rng, size = np.random.default_rng(0), SERIES * 6 * variables
    owner = rng.integers(1, SERIES, size)
    end = np.where(np.arange(SERIES) % 3, 5.0, rng.uniform(0.1, 5, SERIES))
    observations = rng.uniform(0, end[owner]), rng.integers(variables, size=size)
    ids, names = np.arange(SERIES).astype(str), tuple(map(str, range(variables)))
    series = SeriesSet.build(ids, owner, *observations, rng.normal(3, 2, size), names, end)
    labels = rng.integers(classes, size=SERIES)
    task = Task(series, labels, series, labels, classes, horizon=5.0)
    return GriddedTask.of(task, Training(steps, hidden, epochs=1))


def random_weights(shape: Widths, seed: int = 1) -> Weights:
    """Draw weights of which none is zero, with a policy that takes several decisions."""
    rng = np.random.default_rng(seed)
    weights = {name: rng.normal(0, 0.25, size) for name, size in shape.sizes().items()}
    weights["policy.weight"] *= 0.3
    weights["policy.bias"][:2] = -2, 0.5
    return {name: value.astype(np.float32) for name, value in weights.items()}


def varied_members(rule: Rule) -> list[Member]:
    """List members that between them use every setting."""
    return [
        Member(rule, 0.01, 1e-2, 1e-3, time_price=25.0),
        Member(rule, 0.3, 1e-3, sigma=0.01, sees_time=False, mean_penalty=True, detached=True),
        Member(rule, 0.0, sees_prediction=False, explores=False),
        Member(rule, 0.1, frozen=rule.learns_policy),
    ]


def differences(problem: GriddedTask, member: Member, weights: Weights) -> list[str]:
    """Name what the engines disagree on over one batch: the objective, or any gradient."""
    data, order = (problem.train, problem.train_labels), np.arange(SERIES)
    compiled = CompiledLearner(member, weights, batch_size=0)
    total = compiled.epoch(*data, order, SEED, EPSILON)
    learner = AutogradLearner(Network(problem.grid, member, weights), SERIES)
    loss, objective = learner.losses(*data, order, SEED, EPSILON)
    loss.mean().backward()
    pairs: dict[str, tuple[Any, Any]] = {"the objective": (total, objective.mean().item())}
    for name, value in (dict(learner.encoder.named_parameters()) | learner.head).items():
        expected = 0.0 if value.grad is None else value.grad.numpy()
        pairs[f"the gradient of {name}"] = compiled.gradients()[name], expected
    return [
        name
        for name, (found, expected) in pairs.items()
        if not np.allclose(found / SERIES, expected, TOLERANCE, TOLERANCE)
    ]


def check_engines() -> None:
    """Raise `RuntimeError` if the engines disagree under any rule or setting."""
    problem = random_task()
    for rule in Rule:
        for seed, member in enumerate(varied_members(rule)):
            if found := differences(problem, member, random_weights(problem.shape, seed)):
                raise RuntimeError(
                    f"the compiled engine and the PyTorch equations disagree on {found[0]}, for "
                    f"the rule {rule.value!r}. GRU-D trains in the compiled engine alone, so make "
                    "the same change in early/policy/equations.py and early/policy/compiled/, or "
                    "add the changed encoder as a file in encoders/."
                )
