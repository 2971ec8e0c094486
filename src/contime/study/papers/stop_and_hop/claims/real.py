"""Judge the paper's claims from its experiments on real data: S1 to S8."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy.stats import rankdata

from contime.evaluation.bootstrap import FEWEST_UNITS, Estimate
from contime.study.analysis.claims import Finding, Part
from contime.study.analysis.curves import Curves
from contime.study.analysis.results import Key, Results
from contime.study.analysis.verdicts import INCONCLUSIVE, POSITIVE, Criterion, within
from contime.study.names import counted, in_list, method_name
from contime.study.papers.stop_and_hop import published
from contime.study.papers.stop_and_hop.claims.comparing import (
    area_parts,
    beats_chance,
    beside,
    leads_beside,
    paper_claim,
    stop_and_hop,
    with_set_b,
)
from contime.study.papers.stop_and_hop.published import LAMBDA_SETS, NEAR_TOP, PHYSIONET_AUROC

CLOSE = 0.03
SATURATED_BY = 80  # minutes
STEADY = -0.8
SIGMAS, ROBUST = (0.01, 0.1), 0.03
IN_PLACE = "pooled Walking in place of Running"


def _methods(results: Results, dataset: str) -> list[Key]:
    return [
        stop_and_hop(results, dataset),
        *(results.key(dataset, rival) for rival in published.RIVALS),
    ]


def _undecidable(found: Finding, why: str) -> Finding:
    parts = [replace(part, settled=INCONCLUSIVE) for part in found.parts]
    return replace(found, parts=parts).adding(why)


def leads(results: Results, dataset: str) -> Finding:
    ours, *rivals = _methods(results, dataset)
    pairs = {f"lead in area over {method_name(rival.method)}": (ours, rival) for rival in rivals}
    preset = {"lead in area over Preset": (ours, Key(dataset, "preset"))}
    return area_parts(results, pairs).showing(*leads_beside(results, preset))


def best_on_activity(results: Results, dataset: str) -> Finding:
    found = leads(results, dataset)
    episodes = counted(results.bootstrap(dataset).units, "episode")
    found = found.adding(f"The folds test {episodes} in all, and an interval needs {FEWEST_UNITS}.")
    if any(beats_chance(results, key) for key in _methods(results, dataset)):
        return found
    if dataset == "walking":
        return replace(found, at_chance=True)
    return _undecidable(found, "No method is shown to beat chance, so their order says nothing.")


def physionet_auroc(results: Results) -> Finding:
    key = stop_and_hop(results, "physionet")
    knob = Curves.common(results, key).latest
    auroc, halt = (results.score(key, metric, knob) for metric in ("auroc", "halt_time"))
    part = Part("AUROC at the latest point", auroc, Criterion(least=PHYSIONET_AUROC - CLOSE))
    return Finding([part], "", ["physionet"], beside=[Part("its mean halting time", halt)])


def convergence(results: Results) -> Finding:
    """Compare each method's latest-halting model, made to wait for the end of the timeline."""
    latest, skilled = {}, []
    for key in _methods(results, "physionet"):
        knob, name = Curves.common(results, key).latest, method_name(key.method)
        if any("final_0" not in rows for rows in results.points(key)[knob].values()):
            raise results.absent(f"{name} to the end of the timeline", "physionet")
        latest[name] = results.score(key, "auroc_final", knob)
        skilled.append(results.beats_chance(key, "auroc_final", knob))
    parts = [
        Part(f"AUROC of {a} less {b}'s", latest[a] - latest[b], within(CLOSE))
        for a, b in combinations(latest, 2)
    ]
    scores = [Part(f"AUROC of {name} at the end", auroc) for name, auroc in latest.items()]
    shared = len({auroc.draws.round(9).tobytes() for auroc in latest.values()}) == 1
    data = "equal by construction, with one frozen classifier" * shared
    return Finding(parts, "", ["physionet"], data, at_chance=not all(skilled), beside=scores)


def _minutes(results: Results, dataset: str) -> Estimate:
    share = Curves.compared(results, stop_and_hop(results, dataset)).saturation(NEAR_TOP)
    horizon = results.dataset(dataset).horizon
    return Estimate(share.draws * horizon, share.splits * horizon, share.units, (0, horizon))


def saturates(results: Results) -> Finding:
    names = ["walking", "running"]
    walking, running = (_minutes(results, name) for name in names)
    parts = [
        Part("minutes to saturate, Walking", walking, Criterion(most=SATURATED_BY)),
        Part("minutes to saturate, Running", running, Criterion(most=SATURATED_BY)),
        Part("minutes by which Running is later", running - walking, POSITIVE),
    ]
    walks, runs = (beats_chance(results, stop_and_hop(results, name)) for name in names)
    found = Finding(parts, "", names, at_chance=runs and not walks)
    why = "On Running it is not shown to beat chance, so it has no top to reach."
    return found if runs else _undecidable(found, why)


