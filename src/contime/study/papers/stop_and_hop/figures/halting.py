"""When Stop&Hop halts: against λ (the paper's Figure 5) and against the signals (Figure 8)."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.names import knob_text, metric_name
from contime.study.papers.stop_and_hop.figures.tradeoff import curve_panel
from contime.study.report.results_folder import ResultsFolder


def against_lambda(results: ResultsFolder, table: pd.DataFrame) -> Figure:
    datasets = where(table, variant="main").groupby("dataset", sort=False)
    fig, axes = theme.panels(datasets.ngroups)
    for ax, (dataset, points) in zip(axes, datasets, strict=True):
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
        ax.set(title=theme.literal(results.title(str(dataset))), ylim=(-0.04, 1.04))
        ax.set(xlabel="λ, the weight of earliness", ylabel="Accuracy; share of timeline")
    return theme.finish(fig)


def bimodal(results: ResultsFolder, curves: pd.DataFrame, halting: pd.DataFrame) -> Figure:
    fig, (left, right) = theme.panels(2, size=(5.0, 3.3))
    curve_panel(left, results, where(curves, dataset="bimodal"))
    left.set_title("(a) BiModal: the trade-off")
    # The rivals' halts would bury the signal times, which are the point of this panel.
    for (line, variant), rows in halting.groupby(["line", "variant"], sort=False):
        if look := _look(line, variant, rows.get("knob", rows["time"]).iloc[0]):
            right.step(rows["time"], rows["value"], where="post", **look)
    right.set(title="(b) BiModal: when series halt", ylabel="Share of series halted")
    right.set_xlabel("Time (share of timeline)")
    return theme.finish(fig)


def _look(line: str, variant: str, knob: float) -> dict[str, Any] | None:
    name = f"{'Released' if variant == 'released' else 'Stop&Hop'}, λ = {knob_text(knob)}"
    colour = theme.ORANGE if variant == "released" else theme.BLACK
    looks: dict[str, dict[str, Any]] = {
        "signal": {"label": "Signal times", "color": theme.PINK, "linewidth": 4},
        "published": {"label": f"{name} (the paper's)", "color": colour},
        "closest": {"label": f"{name} (closest)", "color": colour, "linestyle": ":"},
    }
    return looks.get(line)
