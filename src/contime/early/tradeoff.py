"""The plot of held-out quality against earliness."""

from matplotlib.figure import Figure

from contime.early.assessment import Assessment

_METHOD, _PRESET = "#0072B2", "#666666"


def draw(assessment: Assessment, horizon: str) -> Figure:
    figure = Figure(figsize=(6.4, 4.2), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.plot(
        *zip(*assessment.preset_curve, strict=True),
        color=_PRESET,
        linestyle="--",
        label="preset halting, same classifier",
    )
    if len(assessment.curve) > 1:
        axes.plot(
            *zip(*assessment.curve, strict=True),
            color=_METHOD,
            marker=".",
            label=f"{assessment.method} at other values of earliness",
        )
    low, high = assessment.quality.auroc_interval
    axes.vlines(assessment.halt_time, low, high, color=_METHOD)
    axes.plot(
        assessment.halt_time,
        assessment.quality.auroc,
        "o",
        color=_METHOD,
        markersize=8,
        label=f"{assessment.method} as requested, with its 95% interval",
    )
    axes.set(
        xlim=(-0.02, 1.02),
        xlabel=f"Mean halt time (fraction of the horizon, {horizon})",
        ylabel="AUROC",
        title=f"{sum(assessment.quality.counts):,} held-out series: up and left is better",
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right", frameon=False)
    return figure
