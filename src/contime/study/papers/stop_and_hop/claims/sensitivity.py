"""Judge the paper's claims about the hyperparameters λ and σ: S7 and S8."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy.stats import rankdata

from contime.evaluation.bootstrap import Estimate
from contime.study.analysis.claims import Finding, Part
from contime.study.analysis.curves import Curves
from contime.study.analysis.results import Key, Results
from contime.study.analysis.verdicts import Criterion, within
from contime.study.names import in_list
from contime.study.papers.stop_and_hop.claims.comparing import (
    area_parts,
    beats_chance,
    beside,
    paper_claim,
    stop_and_hop,
)
from contime.study.papers.stop_and_hop.published import LAMBDA_SETS, METHOD

STEADY = -0.8
SIGMAS, ROBUST = (0.01, 0.1), 0.03
IN_PLACE = "pooled Walking in place of Running"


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
        if key.method == METHOD and key.variant.startswith(prefix)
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


CLAIMS = [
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
