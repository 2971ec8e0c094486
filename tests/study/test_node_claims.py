"""The Neural ODE paper's claims, on made-up results whose verdicts are known."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from contime.study.analysis.results import NO_KNOB, Results, by_model
from contime.study.analysis.tables import stack
from contime.study.analysis.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_RUN
from contime.study.papers.neural_ode.claims import CLAIMS
from contime.study.papers.neural_ode.tables import TABLES
from contime.study.papers.neural_ode.tables.training import training

CONFIG = {"bootstrap": 200, "seed": 0, "data": {"mimic": None, "own": {}}}
NOTES, ODE, LINEAR = "nhamcs-admission", "neural-ode", "logistic-regression"
SAME_WORDS = f"{LINEAR}/same-words"
TASKS = {"N1": "admission", "N3": "discharge", "N4": "mortality", "N5": "icu"}
STEADY = [0.5] * 4 + [1.0] * 6
FALLING = 0.3 + 0.4 * 0.5 ** np.arange(20)


def record(dataset, method, variant="main", split=0, loss=FALLING, width=64):
    curves = {"epoch": range(1, len(loss) + 1), "train_loss": loss, "validation_loss": loss}
    curves = {k: list(map(float, v)) for k, v in (curves | {"validation_score": -loss}).items()}
    facts = {"dopri5_gap": 0.001, "evaluations": 2.0, "share": 0.5, "gradient_norms": STEADY}
    return {
        **{"dataset": dataset, "method": method, "variant": variant, "split": split},
        **{"train_rows": 800, "validation_rows": 100, "test_rows": 100, "class_rows": [500, 500]},
        **{"subsample": 500 if variant == "subsample" else None, "shape": [32], "seconds": 1.0},
        "chosen": {"ngrams": 1, "width": width},
        "grid_points": [{"curves": curves, "facts": facts}],
        "best": 0,
    }


def scored(dataset, scores, rows=4000):
    """`scores` maps "method" or "method/variant" to a value that every metric then takes.

    A better model is right wherever a worse one is.
    """
    index, tables, fits = np.arange(rows), [], []
    label, difficulty = index % 2, (index // 4 + 0.5) / (rows // 4)
    for name, score in scores.items():
        method, _, variant = name.partition("/")
        key = {"dataset": dataset, "method": method, "variant": variant or "main"}
        said = np.where(difficulty < score, label, 1 - label)
        units = {"id": index, "group": index, "label": label, "split": index // 2 % 2}
        outputs = {"p_0": 0.9 - 0.8 * said, "p_1": 0.1 + 0.8 * said, "weight": 1.0, "knob": np.nan}
        outputs |= {"predicted": said, "predicted_f1": said}
        tables.append(pd.DataFrame(key | units | outputs))
        fits += [record(**key, split=split) for split in range(2) if "shuffled" not in variant]
    return Results(CONFIG, by_model(tables), fits=fits)


def joined(*parts, **probes):
    tables = defaultdict(list, {name: [table] for name, table in probes.items()})
    for part in parts:
        for name, table in part.probes.items():
            tables[name].append(table)
    return Results(
        CONFIG,
        {key: points for part in parts for key, points in part.predictions.items()},
        fits=[fit for part in parts for fit in part.fits],
        probes={name: stack(found) for name, found in tables.items()},
    )


def on_notes(**probes):
    tables = {name: pd.DataFrame(rows).assign(dataset=NOTES) for name, rows in probes.items()}
    return joined(scored(NOTES, {ODE: 0.9}, 40), **tables)


def deletion(lead, noise=0.01, lstm=0.1, encoder=0.1):
    """How much further the top words move each model's probability than matched ones do."""
    tables = []
    for method, mean in {ODE: lead, "lstm": lstm, "minilm": encoder}.items():
        extra = mean + noise * np.random.default_rng(len(method)).permutation([-1, 1] * 50)
        moved = {"before": 0.9, "top": 0.5 - extra, "matched": 0.5, "random": 0.6}
        key = {"method": method, "variant": "main", "split": 0, "group": np.arange(100)}
        tables.append(pd.DataFrame(key | moved))
    return on_notes(deletion=stack(tables))


def rest(shares, apart=2.0, speed=0.0):
    """Per seed, the share of states that undo a nudge."""
    label, place = np.arange(200) % 2, np.arange(200) / 200
    states = {"dataset": "moons", "method": ODE, "label": label, "x": apart * label, "y": 0.0}
    table = stack(
        pd.DataFrame(states | {"split": split, "speed": speed, "nudge_left": 1.0 * (place >= s)})
        for split, s in enumerate(shares)
    )
    return joined(scored("moons", {ODE: 0.9}, 40), rest=table)


