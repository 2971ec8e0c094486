"""The findings of this half for the report's first screen, worded by their verdicts."""

import pandas as pd

from contime.study.node import published
from contime.study.node.estimates import Key
from contime.study.node.evidence import Evidence
from contime.study.node.summaries.scores import LINEAR, ODE
from contime.study.verdicts import FAILS, HOLDS, INCONCLUSIVE, Claim

# Claim → headline by verdict, most important first.
HEADLINES = {
    "N10": {
        HOLDS: "MRI accuracy carries over to new patients",
        FAILS: "MRI accuracy does not carry over to new patients",
        INCONCLUSIVE: "MRI accuracy on new patients is uncertain",
    },
    "N2": {
        HOLDS: "The neural ODE leads logistic regression by {ours:.3f} in accuracy",
        FAILS: "The neural ODE does not beat logistic regression",
        INCONCLUSIVE: "The neural ODE is not shown to beat logistic regression",
    },
    "N7": {
        HOLDS: "Triage notes predict admission as well as whole visits",
        FAILS: "Admission scores depend on when the note was written",
        INCONCLUSIVE: "Hindsight's share of the admission score is uncertain",
    },
}


def _text(claim: Claim, evidence: Evidence) -> str:
    dataset = claim.datasets[0]
    where = evidence.roles.label(dataset)

    def score(metric: str, method: str = ODE, variant: str = "main") -> str:
        return f"{evidence.estimates.score(Key(dataset, method, variant), metric).value:.3f}"

    if claim.id == "N2":
        paper = published.TEXT["admission"]
        text = (
            f"The paper's lead in accuracy is {paper[ODE][0] - paper[LINEAR][0]:.3f}. On {where}, "
            f"our neural ODE has accuracy {score('accuracy')} and AUROC {score('auroc')}; "
            f"regression on the same words has {score('accuracy', LINEAR, 'same-words')} and "
            f"{score('auroc', LINEAR, 'same-words')}"
        )
        if Key(dataset, LINEAR) in evidence.estimates:
            wide = f"{score('accuracy', LINEAR)} and {score('auroc', LINEAR)}"
            text += f", and with its own vocabulary {wide}"
        return f"{text}."
    if claim.id == "N10":
        return (
            f"The neural ODE's balanced accuracy on {where} is {score('balanced_accuracy')} with "
            f"slices split at random, and {score('balanced_accuracy', variant='by-subject')} with "
            "whole subjects held out."
        )
    return (
        f"On {where}, AUROC is {score('auroc')} from what is known at triage, and "
        f"{score('auroc', variant='whole-visit')} once diagnoses and drugs given are added."
    )


def findings(evidence: Evidence, claims: list[Claim]) -> pd.DataFrame:
    by_id = {claim.id: claim for claim in claims}
    decided = [by_id[name] for name, words in HEADLINES.items() if by_id[name].verdict in words]
    return pd.DataFrame(
        {
            "rank": rank,
            "headline": HEADLINES[claim.id][claim.verdict].format(ours=claim.ours),
            "text": _text(claim, evidence),
            "figure": claim.figure,
            "dataset": claim.datasets[0],
        }
        for rank, claim in enumerate(decided, 1)
    )
