"""Draw curves of a score against halting time: the paper's Figures 4, 6 and 7, and others."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.names import encoder_name, metric_name, model_name
from contime.study.papers.stop_and_hop import published
from contime.study.papers.stop_and_hop.published import METHOD
from contime.study.report.results_folder import ResultsFolder

Styles = dict[tuple[str, str], dict[str, Any]]  # by method and variant
_ORDER = ["preset", "e-gru", "earliest", "lookahead", METHOD, "oracle"]  # the last lies on top
_MOST_MARKERS = 16  # on one mean curve
_VARIANTS = {  # of Stop&Hop, whose `main` has the method's own look
    "released": {"color": theme.ORANGE, "marker": "<"},
    "learned-hop": {"color": theme.SKY, "marker": ">"},
    "no-learned-hop": {"color": theme.INDIGO, "marker": "X"},
    "no-hops": {"color": theme.OLIVE, "marker": "d"},
    "time-priced": {"color": theme.RED, "marker": "P"},
}


def method_style(results: ResultsFolder, method: str) -> dict[str, Any]:
    """Give a method the same look in every figure of this run, and one that no other has."""
    return theme.style(method, results.table("early-curves")["method"].unique())


def variant_style(variant: str) -> dict[str, Any]:
    """Give the keywords for `Axes.plot` for one of Stop&Hop's own variants."""
    return theme.style(METHOD) | _VARIANTS.get(variant, {}) | {"label": model_name(METHOD, variant)}


