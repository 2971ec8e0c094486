"""Draw when Stop&Hop halts (the paper's Figures 5 and 8b), and what its hop gains and saves."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.names import knob_text, metric_name, model_name
from contime.study.papers.stop_and_hop.figures.tradeoff import curve_panel, variant_style
from contime.study.papers.stop_and_hop.published import ACCURATE, HOP_VARIANTS, METHOD, SYNTHETIC
from contime.study.report.results_folder import ResultsFolder

_VARIANTS = ("main", *HOP_VARIANTS)


def against_lambda(results: ResultsFolder, table: pd.DataFrame) -> Figure:
    datasets = table.groupby(["dataset", "variant"], sort=False)
    fig, axes = theme.panels(datasets.ngroups, size=(4.6, 2.4))
    for ax, ((dataset, variant), points) in zip(axes, datasets, strict=True):
        for metric, colour, marker in ("halt_time", theme.BLACK, "o"), ("accuracy", theme.RED, "s"):
            rows = where(points, metric=metric).sort_values("knob")
            look: dict[str, Any] = {"color": colour, "marker": marker, "label": metric_name(metric)}
            ax.errorbar(rows["knob"], rows["value"], rows["spread"].fillna(0), capsize=2, **look)
            theme.band(ax, rows["knob"], rows, colour)
        # A logarithmic axis that also has room for λ = 0.
        least = points.loc[points["knob"] > 0, "knob"].to_numpy().min(initial=1)
        ax.set_xscale("symlog", linthresh=least)
        ax.set_xlim(left=points["knob"].min() - least / 3)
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


def _datasets(table: pd.DataFrame) -> list[str]:
    varied = set(where(table, variant=HOP_VARIANTS)["dataset"])
    return [name for name in (*SYNTHETIC, "physionet") if name in varied]


def hop_mean(results: ResultsFolder, table: pd.DataFrame) -> Figure | None:
    if not (datasets := _datasets(table)):
        return None
    fig, axes = theme.panels(len(datasets), size=(3.3, 2.3))
    for ax, dataset in zip(axes, datasets, strict=True):
        for variant in ("main", "released", *HOP_VARIANTS):
            if len(rows := where(table, dataset=dataset, variant=variant)):
                look = variant_style(variant)
                ax.plot(rows["epoch"], rows["value"], markevery=0.15, **look)
                theme.band(ax, rows["epoch"], rows, look["color"], "Middle half of the models")
        ax.set(title=results.title(dataset), xlabel="Epoch", ylabel="Hop mean")
        ax.locator_params(axis="x", integer=True, nbins=5)
    return theme.finish(fig)


def hops(results: ResultsFolder, curves: pd.DataFrame, decisions: pd.DataFrame) -> Figure | None:
    if not (datasets := _datasets(decisions)):
        return None
    styles = {("preset", "main"): theme.style("preset")}
    styles |= {(METHOD, variant): variant_style(variant) for variant in _VARIANTS}
    fig, axes = theme.panels(len(datasets) + 1, size=(3.3, 2.9))
    for ax, dataset in zip(axes, datasets, strict=False):
        curve_panel(ax, results, where(curves, dataset=dataset), styles)
    _decisions(axes[-1], results, where(decisions, dataset=SYNTHETIC))
    return theme.finish(fig)


def _decisions(ax: Axes, results: ResultsFolder, table: pd.DataFrame) -> None:
    datasets = list(table["dataset"].unique())
    for shift, variant in zip(np.linspace(-0.3, 0.3, len(_VARIANTS)), _VARIANTS, strict=True):
        if len(rows := where(table, variant=variant)):
            look = variant_style(variant) | {"label": None}
            theme.dots(ax, rows, rows["dataset"].map(datasets.index) + shift, **look)
    theme.name_rows(ax, list(map(results.title, datasets)))
    ax.set(title=f"On first reaching accuracy {ACCURATE}", xlabel="Decisions per series")
    ax.set_xlim(left=0)
