"""Judge the paper's claims on gradients, convergence and cost: N12, N13, N14, N17 and N19."""

import math

import numpy as np
import pandas as pd

from contime.study.analysis.claims import Claim, Finding, Part
from contime.study.analysis.results import Key, NotRun, Results
from contime.study.analysis.tables import where
from contime.study.analysis.verdicts import FAILS, HOLDS, POSITIVE, Bounded, Criterion, within
from contime.study.names import counted, method_name
from contime.study.papers.neural_ode.claims.models import finding, over_seeds, roles, trained
from contime.study.papers.neural_ode.published import FIRST_UPDATES, GROWTH, ODE
from contime.study.papers.neural_ode.tables import dynamics, training

SETTLED, SLOPE = 0.01, 0.25
BELOW = Criterion(most=1 - 1e-6)  # of a ratio
STATES = (256, 4096)
SIZES = {"rows": "rows", "steps": "solver steps", "state": "state size"}


def stable_gradients(results: Results) -> Finding:
    """N12: in no run does the field's gradient grow far beyond its size in the first updates."""
    key = Key(roles(results).notes, ODE)
    if (norms := training.gradient_norms(results)).empty:
        raise results.absent(f"{method_name(ODE)} ({key.variant})", key.dataset)
    growth = norms.groupby("run")["growth"].max()
    # The claim is about every run that was made, so there is nothing to estimate. A run whose
    # first norms are 0 has infinite growth.
    worst = growth.max()
    measure = "largest gradient norm, as a multiple of the first updates'"
    shown, verdict = worst if worst < math.inf else math.nan, HOLDS if worst <= GROWTH else FAILS
    part = Part(measure, Bounded(shown), Criterion(most=GROWTH), verdict)
    text = (
        f"The norm is taken, unclipped, at each of {len(norms):,} updates in "
        f"{counted(len(growth), 'training run')}, of which {np.isinf(growth).sum()} diverged or "
        "began with no gradient."
    )
    return Finding([part], text, [key.dataset])


def late_change(loss: pd.Series) -> float:
    """The range of a curve over its last quarter, as a share of its first value."""
    last = loss.iloc[-math.ceil(len(loss) / 4) - 1 :]
    return (last.max() - last.min()) / loss.iloc[0]


def converges(results: Results) -> Finding:
    key, measure = Key(roles(results).notes, ODE, "convergence"), "late change in loss over first"
    row, criterion = trained(results, key), Criterion(most=SETTLED)
    if row.failures:
        text = f"{row.failures} of {row.splits} seeds failed: {row.failure}"
        if training.too_few_rows(row):
            raise NotRun(text)
        return finding(results, key, [Part(measure, Bounded(math.nan), criterion, FAILS)], text)
    curves = where(training.curves(results), dataset=key.dataset).groupby("split")
    loss = curves["train_loss"]
    changes, falls = loss.apply(late_change), loss.last() < loss.first()
    text = (
        f"Over {row.epochs:.0f} epochs the training loss falls on {falls.sum()} of {len(falls)} "
        f"seeds, from {loss.first().mean():.3f} to {loss.last().mean():.3f}, and its change over "
        f"the last quarter is at most {changes.max():.2%} of its first value. The learning rate "
        "decays to zero, which favours the claim, and a shorter run may fail the test."
    )
    on_every_seed = HOLDS if falls.all() and changes.max() < SETTLED else FAILS
    part = Part(measure, over_seeds(changes), criterion, on_every_seed)
    return finding(results, key, [part], text)


def _slope(measure: str, points: pd.DataFrame, criterion: Criterion) -> Part:
    return Part(measure, Bounded(*dynamics.slope(points)), criterion)


