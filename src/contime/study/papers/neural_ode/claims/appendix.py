"""The claims on gradients, convergence and cost: N12, N13, N14 and N17."""

import math

import pandas as pd

from contime.study.analysis.claims import Claim, Finding, Part
from contime.study.analysis.results import Key, NotRun, Results
from contime.study.analysis.tables import where
from contime.study.analysis.verdicts import FAILS, HOLDS, INCONCLUSIVE, Bounded, Criterion, within
from contime.study.names import method_name, signed
from contime.study.papers.neural_ode.claims.models import finding, over_seeds, roles, trained
from contime.study.papers.neural_ode.published import ODE
from contime.study.papers.neural_ode.tables import dynamics, training

FACTOR, SETTLED, SLOPE = 100, 0.01, 0.25
BELOW = Criterion(most=1 - 1e-6)  # of a ratio
STATES = (256, 4096)
GROWN = {"horizon": "the horizon", "scale": "the weight scale"}
# Series → its words, and the slope that the paper claims.
SERIES = {
    "rows": ("time in rows", 1),
    "steps": ("time in solver steps", 1),
    "state": ("time in state size", 1),
    "adjoint": ("the adjoint's memory in steps", 0),
}


def _at_tenfold(rows: pd.DataFrame) -> str:
    ends = rows[rows["factor"] == rows["factor"].max()].groupby("grown")["change"].mean()
    return " and ".join(f"{signed(value, 1)} with {GROWN[name]}" for name, value in ends.items())


def stable_gradients(results: Results) -> Finding:
    dataset = roles(results).notes
    ode, rnn = (
        dynamics.gradients(results.probe("gradients", dataset=dataset, model=model))
        for model in (ODE, "rnn")
    )
    orders = over_seeds(ode["change"].abs().groupby(ode["split"]).max())
    text = (
        f"After tenfold growth, log10 of the gradient's norm has moved by {_at_tenfold(ode)}; for "
        f"a tanh RNN with the same weights, by {_at_tenfold(rnn)}. The solves use dopri5 in double "
        "precision, which rules out a coarse solver. The adjoint can grow like exp(‖W‖t), and the "
        f"trained ‖W‖ is {ode['weight_norm'].mean():.1f}; it depends on the learning rate."
    )
    part = Part("powers of ten that the gradient moves", orders, Criterion(most=math.log10(FACTOR)))
    # A constant's gradient never moves.
    return Finding([part], text, [dataset], at_chance=not results.beats_chance(Key(dataset, ODE)))


def late_change(loss: pd.Series) -> float:
    """The range of a curve over its last quarter, as a share of its first value."""
    last = loss.iloc[-math.ceil(len(loss) / 4) - 1 :]
    return (last.max() - last.min()) / loss.iloc[0]


def converges(results: Results) -> Finding:
    key, measure = Key(roles(results).notes, ODE, "convergence"), "late change in loss over first"
    row, criterion = trained(results, key), Criterion(most=SETTLED)
    if row.failures:
        text = f"{row.failures} of {row.splits} seeds failed: {row.failure}"
        if "too few rows" in row.failure:
            raise NotRun(text)
        return finding(results, key, [Part(measure, Bounded(math.nan), criterion, FAILS)], text)
    curves = where(training.curves(results), dataset=key.dataset).groupby("split")
    loss, held_out = curves["train_loss"], curves["validation_loss"]
    changes, falls = loss.apply(late_change), loss.last() < loss.first()
    text = (
        f"Over {row.epochs:.0f} epochs the training loss falls on {falls.sum()} of {len(falls)} "
        f"seeds, from {loss.first().mean():.3f} to {loss.last().mean():.3f}, and its change over "
        f"the last quarter is at most {changes.max():.2%} of its first value. The learning rate "
        "decays to zero, which favours the claim, and a shorter run may fail the test. The "
        f"validation loss is lowest at {held_out.min().mean():.3f} and ends at "
        f"{held_out.last().mean():.3f}."
    )
    on_every_seed = HOLDS if falls.all() and changes.max() < SETTLED else FAILS
    part = Part(measure, over_seeds(changes), criterion, on_every_seed)
    return finding(results, key, [part], text)


def linear_cost(results: Results) -> Finding:
    table = dynamics.scaling(results.probe("scaling"))
    slopes = table.groupby("series")[["slope", "low", "high"]].first()
    parts = [
        Part(f"log–log slope of {words}", Bounded(*slopes.loc[name]), within(SLOPE, of=claimed))
        for name, (words, claimed) in SERIES.items()
    ]
    told = "; ".join(f"{part.measure}, {part.text(2)} ({part.verdict})" for part in parts)
    text = (
        f"In CPU time and peak memory: {told}. Without the adjoint, memory has slope "
        f"{slopes.loc['direct', 'slope']:.2f}. W has a weight for each pair of coordinates, so its "
        "work is quadratic in the state in any implementation."
    )
    sizes = where(table, series="state")["size"]
    data = f"Random states of size {sizes.min():,} to {sizes.max():,}"
    if sizes.min() > STATES[0] or sizes.max() < STATES[1]:
        data += " (reduced)"
    return Finding(parts, text, data=data)


def cheaper_than_attention(results: Results) -> Finding:
    if "bert" in results.missing and "attention" not in results.probes:
        raise NotRun(results.missing["bert"])
    dataset, parts, told = roles(results).notes, [], []
    table = dynamics.attention(results.probe("attention", dataset=dataset))
    for (task, tokens), pair in table.groupby(["task", "tokens"]):
        costs = pair.set_index("method")
        ode, bert = costs.loc[ODE], costs.drop(ODE).iloc[0]
        smaller = INCONCLUSIVE if bert.name != "bert" else ""  # it says nothing of the paper's
        time = Bounded(
            ode.seconds / bert.seconds, ode.fastest / bert.slowest, ode.slowest / bert.fastest
        )
        memory = ode.megabytes / bert.megabytes
        for ratio in time, Bounded(memory, memory, memory):
            measure = f"highest cost as a share of {method_name(bert.name)}'s"
            parts.append(Part(measure, ratio, BELOW, smaller))
        told.append(f"to {task} at {tokens} tokens, time {time.value:.3f} and memory {memory:.3f}")
    text = (
        f"As a share of the encoder's, with the published dopri5 setting: {'; '.join(told)}. The "
        "interval is the range over repeats. The ODE sees a bag of words, so its cost does not "
        "depend on the text's length."
    )
    return Finding(parts, text, [dataset])


CLAIMS = [
    Claim(
        "N12",
        "Gradients neither explode nor vanish (A.3)",
        stable_gradients,
        paper="argued, not measured",
        test=f"From trained weights, the input gradient's norm stays within a factor of {FACTOR} "
        "as the horizon and the weight scale each grow tenfold.",
        figure="node-gradients",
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
        "Time is linear in rows, solver steps and state size; the adjoint saves memory (5.3, A.5)",
        linear_cost,
        paper="slope 1, not measured",
        test=f"Log–log slopes of time are within {SLOPE} of 1, and that of the adjoint's peak "
        f"memory in steps is within {SLOPE} of 0.",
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
