"""The part of the README that quotes the snapshot."""

import os
import re
from pathlib import Path

from contime.atomic import write_text
from contime.errors import InputError
from contime.study.report import markup
from contime.study.report.results import Results
from contime.study.report.summary import claim_groups, finding_text, findings
from contime.study.verdicts import VERDICTS

START, END = "<!-- results:start -->", "<!-- results:end -->"
_SECTION = re.compile(f"{START}.*?{END}", re.DOTALL)


def section(snapshot: Path, readme: Path) -> str:
    """The verdict summary, the overview and the findings, with the two markers."""
    results = Results(snapshot)
    way = Path(os.path.relpath(snapshot, readme.parent)).as_posix()
    shown = [verdict for verdict in VERDICTS if verdict in set(results.claims["verdict"])]
    rows = [
        [title, *(" ".join(claims.index[claims["verdict"] == v]) or "–" for v in shown)]
        for title, claims in claim_groups(results).items()
    ]
    parts = [
        f"[![Trade-off curves and verdicts](<{way}/figures/overview.png>)](<{way}/README.md>)",
        markup.table(["Claims", *(verdict.capitalize() for verdict in shown)], rows),
        "\n".join(f"- {finding_text(finding)}" for _, finding in findings(results).iterrows()),
    ]
    return "\n\n".join([START, *filter(None, parts), END])


def refreshed(readme: Path, snapshot: Path) -> str:
    """The README's text with its section up to date."""
    text = readme.read_text(encoding="utf-8")
    if not _SECTION.search(text):
        raise InputError(f"{readme}: no section between {START} and {END}")
    return _SECTION.sub(lambda _: section(snapshot, readme), text, count=1)


def refresh(readme: Path, snapshot: Path) -> bool:
    """Update the README if it has the section, and say whether it has."""
    quotes = readme.is_file() and START in readme.read_text(encoding="utf-8")
    if quotes:
        write_text(readme, refreshed(readme, snapshot))
    return quotes
