"""Judge our own hypotheses about Stop&Hop, which are not the paper's claims: S12 to S15."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from contime.study.analysis.claims import Claim, Finding, Part
from contime.study.analysis.results import Key, Results
from contime.study.analysis.verdicts import POSITIVE, Criterion
from contime.study.papers.stop_and_hop.claims.comparing import (
    area_parts,
    beats_chance,
    leads_beside,
    stop_and_hop,
    with_set_b,
)
from contime.study.papers.stop_and_hop.published import ACCURATE, METHOD, SYNTHETIC
from contime.study.papers.stop_and_hop.tables.halting import when_accurate

NO_COST = 0.02  # in area


def hop_helps(results: Results, datasets: tuple[str, ...] = ("physionet", "bimodal")) -> Finding:
    pairs = {
        f"lead in area of learned-hop over no-learned-hop on {results.info(name).title}": (
            Key(name, METHOD, "learned-hop"),
            Key(name, METHOD, "no-learned-hop"),
        )
        for name in datasets
    }
    return area_parts(results, pairs).adding(
        "The two also start from different hops, so a lead may come from the start."
    )


def beats_preset(results: Results) -> Finding:
    pair = stop_and_hop(results, "physionet"), Key("physionet", "preset")
    return area_parts(results, {"lead in area over Preset": pair})


def priced_hop_saves(results: Results) -> Finding:
    pairs, saved = {}, []
    for name in SYNTHETIC:
        priced, unlearned = Key(name, METHOD, "time-priced"), Key(name, METHOD, "no-learned-hop")
        title = results.info(name).title
        fewer = when_accurate(results, unlearned) - when_accurate(results, priced)
        pairs[f"lead in area over no-learned-hop on {title}"] = priced, unlearned
        saved.append(Part(f"decisions saved per series on {title}", fewer, POSITIVE))
    found = area_parts(results, pairs, Criterion(least=-NO_COST))
    skilled = all(beats_chance(results, key) for pair in pairs.values() for key in pair)
    found = replace(found, parts=[*found.parts, *saved], at_chance=not skilled)
    return found.showing(*_beside_priced(results)).adding(
        f"Decisions are counted where each curve first reaches accuracy {ACCURATE}; a dash means "
        "that most curves never do."
    )


def _beside_priced(results: Results) -> Iterator[Part]:
    for name in (*SYNTHETIC, "physionet"):
        priced, title = Key(name, METHOD, "time-priced"), results.info(name).title
        others = ["no-learned-hop"] * (name == "physionet") + ["learned-hop", "main", "no-hops"]
        rivals = {other: Key(name, METHOD, other) for other in others}
        rivals["Preset"] = Key(name, "preset")
        pairs = {f"lead in area over {n} on {title}": (priced, key) for n, key in rivals.items()}
        yield from leads_beside(results, pairs)
        if name in SYNTHETIC and (stepping := rivals["no-hops"]) in results:
            fewer = when_accurate(results, stepping) - when_accurate(results, priced)
            yield Part(f"decisions saved per series against no-hops on {title}", fewer)


def works_on_ode_rnn(results: Results) -> Finding:
    pair = Key("bimodal", METHOD, "ode-rnn"), Key("bimodal", "preset", "ode-rnn")
    return area_parts(results, {"lead in area over Preset on the same ODE-RNN": pair})


_check = partial(Claim, paper="implied", ours_check=True)
CLAIMS = [
    _check(
        "S12",
        "Learning the hop helps",
        with_set_b(hop_helps, partial(hop_helps, datasets=("physionet",))),
        test="learned-hop beats no-learned-hop in area, on PhysioNet and on BiModal.",
        figure="early-hops",
    ),
    _check(
        "S13",
        "Learned halting beats a preset time on real data",
        with_set_b(beats_preset),
        test="The area under Stop&Hop's AUROC against halting time beats Preset's on PhysioNet.",
        figure="early-real",
    ),
    _check(
        "S14",
        "With a price on time, learning the hop saves decisions at no cost",
        priced_hop_saves,
        paper="not in the paper",
        test=f"On each synthetic set, our time-priced is within {NO_COST} of no-learned-hop in "
        f"area, or above, and takes fewer decisions where each first reaches accuracy {ACCURATE}.",
        figure="early-hops",
    ),
    _check(
        "S15",
        "The policy works over another causal encoder",
        works_on_ode_rnn,
        test="On a frozen ODE-RNN, Stop&Hop beats Preset on that encoder in area on BiModal.",
        figure="early-classifier",
    ),
]