def gradients(*runs):
    """Each run is its gradient norms, or None if it diverged."""
    fits = [record(NOTES, ODE, split=split) for split in range(len(runs))]
    for fit, norms in zip(fits, runs, strict=True):
        tried = {"facts": {} if norms is None else {"gradient_norms": norms}}
        fit["grid_points"].append(tried)
    return joined(on_notes(), Results(CONFIG, fits=fits))


def convergence(*losses):
    fits = [record(NOTES, ODE, "convergence", split, loss) for split, loss in enumerate(losses)]
    return joined(on_notes(), Results(CONFIG, fits=fits))


def scaling(wobble=1.01, **slopes):
    slopes = {"rows": 1, "steps": 1, "state": 1, "direct": 1, "adjoint": 0} | slopes
    table = pd.DataFrame(
        {"dataset": "moons", "series": series, "size": size}
        | {"quantity": "megabytes" if series in ("direct", "adjoint") else "seconds"}
        | {"value": size**slope * wobble ** (i % 2)}
        for series, slope in slopes.items()
        for i, size in enumerate((256, 512, 1024, 2048, 4096))
    )
    return Results(CONFIG, probes={"scaling": table})


def attention(seconds, megabytes):
    """BERT takes one second and one megabyte."""
    costs = [*((ODE, time, megabytes) for time in seconds), ("bert", 1.0, 1.0)]
    return on_notes(
        attention=[
            {"method": method, "task": "predict", "tokens": tokens, "seconds": s, "megabytes": mb}
            for tokens in (128, 512)
            for method, s, mb in costs
        ]
    )


def mri(cnn, vgg, ode, svm):
    return scored("alzheimer", {"cnn": cnn, "vgg": vgg, ODE: ode, "svm": svm})


def with_subsample(best, score):
    small = {f"{ODE}/subsample": 0.8, f"{best}/subsample": score}
    return scored(NOTES, {ODE: 0.9, LINEAR: 0.9} | small)


def with_bert(score):
    """BERT has fewer rows, on which the other two models score 0.8."""
    few = {f"{ODE}/bert-rows": 0.8, f"{LINEAR}/bert-rows": 0.8, "bert": score}
    return scored(NOTES, {ODE: 0.9, LINEAR: 0.9} | few)


