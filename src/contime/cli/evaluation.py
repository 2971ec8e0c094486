"""What the `evaluate` commands print and write."""

import json
from pathlib import Path

from contime.atomic import write_text
from contime.cli.outputs import writable
from contime.evaluation import wording
from contime.evaluation.assessment import Assessment
from contime.evaluation.quality import TITLES

Targets = tuple[Path | None, Path | None]  # the JSON file and the page


def targets(scores: Path | None, page: Path | None, *inputs: Path | None) -> Targets:
    return scores and writable(scores, *inputs), page and writable(page, *inputs, scores)


def report(found: Assessment, where: Targets) -> None:
    """Write the JSON file and the page, if they are wanted, and print the scores."""
    scores, page = where
    html = found.page() if page else ""  # first, so that a failure to draw leaves neither file
    if scores:
        write_text(scores, json.dumps(found.to_json(), indent=2) + "\n")
    if page:
        write_text(page, html)
    print(found.headline(), "The 95% intervals take each patient as one unit.")
    print(*wording.aligned(wording.side_by_side(found.compared)), *found.remarks(), sep="\n")
    if found.subgroups:
        table = wording.headlines(found.subgroups, sizes=True)
        print("By subgroup:", *wording.aligned(table), sep="\n")
    if found.shifts:
        table = [[shift.variable, shift.description] for shift in found.shifts]
        print("Most different from training:", *wording.aligned(table), sep="\n")
    if found.against is not None:
        paired = found.against.items()
        table = [[TITLES[name], "+" * (gain >= 0) + wording.shown(gain)] for name, gain in paired]
        print(f"This model minus {found.against_name}, paired:", *wording.aligned(table), sep="\n")
