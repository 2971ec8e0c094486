"""What the README quotes from the snapshot."""

import pandas as pd

from contime.study.report import markup
from contime.study.report.results import Results
from contime.study.report.summary import (
    claim_groups,
    finding_text,
    findings,
    footnote,
    stand_in_mark,
)
from contime.study.verdicts import VERDICTS


def summary(results: Results, way: str) -> str:
    """The overview, the verdicts and the findings. `way` leads from the README to the snapshot."""
    shown = [verdict for verdict in VERDICTS if verdict in set(results.claims["verdict"])]

    def marked(claims: pd.DataFrame) -> str:
        return " ".join(c["id"] + stand_in_mark(results, c) for _, c in claims.iterrows()) or "–"

    rows = [
        [title, *(marked(claims[claims["verdict"] == verdict]) for verdict in shown)]
        for title, claims in claim_groups(results).items()
    ]
    parts = [
        f"[![Trade-off curves and verdicts](<{way}/figures/overview.png>)](<{way}/README.md>)",
        markup.table(["Claims", *(verdict.capitalize() for verdict in shown)], rows),
        f"† Implied by a paper, but not stated in it. {footnote(results)}",
        "\n".join(f"- {finding_text(finding)}" for _, finding in findings(results).iterrows()),
    ]
    return "\n\n".join(filter(None, parts))
