"""Scores as tables and sentences, for a terminal or a page."""

import math
from collections.abc import Mapping, Sequence

from contime.evaluation.intervals import Score
from contime.evaluation.quality import TITLES, Evaluation

FEW = 20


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
            *(f"{count:,}" for count in (sum(found.counts), found.events)[: len(counted)]),
            *(shown(found.scores[name], interval=name in bounded) for name in names),
            *[f"{found.undecided:,}"] * timed,
        ]
        for title, found in rows.items()
    ]


def differences(against: Mapping[str, Score]) -> list[list[str]]:
    """A row for each paired difference between two models."""
    return [
        [TITLES.get(name, name.replace("_", " ")), f"{'+' * (score >= 0)}{shown(score)}"]
        for name, score in against.items()
    ]


def remarks(found: Evaluation) -> list[str]:
    """Sentences that put the scores in context: counts, baselines and cautions."""
    each = zip(found.classes, found.correct, found.counts, strict=True)
    said = ["Labelled correctly: " + ", ".join(f"{c!r} {k}/{n}" for c, k, n in each) + "."]
    if found.event is None:
        majority = max(found.counts) / sum(found.counts)
        said.append(f"Always answering the commonest class has accuracy {majority:.3f}.")
    else:
        share = found.counts[found.event] / sum(found.counts)
        said.append(f"The event is {found.classes[found.event]!r}, with a rate of {share:.3f}.")
        if found.threshold is not None:
            said.append(f"{found.flagged:,} were flagged, at a threshold of {found.threshold:.3g}.")
    if found.undecided:
        said.append(
            f"{found.undecided:,} series ended undecided. None of them counts as flagged or as "
            "right, since a live system cannot know that a row is the last."
        )
    if absent := [c for c, count in zip(found.classes, found.counts, strict=True) if not count]:
        said.append(f"Caution: there is no example of {', '.join(map(repr, absent))} here.")
    elif min(found.counts) < FEW:
        said.append(
            f"Caution: the rarest class has only {min(found.counts)} here, so the scores are rough."
        )
    if found.flagged == 0:
        said.append("Caution: nobody was flagged at this operating point.")
    if found.auroc is not None and found.auroc.low <= 0.5:
        said.append("Caution: the AUROC is not clearly above chance (0.5).")
    return said


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lay out a table for a terminal, with users' control characters escaped."""
    rows = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