CASES = [
    *(
        (
            claim,
            scored(f"nhamcs-{task}", {ODE: ours, LINEAR: 0.7, "lightgbm": 0.9, "bert": 0.8}),
            verdict,
        )
        for claim, task in TASKS.items()
        for ours, verdict in [(0.95, HOLDS), (0.89, HOLDS), (0.88, INCONCLUSIVE), (0.85, FAILS)]
    ),
    ("N1", with_subsample("bert", 0.9), FAILS),
    ("N1", with_subsample("bert", 0.805), HOLDS),
    ("N1", with_bert(0.81), HOLDS),
    ("N1", with_bert(0.85), FAILS),  # though the model on all rows is better
    ("N1", with_bert(0.7), INCONCLUSIVE),  # undertrained
    ("N1", scored(NOTES, {ODE: 0.9, LINEAR: 0.9, "minilm": 0.9}), INCONCLUSIVE),  # no BERT
    ("N3", scored("nhamcs-discharge", {ODE: 0.8, LINEAR: 0.8, "bert/frozen": 0.6}), HOLDS),
    ("N3", scored("nhamcs-discharge", {ODE: 0.8, LINEAR: 0.8, "bert/frozen": 0.9}), FAILS),
    ("N2", scored(NOTES, {ODE: 0.92, SAME_WORDS: 0.9}), HOLDS),
    ("N2", scored(NOTES, {ODE: 0.9, SAME_WORDS: 0.9}), FAILS),
    ("N2", scored(NOTES, {ODE: 0.9, SAME_WORDS: 0.88}, rows=100), INCONCLUSIVE),
    ("N6", deletion(0.1), HOLDS),
    ("N6", deletion(0.0), FAILS),
    ("N6", deletion(0.0, noise=0.3), INCONCLUSIVE),
    ("N7", scored(NOTES, {ODE: 0.9, f"{ODE}/whole-visit": 0.91}), HOLDS),
    ("N7", scored(NOTES, {ODE: 0.8, f"{ODE}/whole-visit": 0.9}), FAILS),
    ("N7", scored(NOTES, {ODE: 0.87, f"{ODE}/whole-visit": 0.9}), INCONCLUSIVE),
    ("N8", rest([1.0, 0.99, 1.0]), HOLDS),
    ("N8", rest([0.0, 0.1, 0.0]), FAILS),
    ("N8", rest([1.0, 1.0, 1.0], apart=0.0), FAILS),  # one attractor for both classes
    ("N8", rest([1.0, 1.0, 1.0], speed=1.0), FAILS),  # they close up, but travel on
    ("N8", rest([1.0, 0.5, 1.0]), INCONCLUSIVE),
    ("N9", mri(0.9, 0.8, 0.7, 0.6), HOLDS),
    ("N9", mri(0.9, 0.8, 0.7, 0.99), FAILS),
    ("N9", scored("alzheimer", {"cnn": 0.9, "vgg": 0.88, ODE: 0.6, "svm": 0.3}, 100), INCONCLUSIVE),
    ("N10", scored("alzheimer", {ODE: 0.9, f"{ODE}/by-subject": 0.88}), HOLDS),
    ("N10", scored("alzheimer", {ODE: 0.9, f"{ODE}/by-subject": 0.5}), FAILS),
    ("N10", scored("alzheimer", {ODE: 0.9, f"{ODE}/by-subject": 0.85}), INCONCLUSIVE),
    ("N11", scored("mnist", {ODE: 0.97}), HOLDS),
    ("N11", scored("mnist", {ODE: 0.92}), FAILS),
    ("N11", scored("mnist", {ODE: 0.95}), INCONCLUSIVE),
    ("N12", gradients(STEADY, [*STEADY, 99.0, 1e-9]), HOLDS),
    ("N12", gradients(STEADY, [*STEADY, 101.0, 1.0]), FAILS),  # one update of one run
    ("N12", gradients([*STEADY, np.nan]), FAILS),
    ("N12", gradients(STEADY, None), FAILS),
    ("N12", gradients([0.0] * 20), FAILS),  # a field that never learns
    ("N13", convergence(FALLING, FALLING), HOLDS),
    ("N13", convergence(FALLING, np.linspace(0.7, 0.3, 20)), FAILS),  # one seed is still falling
    ("N13", convergence(FALLING, 1.4 - FALLING), FAILS),  # one settles, but higher
    ("N14", scaling(), HOLDS),
    ("N14", scaling(state=2), FAILS),
    ("N14", scaling(adjoint=1), HOLDS),
    ("N19", scaling(state=2), HOLDS),
    ("N19", scaling(adjoint=0.6), FAILS),
    ("N19", scaling(direct=0), FAILS),  # flat, but it saves nothing
    ("N14", scaling(wobble=3.0), INCONCLUSIVE),
    ("N18", deletion(0.09), HOLDS),
    ("N18", deletion(0.1, encoder=0.2), FAILS),
    (
        "N18",
        joined(deletion(0.1, lstm=0.2), scored(NOTES, {"lstm": 0.6, LINEAR: 0.9}, 40)),
        INCONCLUSIVE,
    ),
    # The better vocabulary counts, and our own features decide no claim.
    ("N2", scored(NOTES, {ODE: 0.92, SAME_WORDS: 0.9, LINEAR: 0.94}), FAILS),
    ("N2", scored(NOTES, {ODE: 0.92, SAME_WORDS: 0.9, f"{LINEAR}/rich": 0.94}), HOLDS),
    # A baseline with a noisy lead does not hide a clear failure against another.
    (
        "N5",
        joined(
            scored("nhamcs-icu", {ODE: 0.8, LINEAR: 0.85}),
            scored("nhamcs-icu", {"lstm": 0.9}, 20),
        ),
        FAILS,
    ),
    ("N2", scored(NOTES, {ODE: 0.92, SAME_WORDS: 0.9, LINEAR: 0.94}), FAILS),
    ("N1", scored(NOTES, {ODE: 0.9, SAME_WORDS: 0.95, LINEAR: 0.9}), FAILS),
    ("N15", scored("goemotions", {ODE: 0.69, SAME_WORDS: 0.7}), HOLDS),
    ("N15", scored("goemotions", {ODE: 0.7, SAME_WORDS: 0.7, LINEAR: 0.75}), FAILS),
    ("N15", scored("goemotions", {ODE: 0.6, SAME_WORDS: 0.7}), FAILS),
    ("N15", scored("goemotions", {ODE: 0.68, SAME_WORDS: 0.7}), INCONCLUSIVE),
    ("N16", scored(NOTES, {ODE: 0.9, f"{ODE}/shuffled": 0.8}), HOLDS),
    ("N16", scored(NOTES, {ODE: 0.9, f"{ODE}/shuffled": 0.9}), FAILS),
    ("N16", scored(NOTES, {ODE: 0.9, f"{ODE}/shuffled": 0.9}, rows=100), INCONCLUSIVE),
    ("N17", attention([0.1, 0.2], 0.1), HOLDS),
    ("N17", attention([0.1, 0.2], 2.0), FAILS),
    ("N17", attention([2.0, 3.0], 0.1), FAILS),
    ("N17", attention([0.5, 1.5], 0.1), INCONCLUSIVE),
]