def _mean_curve(ax: Axes, points: pd.DataFrame, **look: Any) -> None:
    """Draw a curve. A chord of AUROC across a gap is dashed, since no lottery reaches it."""
    time, value = points.sort_values(["halt_time", "value"])[["halt_time", "value"]].to_numpy().T
    gaps = (np.diff(time) > published.WIDEST_GAP) & (points["metric"].iloc[0] == "auroc")
    for i in np.flatnonzero(gaps):
        ax.plot(time[i : i + 2], value[i : i + 2], "--", color=look["color"], gid="Across a gap")
    broken = (np.insert(each, np.flatnonzero(gaps) + 1, np.nan) for each in (time, value))
    ax.plot(*broken, markevery=1 + (len(time) - 1) // _MOST_MARKERS, **look)


def _measured_curves(ax: Axes, measured: pd.DataFrame, colour: str) -> None:
    curves = measured.sort_values("halt_time").groupby(["split", "seed"]) if len(measured) else []
    if len(lines := [rows[["halt_time", "value"]].to_numpy() for _, rows in curves]) > 1:
        look: dict[str, Any] = {"linewidths": 0.5, "alpha": min(0.3, 4 / len(lines)), "zorder": 1}
        ax.add_collection(LineCollection(lines, colors=colour, gid="One split and seed", **look))


def main_styles(results: ResultsFolder, points: pd.DataFrame) -> Styles:
    """Style each method's `main`."""
    methods = sorted(
        set(points["method"]), key=lambda m: (_ORDER.index(m) if m in _ORDER else -1, m)
    )
    return {(method, "main"): method_style(results, method) for method in methods}


def curve_panel(ax: Axes, results: ResultsFolder, points: pd.DataFrame, styles: Styles) -> None:
    """Draw one data set's measured curves thinly, and their means, with a band for each `main`."""
    dataset, metric = points[["dataset", "metric"]].iloc[0]
    measured = results.table("early-measured", dataset=dataset)
    for (method, variant), look in styles.items():
        if (rows := where(points, method=method, variant=variant)).empty:
            continue
        if method == "oracle":
            look = look | {"linestyle": "", "markersize": 15, "mec": "white", "mew": 0.7}
        _measured_curves(ax, where(measured, method=method, variant=variant), look["color"])
        _mean_curve(ax, rows, **look)
        if variant == "main":
            rows = rows.sort_values("halt_time")
            theme.band(ax, rows["halt_time"], rows, look["color"])
    title = theme.literal(results.title(dataset))
    if points["low"].isna().all():
        title += "\n(too few test units for intervals)"
    ax.set(title=title, ylabel=metric_name(metric), xlim=(-0.03, 1.03))
    ax.set_xlabel("Mean halting time (share of timeline)")
    if metric == "auroc" and points["value"].min() < 0.5:
        ax.axhline(0.5, color=theme.GREY, linewidth=0.8, linestyle="-.", label="Chance", zorder=1)


def _figure(
    results: ResultsFolder, curves: pd.DataFrame, datasets: Iterable[str], *variants: str
) -> Figure | None:
    if not (shown := [d for d in dict.fromkeys(datasets) if d in set(curves["dataset"])]):
        return None
    styles = {(METHOD, name): variant_style(name) for name in variants}
    styles |= main_styles(results, curves)
    fig, axes = theme.panels(len(shown), size=(4.6 if len(shown) in (1, 2, 4) else 3.3, 3.0))
    stated: dict[str, Any] = {"color": theme.INDIGO, "ls": ":", "label": "Stated in the paper"}
    for ax, dataset in zip(axes, shown, strict=True):
        curve_panel(ax, results, where(curves, dataset=dataset), styles)
        if dataset == "physionet":
            ax.axhline(published.PHYSIONET_AUROC, **stated)
        if dataset in published.SATURATES_AT:
            ax.axvline(published.SATURATES_AT[dataset], **stated)
        for _, row in results.table("early-saturation", dataset=dataset).iterrows():
            colour = variant_style(row["variant"])["color"]
            ax.axvline(row["value"], color=colour, linewidth=0.8, gid="Where Stop&Hop saturates")
    return theme.finish(fig)


def real(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    return _figure(results, curves, published.REAL, "released")


def synthetic(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    return _figure(results, curves, published.SYNTHETIC, "released", "learned-hop")


def other_activity(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    return _figure(results, curves, published.OTHER_ACTIVITY)


def own(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    return _figure(results, curves, results.own)


def other(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    """Draw every data set that no other figure has, such as sepsis, UCR's and added ones."""
    drawn = {*published.REAL, *published.SYNTHETIC, *published.OTHER_ACTIVITY, *results.own}
    shown = [name for name in curves["dataset"].unique() if name not in drawn]
    return _figure(results, curves, shown)


def sigma(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    """Draw a panel for each data set under `main`, and one under `released`."""
    varied = curves[curves["variant"].str.contains("sigma-") & (curves["method"] == METHOD)]
    if varied.empty:
        return None
    parts = varied["variant"].str.partition("sigma-")
    sigmas, sweeps = sorted(set(parts[2]), key=float), varied.groupby(["dataset", parts[0]])
    fig, axes = theme.panels(sweeps.ngroups, size=(4.6, 3.0))
    for ax, ((dataset, prefix), _) in zip(axes, sweeps, strict=True):
        styles = {
            (METHOD, f"{prefix}sigma-{sigma}"): look | {"label": f"σ = {sigma}"}
            for sigma, look in zip(sigmas, cycle(_VARIANTS.values()))
        }
        setup = prefix.rstrip("-") or "main"
        styles[METHOD, setup] = theme.style(METHOD) | {"label": "The default σ"}
        curve_panel(ax, results, where(curves, dataset=dataset), styles)
        ax.set_title(f"{ax.get_title()}: {setup}")
    return theme.finish(fig)


def on_encoders(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    """Draw the rules on each frozen encoder: on ICU data all, and elsewhere the unusual ones."""
    usual = curves["encoder"].isin(["gru-d", published.TREES])
    shown = curves[curves["encoder"].notna() & (curves["dataset"].isin(published.ICU) | ~usual)]
    if shown.empty:
        return None
    groups = shown.groupby(["dataset", "encoder"])
    fig, axes = theme.panels(groups.ngroups)
    for ax, ((_, encoder), points) in zip(axes, groups, strict=True):
        models = points[["method", "variant"]].drop_duplicates().itertuples(index=False)
        curve_panel(ax, results, points, {(m, v): method_style(results, m) for m, v in models})
        ax.set_title(f"{ax.get_title()}\non {theme.literal(encoder_name(encoder))}")
    return theme.finish(fig)
