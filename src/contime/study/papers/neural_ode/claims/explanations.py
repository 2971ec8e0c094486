"""Judge the paper's claims on word saliency and on attractors: N6, N8 and N18."""

import numpy as np
import pandas as pd

from contime.study.analysis.claims import Claim, Finding, Part
from contime.study.analysis.results import Key, Results
from contime.study.analysis.tables import where
from contime.study.analysis.verdicts import BEATS, HOLDS, INCONCLUSIVE, NOT_RUN, Bounded, Criterion
from contime.study.names import counted, method_name
from contime.study.papers.neural_ode.claims.models import finding, ode_on, over_seeds
from contime.study.papers.neural_ode.published import ENCODERS, ODE, OURS
from contime.study.papers.neural_ode.tables import dynamics, saliency
from contime.study.papers.neural_ode.tables.scores import undertrained

MOST = 0.9  # of each class must reach its attractor
AS_FAITHFUL = Criterion(least=-0.02)
DELETED = {"top": "the top five", "matched": "five of like frequency", "random": "five at random"}


def saliency_decides(results: Results) -> Finding:
    key = ode_on(results, "admission")
    moved = saliency.moved(results, key)
    text = f"The test has {len(results.probe('deletion', **key._asdict())):,} notes."
    beside = [
        Part(f"change in probability from deleting {words}", moved[name])
        for name, words in DELETED.items()
    ]
    part = Part("extra change in probability from top words", moved[saliency.FAITHFULNESS], BEATS)
    return finding(results, key, [part], text, beside=beside)


def as_faithful(results: Results) -> Finding:
    key = ode_on(results, "admission")
    ours = saliency.moved(results, key)[saliency.FAITHFULNESS]
    notes = results.probe("deletion", dataset=key.dataset)
    parts, told = [], [f"The top words move the neural ODE's probability {ours.text()} further."]
    for kind, methods in {"an LSTM": ["lstm"], "a pretrained encoder": ENCODERS}.items():
        if (found := where(notes, method=methods)).empty:
            parts.append(Part(f"faithfulness less {kind}'s", Bounded(np.nan), AS_FAITHFUL, NOT_RUN))
            told.append(f"The saliency of {kind} was not measured.")
        for method in found["method"].unique():
            rival, name = Key(key.dataset, method), method_name(method)
            theirs = saliency.moved(results, rival)[saliency.FAITHFULNESS]
            gap = saliency.moved(results, key, beside=rival)[saliency.FAITHFULNESS] - theirs
            weak = undertrained(results, rival)
            measure = f"faithfulness less {name}'s"
            parts.append(Part(measure, gap, AS_FAITHFUL, INCONCLUSIVE if weak else ""))
            caveat = ", but it is undertrained and decides nothing" * weak
            told.append(f"For {name} the same measure is {theirs.text()}{caveat}.")
    return finding(results, key, parts, " ".join(told), at_chance=BEATS.verdict(ours) != HOLDS)


def _attracted(seeds: pd.DataFrame) -> Part:
    mean = over_seeds(seeds["attracted"])
    share = Bounded(*np.clip([mean.value, mean.low, mean.high], 0, 1))
    return Part("share of a class that reaches an attractor", share, Criterion(least=MOST))


def attractors(results: Results) -> Finding:
    seeds = dynamics.attractors(results.probe("rest", dataset="moons", method=ODE))
    key = Key("moons", ODE)
    beside = [Part("accuracy", results.score(key, "accuracy"))] if key in results else []
    text = (
        f"Over {counted(len(seeds), 'seed')}, {seeds['resting'].mean():.0%} of states come to "
        f"rest and {seeds['returning'].mean():.0%} undo a nudge. A ReLU field is never negative, "
        "so no weights can pull a state back after a nudge up or to the right."
    )
    if len(ours := where(results.probe("rest"), dataset="moons", method=OURS)):
        share = _attracted(dynamics.attractors(ours)).estimate
        beside.append(Part("the share for our latent-ode, whose field can point any way", share))
    return Finding([_attracted(seeds)], text, ["moons"], beside=beside)


CLAIMS = [
    Claim(
        "N6",
        "Saliency shows the words that decide (Table 2)",
        saliency_decides,
        paper="five words a class, untested",
        test="Deleting a note's top five words moves the prediction more than deleting five of "
        "its other words of like frequency.",
        figure="node-deletion",
    ),
    Claim(
        "N8",
        "The vector field explains decisions through attractors (Fig. 1)",
        attractors,
        paper="a picture, untested",
        test=f"On a 2-D task, {MOST:.0%} of each class flows to a point of its own, to which "
        "perturbed states return.",
        figure="node-field",
    ),
    Claim(
        "N18",
        "Its saliency is as faithful as an LSTM's and a pretrained encoder's (4.1.1)",
        as_faithful,
        paper="implied",
        test=f"N6's measure is within {-AS_FAITHFUL.least} of theirs, or above.",
        figure="node-deletion",
        ours_check=True,
    ),
]
