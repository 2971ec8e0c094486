"""Running each claim's test, and asking of a failure whether it is ours."""

from contextlib import suppress

import pandas as pd

from contime.study.early.claims.parts import Finding, Test
from contime.study.early.claims.register import CLAIMS
from contime.study.early.evidence.study import NotRun, Study
from contime.study.early.evidence.training import STILL_FALLING, training_rows
from contime.study.early.paper import METHOD
from contime.study.report.names import listed
from contime.study.statistics import FEWEST_UNITS
from contime.study.verdicts import FAILS, Claim


def decide(study: Study) -> list[Claim]:
    return [_decided(study, claim, test) for claim, test in CLAIMS]


def _decided(study: Study, claim: Claim, test: Test) -> Claim:
    try:
        finding = test(study)
    except NotRun as absent:
        return claim.not_run(str(absent))
    sentences = [*_too_few_units(study, claim), finding.evidence]
    if finding.verdict == FAILS:
        sentences += [*_learning(study, claim), _trained_longer(study, test, finding)]
    return claim.decided(
        finding.verdict,
        finding.deciding.estimate,
        data=study.data_text(claim.datasets),
        measure=finding.deciding.measure,
        evidence=" ".join(sentences),
    )


def _too_few_units(study: Study, claim: Claim) -> list[str]:
    units = {study.title(name): study.experiment(name).bootstrap.units for name in claim.datasets}
    few = [f"{count} on {title}" for title, count in units.items() if count < FEWEST_UNITS]
    why = (
        f"An interval needs {FEWEST_UNITS} independent episodes of each class in the test data, "
        f"and the rarer class has {listed(few)}."
    )
    return [why] if few else []


def _learning(study: Study, claim: Claim) -> list[str]:
    runs = [
        run
        for run in study.runs
        if run.dataset in claim.datasets and (run.method, run.variant) == (METHOD, "main")
    ]
    rows = pd.DataFrame(training_rows(runs))
    if "still_falling" not in rows:
        return []
    return [
        f"Training: {rows['diverged'].sum()} of these {rows['models'].sum()} Stop&Hop models "
        f"diverged, and {rows['still_falling'].mean():.0%} lowered their validation loss by more "
        f"than {STILL_FALLING} in the last quarter of their epochs."
    ]


def _trained_longer(study: Study, test: Test, finding: Finding) -> str:
    """The same test on the variant `longer`, if that changes any model that the test reads."""
    with suppress(NotRun):
        again = test(study.trained_longer())
        part = next(p for p in again.parts if p.measure == finding.deciding.measure)
        if part.estimate.draws.tobytes() != finding.deciding.estimate.draws.tobytes():
            found = f"{again.verdict} ({part.measure}: {part.estimate.text()})"
            if again.verdict == FAILS:
                return f"Trained for longer, it still {found}."
            return (
                f"Trained for longer, the verdict becomes: {found}. So training may be the cause."
            )
    return "This run has no longer training to check the failure against."
