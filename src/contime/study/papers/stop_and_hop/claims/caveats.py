"""Add to each finding whether thin data or short training may have caused its verdict."""

import pandas as pd

from contime.evaluation.bootstrap import FEWEST_UNITS
from contime.study.analysis.claims import Finding, Test
from contime.study.analysis.results import Results
from contime.study.analysis.tables import where
from contime.study.analysis.verdicts import FAILS
from contime.study.names import counted
from contime.study.papers.stop_and_hop.published import METHOD, STILL_FALLING
from contime.study.papers.stop_and_hop.tables.training import training


def with_caveats(test: Test) -> Test:
    def decide(results: Results) -> Finding:
        found = test(results)
        if results.preferred != "main":
            return found
        longer = test(results.preferring("longer"))
        return found.adding(
            _thin(results, found), _learning(results, found), _longer(found, longer)
        )

    return decide


def _thin(results: Results, found: Finding) -> str:
    return " ".join(
        f"The test windows of {results.info(name).title} come from {counted(units, 'episode')} of "
        f"the activity. An interval needs {FEWEST_UNITS}, so its values only describe."
        for name in found.datasets
        if (units := results.bootstrap(name).units) < FEWEST_UNITS
    )


def _learning(results: Results, found: Finding) -> str:
    table = results.once(("", "training"), lambda: pd.DataFrame(training(results)))
    rows = where(table, method=METHOD, variant="main", dataset=[*found.datasets])
    if found.verdict != FAILS or rows.empty or "still_falling" not in rows:
        return ""
    return (
        f"Training: {rows['diverged'].sum()} of these {rows['models'].sum()} Stop&Hop models "
        f"diverged, and {rows['still_falling'].mean():.0%} lowered their validation loss by more "
        f"than {STILL_FALLING} in the last quarter of their epochs."
    )


def _longer(found: Finding, longer: Finding) -> str:
    """The parts that the variant `longer` changes; of a refuted claim, those that refute it."""
    refuted = found.verdict == FAILS
    changed = [
        after
        for before, after in zip(found.parts, longer.parts, strict=True)
        if after.text(9) != before.text(9) and (before.verdict == FAILS or not refuted)
    ]
    if not changed:
        return "This failure was not checked against models trained for more epochs." * refuted
    part = Finding(changed, "").deciding
    cause = " So training may be the cause." * (refuted and part.verdict != FAILS)
    return f"Trained for longer: {part.verdict} ({part.measure}, {part.text()}).{cause}"
