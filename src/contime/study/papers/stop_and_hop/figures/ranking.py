"""Draw which halting rules lead: over Preset on each encoder, and by rank over data sets."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.ranks import Ranking, rankings
from contime.study.names import encoder_name, model_name
from contime.study.papers.stop_and_hop.figures.tradeoff import method_style
from contime.study.report.results_folder import ResultsFolder


def rules_by_encoder(results: ResultsFolder, table: pd.DataFrame) -> Figure:
    pairs = sorted(set(zip(table["encoder"], table["method"], strict=True)))
    size = (4.9, 1.1 + 0.27 * len(pairs))
    fig, axes = theme.panels(table["dataset"].nunique(), size=size, sharex=True)
    for ax, (dataset, rows) in zip(axes, table.groupby("dataset"), strict=True):
        ax.axvline(0, color=theme.GREY, linewidth=0.8)
        for method, part in rows.groupby("method"):
            positions = [pairs.index((encoder, method)) for encoder in part["encoder"]]
            theme.dots(ax, part, positions, **method_style(results, method) | {"label": None})
        names = [f"{model_name(m)} on {encoder_name(e)}" for e, m in pairs]
        theme.name_rows(ax, names, width=40)
        ax.set(title=theme.literal(results.title(dataset)), xlabel="Lead in area over Preset")
    return theme.finish(fig)


def critical_difference(results: ResultsFolder, leaderboard: pd.DataFrame) -> Figure | None:
    if not (ranked := rankings(leaderboard)):
        return None
    most = max(len(ranking.ranks) for ranking in ranked)
    fig, axes = theme.panels(len(ranked), size=(4.9, 1.2 + 0.24 * most))
    for ax, ranking in zip(axes, ranked, strict=True):
        _diagram(ax, results, ranking)
    return theme.finish(fig)


def _diagram(ax: Axes, results: ResultsFolder, ranking: Ranking) -> None:
    """Draw Demšar's diagram: each method hangs from its mean rank, and bars join ties."""
    ranks, groups = ranking.ranks, ranking.ties()
    for row, (first, last) in enumerate(groups):
        ends, height = ranks.iloc[[first, last]] + [-0.03, 0.03], 0.4 * row + 0.5
        ax.plot(ends, [height] * 2, color=theme.BLACK, lw=3, zorder=3, label="Not shown to differ")
    rows = 0.4 * len(groups) + 1 + np.arange(len(ranks))
    for row, ((method, _), rank) in zip(rows, ranks.items(), strict=True):
        style: dict[str, Any] = method_style(results, method) | {"label": None}
        ax.plot([0, rank, rank], [row, row, 0], linewidth=0.8, markevery=[1], ms=5, **style)
    names = [f"{model_name(*model)}: {rank:.2f}" for model, rank in ranks.items()]
    ax.set_yticks(rows, [theme.literal(name) for name in names])
    ax.set(xlim=(0.8, len(ranks) + 0.2), ylim=(rows[-1] + 0.7, 0))
    ax.set_xticks(range(1, len(ranks) + 1))
    ax.xaxis.tick_top()
    ax.set_frame_on(False)
    ax.axhline(0, color=theme.GREY)
    ax.grid(visible=False)
    ax.set_title(theme.literal(ranking.title, 28))
    ax.set_xlabel(f"{ranking.datasets} data sets; CD = {ranking.critical_difference:.2f}")