def decided(name, results):
    (found,) = (claim for claim in CLAIMS if claim.id == name)
    return pd.Series(found.row(results))


@pytest.mark.parametrize(
    ("name", "results", "verdict"), CASES, ids=[f"{name} {verdict}" for name, _, verdict in CASES]
)
def test_verdict(name, results, verdict):
    claim = decided(name, results)
    assert claim.verdict == verdict
    assert claim.data and "nan" not in claim.evidence


def test_every_claim_is_shown_to_hold_and_to_fail():
    for verdict in HOLDS, FAILS:
        assert {name for name, _, found in CASES if found == verdict} == {
            claim.id for claim in CLAIMS
        }


def on_rare_outcome(dataset, kinds, width=64):
    """One row in ten is an event. A kind is a null model, the oracle, or a skill in (0, 1)."""
    random, index, tables, fits = np.random.default_rng(0), np.arange(4000), [], []
    label = (index % 10 == 0).astype(int)
    for name, kind in kinds.items():
        method, _, variant = name.partition("/")
        key = {"dataset": dataset, "method": method, "variant": variant or "main"}
        if kind in ("majority", "random scores"):
            risk = np.full(4000, 0.1) if kind == "majority" else random.random(4000)
        else:  # it knows the label on a share of the rows, and ranks the rest a little
            knows = index < 4000 * (1 if kind == "oracle" else kind)
            risk = np.where(knows, label, 0.1 + 0.1 * label * (index % 20 == 0))
        units = {"id": index, "group": index, "label": label, "split": index // 20 % 2}
        outputs = {"knob": np.nan, "p_0": 1 - risk, "p_1": risk, "predicted": risk > 0.5}
        tables.append(pd.DataFrame(key | units | outputs))
        fits += [record(**key, split=split, width=width) for split in range(2)]
    return Results(CONFIG, by_model(tables), fits=fits)


@cache
def world(ode, others):
    """Every claim's evidence, with the paper's model an oracle or a null model."""
    oracle = ode == "oracle"
    notes = {ODE: ode, f"{ODE}/whole-visit": ode, f"{ODE}/shuffled": others}
    notes |= {LINEAR: others, SAME_WORDS: others, "bert": others}
    ranked = {"cnn": "oracle", "vgg": 0.8, "svm": others, ODE: 0.5 if oracle else ode}
    probes = (
        [deletion(0.2), rest([1.0] * 3), gradients(STEADY), scaling(), attention([0.1], 0.1)]
        if oracle
        # Random saliency, no field, a run that diverges, and attention's own costs.
        else [
            deletion(0, 0.1, 0, 0),
            rest([0.0] * 3),
            gradients(None),
            scaling(state=2, adjoint=1),
            attention([1.0], 1.0),
        ]
    )
    return joined(
        *probes,
        convergence(*[FALLING if oracle else np.full(20, 0.3)] * 2),
        *(on_rare_outcome(f"nhamcs-{task}", notes) for task in TASKS.values()),
        *(on_rare_outcome(name, notes) for name in ("goemotions", "mnist")),
        on_rare_outcome("alzheimer", ranked | {f"{ODE}/by-subject": ranked[ODE]}),
    )


@pytest.mark.parametrize("name", [claim.id for claim in CLAIMS])
def test_every_claim_holds_for_the_oracle_and_for_no_null_model(name):
    assert decided(name, world("oracle", 0.1)).verdict == HOLDS
    for null in ("majority", "random scores"):
        for others in (null, 0.1):
            assert decided(name, world(null, others)).verdict in (FAILS, INCONCLUSIVE), (
                null,
                others,
            )


def test_the_majority_class_is_accurate_but_not_comparable():
    claim = decided("N4", world("majority", 0.1))
    assert claim.verdict == FAILS and "AUROC" in claim.measure


@pytest.mark.parametrize("vgg", [0.8, 0.2])
def test_a_narrow_vgg_decides_nothing_either_way(vgg):
    skills = {"cnn": "oracle", "vgg": vgg, ODE: 0.5, "svm": 0.1}
    claim = decided("N9", on_rare_outcome("alzheimer", skills, width=16))
    assert claim.verdict == INCONCLUSIVE and claim.stand_in


def test_the_gradients_growth_is_the_value_that_is_reported():
    assert decided("N12", gradients([0.001] * 10 + [0.007])).ours == pytest.approx(7)


def test_stretched_weights_are_shown_and_decide_nothing():
    measured = [
        {"model": ODE, "field_rate": rate, "grown": "scale", "factor": factor, "split": 0, "row": 0}
        | {"weight_norm": 1.0, "norm": 5.0 * factor**rate}
        for rate in (0.3, 2, 20)
        for factor in (1, 10)
    ]
    results = joined(gradients(STEADY), on_notes(gradients=measured))
    assert decided("N12", results).verdict == HOLDS
    shown = TABLES["node-gradients"](results).query("factor == 10")
    assert list(shown["change"]) == pytest.approx([0.3, 2, 20])


def test_no_claim_rests_on_an_undertrained_baseline():
    mortality = scored("nhamcs-mortality", {ODE: 0.8, LINEAR: 0.8, "lstm": 0.9, "bert/frozen": 0.8})
    for lstm, verdict in [(0.89, FAILS), (0.87, HOLDS)]:
        results = joined(mortality, scored(NOTES, {LINEAR: 0.9, "lstm": lstm}))
        claim = decided("N4", results)
        assert claim.verdict == verdict and ("undertrained" in claim.evidence) == (verdict == HOLDS)
        assert training(results)["undertrained"].sum() == 2 * (verdict == HOLDS)


def test_a_baseline_with_fewer_splits_is_compared_on_those():
    """Split 0 is the hard one, so the encoder's score there is under the regression's mean."""
    hard = scored("nhamcs-icu", {ODE: 0.7, LINEAR: 0.7, "bert/frozen": 0.78})
    easy = scored("nhamcs-icu", {ODE: 0.9, LINEAR: 0.9})
    for key, points in hard.predictions.items():
        del points[NO_KNOB][1, 0]
        if key in easy:
            points[NO_KNOB] |= {r: t for r, t in easy.predictions[key][NO_KNOB].items() if r.split}
    assert decided("N5", hard).ours == pytest.approx(-0.08)


def test_a_claim_reports_its_gap_and_marks_the_stand_in():
    claim = decided("N1", scored(NOTES, {ODE: 0.85, LINEAR: 0.9}))
    assert claim.low < claim.ours == pytest.approx(-0.05) and claim.ours < claim.high
    assert "stand-in" in claim.data and claim.datasets == NOTES and claim.stand_in


def test_the_regression_on_our_richer_terms_is_shown_and_decides_nothing():
    claim = decided("N2", scored(NOTES, {ODE: 0.85, LINEAR: 0.8, f"{LINEAR}/rich": 0.9}))
    (rich,) = (part for part in claim.parts if "richer terms" in part["measure"])
    assert claim.verdict == HOLDS and rich["value"] == pytest.approx(0.9)


def test_the_mimic_demo_decides_nothing():
    assert decided("N1", scored("mimic-admission", {ODE: 0.9, LINEAR: 0.9})).verdict == NOT_RUN


def test_a_claim_that_was_not_run_says_why():
    diverged = record(NOTES, ODE) | {"failure": "the state blew up"}
    results = replace(
        scored(NOTES, {LINEAR: 0.9}), runs=[diverged], missing={"mnist": "no network"}
    )
    claims = {claim.id: decided(claim.id, results) for claim in CLAIMS}
    assert {claim.verdict for claim in claims.values()} == {NOT_RUN}
    assert "blew up" in claims["N1"].evidence and claims["N11"].evidence == "no network"


def test_a_diverged_seed_refutes_convergence():
    diverged = record(NOTES, ODE, "convergence", 1) | {"failure": "the state blew up"}
    assert (
        decided("N13", joined(convergence(FALLING), Results(CONFIG, fits=[diverged]))).verdict
        == FAILS
    )
