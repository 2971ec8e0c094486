"""Scores as tables, for a terminal or a page."""

import math
from collections.abc import Mapping, Sequence

from contime.evaluation.intervals import Score
from contime.evaluation.quality import TITLES, Evaluation

FEW = 20  # examples of a class, below which scores are rough


def shown(score: Score | None, interval: bool = True) -> str:
    """Format a score, such as `0.821 (0.803 to 0.838)`."""
    if score is None:
        return "–"
    if not interval or math.isnan(score.low):
        return f"{score:.3f}"
    return f"{score:.3f} ({score.low:.3f} to {score.high:.3f})"


def side_by_side(columns: Mapping[str, Evaluation]) -> list[list[str]]:
    """Make a table with a column for each evaluation, and a row for each score that one has."""
    rows = [
        [title, *(shown(found.scores[name]) for found in columns.values())]
        for name, title in TITLES.items()
        if any(found.scores[name] is not None for found in columns.values())
    ]
    if any(found.halt_time is not None for found in columns.values()):
        rows.append(["undecided", *(f"{found.undecided:,}" for found in columns.values())])
    return [["", *columns], *rows]


def headlines(rows: Mapping[str, Evaluation], sizes: bool = False) -> list[list[str]]:
    """Make a table with a row of the main scores for each evaluation.

    With `sizes`, as for subgroups, it has counts and the intervals of the flags too.
    """
    first = next(iter(rows.values()))
    timed, binary = first.halt_time is not None, first.event is not None
    names = ["halt_time"] * timed + ["auroc"]
    names += ["sensitivity", "alarm_rate", "alarms_per_day"] if binary else ["accuracy"]
    names += ["balanced_accuracy", "lead_time"]
    names = [name for name in names if any(f.scores[name] is not None for f in rows.values())]
    bounded = ["auroc", *["sensitivity", "alarm_rate", "alarms_per_day", "accuracy"] * sizes]
    titles = [TITLES[name] + " (95% interval)" * (name == "auroc") for name in names]
    counted = ["size", "events"][: sizes * (1 + binary)]
    return [["", *counted, *titles, *["undecided"] * timed]] + [
        [
            title,
            *(f"{count:,}" for count in (found.size, found.events)[: len(counted)]),
            *(shown(found.scores[name], interval=name in bounded) for name in names),
            *[f"{found.undecided:,}"] * timed,
        ]
        for title, found in rows.items()
    ]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lay out a table for a terminal, with users' control characters escaped."""
    rows = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
