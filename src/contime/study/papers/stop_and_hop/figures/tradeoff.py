"""Curves of a score against halting time: the paper's Figures 4, 6 and 7, and our variants."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.names import method_name, metric_name
from contime.study.papers.stop_and_hop import published
from contime.study.papers.stop_and_hop.published import METHOD
from contime.study.report.results_folder import ResultsFolder

Styles = dict[tuple[str, str], dict[str, Any]]  # by method and variant
ABLATIONS = {
    "no-hops": "No hops",
    "no-learned-hop": "Hop length not learned",
    "learned-hops": "Hop length always learned",
    "no-prediction": "Policy without ŷ",
    "no-time": "Policy without t",
    "no-exploration": "No exploration",
}
_ORDER = ["preset", "e-gru", "earliest", "lookahead", METHOD, "oracle"]  # the last lies on top


def on_most_splits(points: pd.DataFrame) -> pd.DataFrame:
    """A knob that fills one split's gap is scored on other rows than the means beside it."""
    return (
        points[~(points["splits"] <= points["splits"].max() / 2)] if "splits" in points else points
    )


def _curve(ax: Axes, points: pd.DataFrame, bands: bool, **look: Any) -> None:
    """A chord across a gap in halting time is dashed, since no model was scored along it."""
    whole = on_most_splits(points)
    if len(partial := points.drop(whole.index)):
        ax.plot(
            partial["halt_time"], partial["value"], ".", color=look["color"], alpha=0.4, gid="some"
        )
    points = whole.sort_values(["halt_time", "value"])
    time, value = points["halt_time"].to_numpy(), points["value"].to_numpy()
    for i in range(len(points) - 1):
        gap = time[i + 1] - time[i] > published.WIDEST_GAP
        chord: dict[str, Any] = {"linestyle": "--", "gid": "gap"} if gap else {}
        ax.plot(time[i : i + 2], value[i : i + 2], color=look["color"], **chord)
    ax.plot([], [], **look)  # the legend shows the line too
    look |= {"linestyle": "", "label": None}
    ax.plot(time, value, **look)
    if bands:
        theme.band(ax, points["halt_time"], points, look["color"])


def curve_panel(
    ax: Axes, results: ResultsFolder, points: pd.DataFrame, styles: Styles | None = None
) -> None:
    """One data set's curves: these variants, or else each method's `main` with its band."""
    ranked = sorted(
        set(points["method"]), key=lambda m: (_ORDER.index(m) if m in _ORDER else -1, m)
    )
    for (method, variant), look in (
        styles or {(m, "main"): theme.style(m) for m in ranked}
    ).items():
        if (rows := where(points, method=method, variant=variant)).empty:
            continue
        if method == "oracle":
            look = look | {"linestyle": "", "markersize": 15, "mec": "white", "mew": 0.7}
        _curve(ax, rows, bands=not styles, **look)
    metric, title = (
        points["metric"].iloc[0],
        theme.literal(results.title(points["dataset"].iloc[0])),
    )
    if points["low"].isna().all():
        title += "\n(too few test units for intervals)"
    ax.set(title=title, ylabel=metric_name(metric), xlim=(-0.03, 1.03))
    ax.set_xlabel("Mean halting time (share of timeline)")
    if metric == "auroc" and points["value"].min() < 0.5:
        ax.axhline(0.5, color=theme.GREY, linewidth=0.8, linestyle="-.", label="Chance", zorder=1)


def _figure(
    results: ResultsFolder,
    curves: pd.DataFrame,
    datasets: Iterable[str],
    styles: Styles | None = None,
) -> Figure | None:
    if not (shown := [d for d in dict.fromkeys(datasets) if d in set(curves["dataset"])]):
        return None
    fig, axes = theme.panels(len(shown), size=(3.3 if len(shown) > 2 else 4.6, 3.0))
    stated: dict[str, Any] = {"color": theme.INDIGO, "ls": ":", "label": "Stated in the paper"}
    for ax, dataset in zip(axes, shown, strict=True):
        curve_panel(ax, results, where(curves, dataset=dataset), styles)
        if dataset == "physionet" and not styles:
            ax.axhline(published.PHYSIONET_AUROC, **stated)
        if dataset in published.SATURATES_AT and not styles:
            ax.axvline(published.SATURATES_AT[dataset], **stated)
    return theme.finish(fig)


def _headline(curves: pd.DataFrame) -> list[str]:
    """The real data sets of the paper's Figure 4; Running only where some method beats chance."""
    running = where(curves, dataset="running", variant="main", method=(METHOD, *published.RIVALS))
    running = on_most_splits(running)
    return [name for name in published.REAL if name != "running" or (running["low"] > 0.5).any()]


def real(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    return _figure(results, curves, _headline(curves))


def other_activity(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    elsewhere = {*_headline(curves), *published.SYNTHETIC, *results.own}
    return _figure(results, curves, [d for d in curves["dataset"].unique() if d not in elsewhere])


def synthetic(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    return _figure(results, curves, published.SYNTHETIC[:3])


def own(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    return _figure(results, curves, results.own)


def _beside_main(labels: dict[str, str]) -> Styles:
    """These variants of Stop&Hop, under the paper's model."""
    styles = {
        (METHOD, variant): theme.variant_style(index, label)
        for index, (variant, label) in enumerate(labels.items())
    }
    return styles | {(METHOD, "main"): theme.style(METHOD)}


def released(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    styles = {
        (rival, "released"): theme.style(rival) | {"label": f"{method_name(rival)}, released"}
        for rival in published.RIVALS
    }
    ran = set(where(curves, variant="released")["dataset"])
    shown = [name for name in (*_headline(curves), "bimodal") if name in ran]
    return _figure(
        results, curves, shown, styles | _beside_main({"released": "Stop&Hop, released"})
    )


def hops(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    labels = {name: ABLATIONS[name] for name in ("no-hops", "no-learned-hop")}
    shown = where(curves, variant=list(labels))["dataset"]
    return _figure(results, curves, shown, _beside_main(labels))


def sigma(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    varied = curves[curves["variant"].str.startswith("sigma-")]
    names = sorted(set(varied["variant"]), key=lambda name: float(name.removeprefix("sigma-")))
    styles = _beside_main({name: name.replace("sigma-", "σ = ") for name in names})
    styles[METHOD, "main"]["label"] = "The default σ"
    return _figure(results, curves, varied["dataset"], styles)


def classifier(results: ResultsFolder, curves: pd.DataFrame) -> Figure | None:
    styles = {
        ("preset", "main"): theme.style("preset") | {"label": "Preset on GRU-D"},
        ("lookahead", "gru-d"): theme.variant_style(1, "lookahead's rule on GRU-D"),
        ("preset", "lookahead-classifier"): theme.variant_style(2, "Preset on our classifier"),
        ("lookahead", "main"): theme.style("lookahead"),
    }
    crossed = set(where(curves, variant=["gru-d", "lookahead-classifier"])["dataset"])
    shown = [name for name in ("physionet", "walking-pooled", "bimodal") if name in crossed]
    return _figure(results, curves, shown, styles)
