"""Draw what becomes of Stop&Hop's hop in training, and what it gains and saves."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.papers.stop_and_hop.figures.tradeoff import curve_panel, variant_styles
from contime.study.papers.stop_and_hop.published import ACCURATE, HOP_VARIANTS, SYNTHETIC
from contime.study.report.results_folder import ResultsFolder

_VARIANTS = ("main", *HOP_VARIANTS)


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
                look = theme.variant_style(variant)
                ax.plot(rows["epoch"], rows["value"], markevery=0.15, **look)
                theme.band(ax, rows["epoch"], rows, look["color"], "quartiles")
        ax.set(title=results.title(dataset), xlabel="Epoch", ylabel="Hop mean")
        ax.locator_params(axis="x", integer=True, nbins=5)
    return theme.finish(fig)


def hops(results: ResultsFolder, curves: pd.DataFrame, decisions: pd.DataFrame) -> Figure | None:
    if not (datasets := _datasets(decisions)):
        return None
    styles = {("preset", "main"): theme.style("preset")} | variant_styles(*_VARIANTS)
    fig, axes = theme.panels(len(datasets) + 1, size=(3.3, 2.9))
    for ax, dataset in zip(axes, datasets, strict=False):
        curve_panel(ax, results, where(curves, dataset=dataset), styles)
    _decisions(axes[-1], results, where(decisions, dataset=SYNTHETIC))
    return theme.finish(fig)


def _decisions(ax: Axes, results: ResultsFolder, table: pd.DataFrame) -> None:
    datasets = list(table["dataset"].unique())
    for shift, variant in zip(np.linspace(-0.3, 0.3, len(_VARIANTS)), _VARIANTS, strict=True):
        if len(rows := where(table, variant=variant)):
            look = theme.variant_style(variant) | {"label": None}
            theme.dots(ax, rows, rows["dataset"].map(datasets.index) + shift, **look)
    theme.name_rows(ax, list(map(results.title, datasets)))
    ax.set(title=f"On first reaching accuracy {ACCURATE}", xlabel="Decisions per series")
    ax.set_xlim(left=0)
