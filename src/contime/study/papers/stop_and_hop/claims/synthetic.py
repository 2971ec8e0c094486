"""Judge the paper's claims about the synthetic sets, whose signal times are known: S9 to S11."""

from itertools import pairwise

from contime.study.analysis.claims import Finding, Part
from contime.study.analysis.curves import Curves
from contime.study.analysis.results import Key, Results
from contime.study.analysis.verdicts import HOLDS, POSITIVE, Criterion
from contime.study.names import knob_text, listed
from contime.study.papers.stop_and_hop.claims.comparing import (
    area_parts,
    leads_beside,
    paper_claim,
    stop_and_hop,
)
from contime.study.papers.stop_and_hop.published import ACCURATE, BIMODAL_LAMBDA, METHOD, SYNTHETIC
from contime.study.papers.stop_and_hop.tables import halting

MATCHING = 0.1


def beats_preset(results: Results) -> Finding:
    pairs, learned = {}, {}
    for name in SYNTHETIC:
        title, preset = results.info(name).title, Key(name, "preset")
        pairs[f"lead in area over Preset on {title}"] = stop_and_hop(results, name), preset
        if results.preferred == "main":
            learned[f"learned-hop's lead on {title}"] = Key(name, METHOD, "learned-hop"), preset
    return area_parts(results, pairs).showing(*leads_beside(results, learned))


def follows_signals(results: Results) -> Finding:
    names, halts = ("early", "uniform", "late"), {}
    for name in names:
        key = stop_and_hop(results, name)
        halts[results.info(name).title] = halting.when_accurate(results, key, "halt_time")
    parts = [
        Part(f"halting time, {later} less {sooner}", halts[later] - halts[sooner], POSITIVE)
        for sooner, later in pairwise(halts)
    ]
    times = [Part(f"halting time on {title}", halt) for title, halt in halts.items()]
    return Finding(parts, "", names, beside=times)


def _match(results: Results, key: Key, knob: float) -> Finding:
    """Random halts come close to BiModal's distribution, so halts must follow their own signals."""
    distance = halting.against_signals(results, key, knob)
    follows = halting.against_signals(results, key, knob, halting.correlation)
    shown = [
        Part("correlation of halts with their own signals", follows),
        Part("mean halting time", results.score(key, "halt_time", knob)),
        Part("accuracy", results.score(key, "accuracy", knob)),
    ]
    part = Part("Kolmogorov–Smirnov distance", distance, Criterion(most=MATCHING))
    unrelated = POSITIVE.verdict(follows) != HOLDS
    return Finding([part], "", ["bimodal"], at_chance=unrelated, beside=shown)


def matches_signals(results: Results) -> Finding:
    key = stop_and_hop(results, "bimodal")
    if BIMODAL_LAMBDA not in results.points(key):
        raise results.absent(f"λ = {knob_text(BIMODAL_LAMBDA)}", "bimodal")
    found = {knob: _match(results, key, knob) for knob in Curves.common(results, key).knobs}
    matching = [knob_text(knob) for knob in found if found[knob].verdict == HOLDS]
    closest = halting.closest_knob(results, key)
    distance = halting.against_signals(results, key, closest)
    nearest = Part(f"distance at the closest λ, {knob_text(closest)}", distance)
    told = f"None of the {len(found)} values of λ is shown to reproduce the figure."
    if matching:
        told = f"The figure is reproduced at λ = {listed(matching)}, picked on test data."
    return _match(results, key, BIMODAL_LAMBDA).showing(nearest).adding(told)


CLAIMS = [
    paper_claim(
        "S9",
        "Beats preset halting on the synthetic sets",
        beats_preset,
        paper="clearly higher accuracy",
        test="The area under accuracy against halting time beats Preset's on each set.",
        figure="early-synthetic",
    ),
    paper_claim(
        "S10",
        "Halts later when signals come later",
        follows_signals,
        paper="later on Late, earlier on Early",
        test=f"At the earliest point with accuracy of {ACCURATE} or more, halting times order as "
        "Early, Uniform, Late.",
        figure="early-synthetic",
    ),
    paper_claim(
        "S11",
        "Halts match BiModal's signals at λ = 3e-6",
        matches_signals,
        paper="an almost perfect match",
        test=f"The Kolmogorov–Smirnov distance between halts and signals is at most {MATCHING}, "
        "and halts follow their own signals. A halt counts at the last embedding that it saw, and "
        "a signal at the first embedding that holds it.",
        figure="early-bimodal",
    ),
]
