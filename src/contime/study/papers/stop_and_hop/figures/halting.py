"""Draw when Stop&Hop halts: against λ (the paper's Figure 5) and the signals (Figure 8b)."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.names import knob_text, metric_name, model_name
from contime.study.report.results_folder import ResultsFolder


def against_lambda(results: ResultsFolder, table: pd.DataFrame) -> Figure:
    datasets = table.groupby(["dataset", "variant"], sort=False)
    fig, axes = theme.panels(datasets.ngroups, size=(4.6, 2.4))
    for ax, ((dataset, variant), points) in zip(axes, datasets, strict=True):
        for metric, colour, marker in (
            ("halt_time", theme.BLACK, "o"),
            ("accuracy", theme.ORANGE, "s"),
        ):
            rows = where(points, metric=metric).sort_values("knob")
            look: dict[str, Any] = {"color": colour, "marker": marker, "label": metric_name(metric)}
            ax.errorbar(rows["knob"], rows["value"], rows["spread"].fillna(0), capsize=2, **look)
            theme.band(ax, rows["knob"], rows, colour)
        positive = points.loc[points["knob"] > 0, "knob"]
        if len(positive) == len(points):
            ax.set_xscale("log")
        elif len(positive):
            ax.set_xscale("symlog", linthresh=positive.min())
            ax.set_xlim(left=-positive.min() / 3)
        ax.set(title=f"{theme.literal(results.title(dataset))}: {variant}", ylim=(-0.04, 1.04))
        ax.set(xlabel="λ, the weight of earliness", ylabel="Accuracy; share of timeline")
    return theme.finish(fig)


def bimodal(results: ResultsFolder, halting: pd.DataFrame) -> Figure:
    models = halting.groupby(["method", "variant", "line"], sort=False)
    fig, axes = theme.panels(models.ngroups, size=(4.6 if models.ngroups != 3 else 3.3, 2.6))
    for ax, ((method, variant, line), points) in zip(axes, models, strict=True):
        for mode, colour, dash in ("early", theme.BLUE, "-"), ("late", theme.ORANGE, "--"):
            rows = where(points, signals=mode)
            look: dict[str, Any] = {"where": "post", "color": colour}
            label = f"{mode.capitalize()} signals"
            ax.step(rows["time"], rows["signalled"], lw=5, alpha=0.3, label=label, **look)
            ax.step(
                rows["time"], rows["halted"], ls=dash, label=f"Halts after {mode} signals", **look
            )
        knob, distance = points[["knob", "distance"]].iloc[0]
        which = "the paper's" if line == "published" else "the closest"
        told = f"λ = {knob_text(knob)}, {which}: distance {distance:.2f}"
        ax.set(title=f"{model_name(method, variant)}\n{told}", xlabel="Time (share of timeline)")
        ax.set_ylabel("Share of series so far")
    return theme.finish(fig)