def spearman(values: np.ndarray) -> np.ndarray:
    """[draws] the rank correlation of values [points, draws] with the points' order."""
    if len(values) < 3:
        return np.full(values.shape[1], np.nan)
    ranks = rankdata(values.round(6), axis=0) - (len(values) + 1) / 2
    order = np.arange(len(values)) - (len(values) - 1) / 2
    with np.errstate(invalid="ignore"):  # a constant has no correlation
        return order @ ranks / np.sqrt((order**2).sum() * (ranks**2).sum(axis=0))


def trends(results: Results, dataset: str) -> Finding:
    curves = Curves.common(results, stop_and_hop(results, dataset), "accuracy")
    parts = []
    for name, means in zip(("halting time", "accuracy"), curves.by_split(), strict=True):
        draws, splits = spearman(curves.bootstrap.average(means)), spearman(means[:, :, 0].T)
        rho = Estimate(draws, splits, curves.bootstrap.units, (-1, 1))
        parts.append(Part(f"ρ of λ with {name}", rho, Criterion(most=STEADY)))
    return Finding(parts, f"It takes {len(curves.knobs)} values of λ.", [dataset])


def lambda_controls(results: Results) -> Finding:
    found = replace(trends(results, LAMBDA_SETS[0]), stand_in=IN_PLACE)
    for name in LAMBDA_SETS[1:]:
        where = f"on {in_list(results.info(name).title)}"
        found = found.showing(*beside(where, partial(trends, dataset=name), results))
    return found


def _sigmas(results: Results, dataset: str) -> dict[float, Key]:
    """Stop&Hop at each σ of the claim's range."""
    default = stop_and_hop(results, dataset)
    prefix = f"{default.variant}-sigma-".removeprefix("main-")
    keys = {
        float(key.variant.removeprefix(prefix)): key
        for key in results.keys_of(dataset)
        if key.method == default.method and key.variant.startswith(prefix)
    }
    keys |= {run["params"]["sigma"]: default for run in results.runs_of(default)}
    if not set(SIGMAS) <= set(keys):
        raise results.absent(f"The sweep of σ from {SIGMAS[0]} to {SIGMAS[1]}", dataset)
    return {sigma: keys[sigma] for sigma in sorted(keys) if SIGMAS[0] <= sigma <= SIGMAS[1]}


def robust_to_sigma(results: Results) -> Finding:
    datasets = LAMBDA_SETS[0], "bimodal"
    sweeps = {in_list(results.info(name).title): _sigmas(results, name) for name in datasets}
    pairs = {
        f"lead in area of σ {a:g} over σ {b:g} on {title}": (keys[a], keys[b])
        for title, keys in sweeps.items()
        for a, b in combinations(keys, 2)
    }
    skilled = all(beats_chance(results, key) for keys in sweeps.values() for key in keys.values())
    found = area_parts(results, pairs, within(ROBUST))
    return replace(found, at_chance=not skilled, stand_in=IN_PLACE)


_claim = partial(paper_claim, figure="early-real")
_AREA = "The area under Stop&Hop's AUROC against halting time beats E-GRU's and EARLIEST's."
CLAIMS = [
    _claim(
        "S1",
        "Best trade-off on PhysioNet",
        with_set_b(partial(leads, dataset="physionet")),
        paper="highest curve",
        test=_AREA,
    ),
    _claim(
        "S2",
        "Best trade-off on Walking",
        partial(best_on_activity, dataset="walking"),
        paper="highest curve; perfect in the end",
        test=f"{_AREA} The folds are blocks of the top walker's timeline.",
    ),
    _claim(
        "S3",
        "Best trade-off on Running",
        partial(best_on_activity, dataset="running"),
        paper="highest curve; perfect in the end",
        test=f"{_AREA} The folds are blocks of time, over all users who run.",
    ),
    _claim(
        "S4",
        f"PhysioNet AUROC is about {PHYSIONET_AUROC}",
        with_set_b(physionet_auroc),
        paper=f"{PHYSIONET_AUROC}",
        test=f"The latest-halting point is within {CLOSE} of {PHYSIONET_AUROC}, or above.",
    ),
    _claim(
        "S5",
        "Methods converge at full length",
        with_set_b(convergence),
        paper="the curves meet",
        test=f"Run to the end, the three methods are within {CLOSE} of each other in AUROC.",
    ),
    _claim(
        "S6",
        "AUROC saturates early, Walking first",
        saturates,
        paper="40 minutes (Walking), 60 (Running)",
        test=f"On both sets Stop&Hop comes within {NEAR_TOP} of its top before {SATURATED_BY} "
        "minutes, on Walking first.",
    ),
    paper_claim(
        "S7",
        "Raising λ lowers halting time and accuracy",
        lambda_controls,
        paper="both fall steadily",
        test=f"On pooled Walking, Spearman's ρ with λ is at most −{-STEADY} for both.",
        figure="early-lambda",
    ),
    paper_claim(
        "S8",
        "Results are robust to σ",
        robust_to_sigma,
        paper="largely robust",
        test=f"On pooled Walking and on BiModal, the areas for σ from {SIGMAS[0]} to {SIGMAS[1]} "
        f"of the timeline are within {ROBUST} of each other.",
        figure="early-sigma",
    ),
]
