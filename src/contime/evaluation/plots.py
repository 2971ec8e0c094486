"""Plot an evaluation's trade-off curve and its calibration."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from contime.evaluation.quality import Evaluation

Curve = Sequence[tuple[float, float]]  # (mean halt time, AUROC)
_MODEL, _REFERENCE = "#0072B2", "#666666"


def tradeoff(found: Evaluation, curve: Curve, preset_curve: Curve, horizon: str) -> Figure:
    """Plot AUROC against the mean halt time, for the model and for preset halting."""
    figure, axes = _canvas(f"Mean halt time (fraction of the horizon, {horizon})", "AUROC")
    if preset_curve:
        axes.plot(*zip(*preset_curve, strict=True), "--", color=_REFERENCE, label="preset halting")
    if curve:
        axes.plot(*zip(*curve, strict=True), ".-", color=_MODEL, label="at another earliness")
    if found.auroc is not None and found.halt_time is not None:
        axes.vlines(found.halt_time, found.auroc.low, found.auroc.high, color=_MODEL)
        label = "this model, 95% interval"
        axes.plot(found.halt_time, found.auroc, "o", color=_MODEL, markersize=9, label=label)
    axes.set_xlim(-0.02, 1.02)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def calibration(found: Evaluation) -> Figure:
    """Plot each bin's observed share, with its interval, against its mean probability."""
    figure, axes = _canvas("Predicted probability", "Observed share")
    top = max((max(part.predicted, part.high) for part in found.calibration), default=1)
    axes.plot([0, top], [0, top], ":", color="black", linewidth=1)
    if found.calibration:
        predicted, observed, low, high, _ = zip(*found.calibration, strict=True)
        axes.vlines(predicted, low, high, color=_MODEL, linewidth=1)
        axes.plot(predicted, observed, "o", color=_MODEL, markersize=5)
    return figure


def _canvas(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.8, 3.6), dpi=200, layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes
