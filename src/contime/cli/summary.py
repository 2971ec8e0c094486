"""What `fit` prints about the held-out data."""

from collections.abc import Sequence

from contime.data.readers.messages import listed
from contime.early.assessment import Assessment
from contime.early.predictor import Predictor
from contime.holdout import Quality

_SCORES = ["AUROC (95% interval)", "accuracy", "balanced accuracy"]
_FEW = 20


def early_summary(predictor: Predictor, found: Assessment, wanted: float) -> str:
    from contime.early.lookahead.model import LookaheadModel  # Numba, which notes do not need

    timeline = predictor.timeline

    def halt(share: float) -> str:
        return f"{share:.2f} ({timeline.duration(share * timeline.horizon)})"

    origin = "each series' first time" if timeline.origin == "first" else "time 0"
    lines = [
        f"Horizon: {timeline.duration(timeline.horizon)}, counted from {origin}. "
        f"Variables: {len(predictor.variables)}.",
        f"On {sum(found.quality.counts):,} held-out series, used neither to fit nor to tune:",
        *_aligned(
            ["", "mean halt", *_SCORES],
            [found.method, halt(found.halt_time), *_scores(found.quality)],
            ["preset halting", halt(found.halt_time), *_scores(found.preset)],
            ["waiting to the end", halt(found.waiting_halt_time), *_scores(found.waiting)],
        ),
        f"{found.stopped:.0%} were stopped before their data ended.",
        *_remarks(found.quality, predictor.classes),
    ]
    if abs(found.halt_time - wanted) > 0.05:
        lines.append(f"Caution: the mean halt is {found.halt_time:.2f}, not the {wanted:g} wanted.")
    if isinstance(predictor.model, LookaheadModel) and predictor.model.policy.hasty_share:
        lines.append(
            "Caution: no single rule has this mean halt, so a lottery by id stops "
            f"{predictor.model.policy.hasty_share:.0%} of the series sooner. "
            "A higher --earliness may avoid it."
        )
    return "\n".join(lines)


def text_summary(method: str, quality: Quality, classes: Sequence[object]) -> str:
    lines = [
        f"On {sum(quality.counts):,} held-out notes, used neither to fit nor to tune:",
        *_aligned(["", *_SCORES], [method, *_scores(quality)]),
        *_remarks(quality, classes),
    ]
    return "\n".join(lines)


def _scores(quality: Quality) -> list[str]:
    low, high = quality.auroc_interval
    return [
        f"{quality.auroc:.3f} ({low:.3f} to {high:.3f})",
        f"{quality.accuracy:.3f}",
        f"{quality.balanced_accuracy:.3f}",
    ]


def _remarks(quality: Quality, classes: Sequence[object]) -> list[str]:
    rows = list(zip(classes, quality.recall, quality.counts, strict=True))
    found = ", ".join(f"{name!r} {round(recall * n)}/{n}" for name, recall, n in rows)
    remarks = [
        f"Labelled correctly: {found}.",
        f"Always answering the commonest class has accuracy {quality.majority_accuracy:.3f}.",
    ]
    if min(quality.counts) < _FEW:
        remarks.append(
            f"Caution: the rarest class has only {min(quality.counts)} held out, "
            "so the scores are rough and the interval may be too narrow."
        )
    if quality.auroc_interval[0] <= 0.5:
        remarks.append("Caution: the AUROC is not clearly above chance (0.5).")
    rare = max(quality.counts) / 3
    if missed := [name for name, recall, n in rows if recall < 0.25 and n < rare]:
        remarks.append(f"Rare classes are seldom the likeliest ({listed(missed)}): see --balanced.")
    return remarks


def _aligned(*rows: list[str]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
