"""Draw the README's picture: the count of each verdict, and two trade-off curves."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.verdicts import VERDICTS
from contime.study.papers.stop_and_hop.figures.tradeoff import curve_panel, main_styles
from contime.study.report.results_folder import ResultsFolder


def overview(results: ResultsFolder) -> Figure:
    mains = [
        results.table("early-curves", dataset=name, variant="main")
        for name in ("physionet", "bimodal", "uniform")
    ]
    shown = [points for points in mains if len(points)][:2]
    fig, axes = theme.panels(len(shown) + 1)
    _verdict_counts(axes[0], results)
    for ax, points in zip(axes[1:], shown, strict=True):
        curve_panel(ax, results, points, main_styles(results, points))
    return theme.finish(fig)


def _verdict_counts(ax: Axes, results: ResultsFolder) -> None:
    claims = results.claims
    verdicts = [verdict for verdict in VERDICTS if verdict in set(claims["verdict"])]
    for shift, letter, paper, colour in (
        (-0.2, "S", "Stop&Hop", theme.INDIGO),
        (0.2, "N", "Neural ODE", theme.OLIVE),
    ):
        found = claims.loc[claims["id"].str.startswith(letter), "verdict"]
        counts = [int((found == verdict).sum()) for verdict in verdicts]
        bars = ax.barh(np.arange(len(verdicts)) + shift, counts, 0.36, color=colour)
        ax.bar_label(bars, [f"{paper}: {count}" for count in counts], padding=3, size=8)
    theme.name_rows(ax, [verdict.capitalize() for verdict in verdicts])
    ax.set(title="Verdicts", xlabel="Claims", xticks=[], xlim=(0, 2.1 * ax.get_xlim()[1]))
    ax.grid(visible=False)