def linear_time(results: Results) -> Finding:
    table = dynamics.scaling(results.probe("scaling"))
    parts = [
        _slope(f"log–log slope of time in {words}", where(table, series=name), within(SLOPE, of=1))
        for name, words in SIZES.items()
    ]
    text = (
        "W has a weight for each pair of coordinates, so its work is quadratic in the state's size "
        "in any implementation."
    )
    sizes = where(table, series="state")["size"]
    data = f"Random states of size {sizes.min():,} to {sizes.max():,}"
    if sizes.min() > STATES[0] or sizes.max() < STATES[1]:
        data += " (reduced)"
    return Finding(parts, text, data=data)


def adjoint_memory(results: Results) -> Finding:
    table = dynamics.scaling(results.probe("scaling"))
    adjoint, direct = (where(table, series=name) for name in ("adjoint", "direct"))
    # The slope of a ratio is the difference of the slopes.
    ratio = direct.assign(value=direct["value"].to_numpy() / adjoint["value"].to_numpy())
    parts = [
        _slope("log–log slope of the adjoint's memory in steps", adjoint, within(SLOPE)),
        _slope("backpropagation's slope less the adjoint's", ratio, POSITIVE),
    ]
    text = (
        f"At {adjoint['size'].iloc[-1]} steps, one gradient peaks at "
        f"{adjoint['value'].iloc[-1]:.1f} MB with the adjoint and {direct['value'].iloc[-1]:.1f} "
        "MB with backpropagation."
    )
    return Finding(parts, text, data="Random states")


def cheaper_than_attention(results: Results) -> Finding:
    if "bert" in results.missing and "attention" not in results.probes:
        raise NotRun(results.missing["bert"])
    dataset, parts = roles(results).notes, []
    table = dynamics.attention(results.probe("attention", dataset=dataset))
    for (task, tokens), pair in table.groupby(["task", "tokens"]):
        ode, bert = (pair.set_index("method").loc[method] for method in (ODE, "bert"))
        time = Bounded(
            ode.seconds / bert.seconds, ode.fastest / bert.slowest, ode.slowest / bert.fastest
        )
        memory = ode.megabytes / bert.megabytes
        parts += [
            Part(f"{cost} to {task} at {tokens} tokens, as a share of BERT's", ratio, BELOW)
            for cost, ratio in (("time", time), ("memory", Bounded(memory, memory, memory)))
        ]
    text = (
        "The ODE is solved with dopri5, as published, and an interval is the range over repeats. "
        "It sees a bag of words, so its cost does not depend on the text's length."
    )
    return Finding(parts, text, [dataset])


CLAIMS = [
    Claim(
        "N12",
        "Gradients do not explode in training (A.3)",
        stable_gradients,
        paper="argued, not measured",
        test="In N1's training runs, the unclipped norm of the loss's gradient with respect to the "
        f"field's parameters never exceeds {GROWTH} times its median over the first "
        f"{FIRST_UPDATES} updates, and that median is above 0.",
        figure="node-gradient-norms",
    ),
    Claim(
        "N13",
        "Training converges (A.4)",
        converges,
        paper="argued, not measured",
        test=f"On every seed the loss falls, and changes by under {SETTLED:.0%} of its first "
        "value over the last quarter.",
        figure="node-convergence",
    ),
    Claim(
        "N14",
        "Time is linear in rows, solver steps and state size (5.3, A.5)",
        linear_time,
        paper="slope 1, not measured",
        test=f"Log–log slopes of time are within {SLOPE} of 1.",
        figure="node-scaling",
    ),
    Claim(
        "N19",
        "The adjoint saves memory (3.1, 5.3)",
        adjoint_memory,
        paper="argued, not measured",
        test=f"The log–log slope of its peak memory in solver steps is within {SLOPE} of 0, and "
        "below backpropagation's.",
        figure="node-scaling",
    ),
    Claim(
        "N17",
        "It costs less than attention on long texts (5.3)",
        cheaper_than_attention,
        paper="argued, not measured",
        test="Time and peak memory are below BERT's at 128 and 512 tokens.",
        figure="node-attention",
    ),
]
