"""The eleven claims, each with its test."""

from functools import partial

from contime.study.early.claims import real, sensitivity, synthetic
from contime.study.early.claims.parts import Test
from contime.study.early.paper import PHYSIONET_AUROC, SYNTHETIC
from contime.study.verdicts import Claim

_AREA = "The area under Stop&Hop's AUROC against halting time beats E-GRU's and EARLIEST's."


def _claim(name: str, claim: str, paper: str, figure: str, *datasets: str, test: str) -> Claim:
    return Claim(name, claim, paper, test=test, figure=figure, datasets=datasets)


CLAIMS: list[tuple[Claim, Test]] = [
    (
        _claim(
            "S1",
            "Best trade-off on PhysioNet",
            "highest curve",
            "early-real",
            "physionet",
            test=_AREA,
        ),
        real.best_on_physionet,
    ),
    (
        _claim(
            "S2",
            "Best trade-off on Walking",
            "highest curve; perfect in the end",
            "early-real",
            "walking",
            test=_AREA,
        ),
        partial(real.best_on_activity, dataset="walking"),
    ),
    (
        _claim(
            "S3",
            "Best trade-off on Running",
            "highest curve; perfect in the end",
            "early-real",
            "running",
            test=_AREA,
        ),
        partial(real.best_on_activity, dataset="running"),
    ),
    (
        _claim(
            "S4",
            f"PhysioNet AUROC is about {PHYSIONET_AUROC}",
            f"{PHYSIONET_AUROC}",
            "early-real",
            "physionet",
            test=f"The latest-halting point is within {real.CLOSE} of {PHYSIONET_AUROC}, or above.",
        ),
        real.physionet_auroc,
    ),
    (
        _claim(
            "S5",
            "Methods converge at full length",
            "the curves meet",
            "early-real",
            "physionet",
            test=f"The latest points of the paper's three methods are within {real.CLOSE} of each "
            "other.",
        ),
        real.convergence,
    ),
    (
        _claim(
            "S6",
            "AUROC saturates early, Walking first",
            "40 minutes (Walking), 60 (Running)",
            "early-real",
            "walking",
            "running",
            test=f"On both sets Stop&Hop comes within {real.NEAR_TOP} of its top before "
            f"{real.SATURATED_BY} minutes, on Walking first.",
        ),
        real.saturates,
    ),
    (
        _claim(
            "S7",
            "Raising λ lowers halting time and accuracy",
            "both fall steadily",
            "early-lambda",
            "running",
            test=f"On Running, Spearman's ρ with λ is at most −{-sensitivity.STEADY} for both.",
        ),
        sensitivity.lambda_controls,
    ),
    (
        _claim(
            "S8",
            "Results are robust to σ",
            "largely robust",
            "early-sigma",
            "running",
            "bimodal",
            test=f"On each set, the areas for σ from {sensitivity.SIGMAS[0]} to "
            f"{sensitivity.SIGMAS[1]} of the timeline are within {sensitivity.ROBUST} of each "
            "other.",
        ),
        sensitivity.robust_to_sigma,
    ),
    (
        _claim(
            "S9",
            "Beats preset halting on the synthetic sets",
            "clearly higher accuracy",
            "early-synthetic",
            *SYNTHETIC,
            test="The area under accuracy against halting time beats Preset's on each set.",
        ),
        synthetic.beats_preset,
    ),
    (
        _claim(
            "S10",
            "Halts later when signals come later",
            "later on Late, earlier on Early",
            "early-synthetic",
            "early",
            "uniform",
            "late",
            test=f"At the earliest point with accuracy of {synthetic.ACCURATE} or more, halting "
            "times order as Early, Uniform, Late.",
        ),
        synthetic.follows_signals,
    ),
    (
        _claim(
            "S11",
            "Halts match BiModal's signals at λ = 3e-6",
            "an almost perfect match",
            "early-bimodal",
            "bimodal",
            test=f"The Kolmogorov–Smirnov distance from the halting times to the signal times, "
            f"rounded up to the embedding grid, is at most {synthetic.MATCHING}.",
        ),
        synthetic.matches_signals,
    ),
]
