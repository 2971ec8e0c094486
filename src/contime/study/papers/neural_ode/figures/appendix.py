"""Figures of the appendix's claims: gradients, convergence and cost."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, StrMethodFormatter

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.papers.neural_ode.figures import roles_in
from contime.study.papers.neural_ode.published import FIRST_UPDATES, GROWTH, ODE
from contime.study.report.results_folder import ResultsFolder

GROWN = {"horizon": "Horizon (× trained)", "scale": "Weight scale (× trained)"}
SIZES = {"rows": "Rows", "steps": "Solver steps", "state": "State size"}


def gradient_norms(results: ResultsFolder, table: pd.DataFrame) -> Figure:
    fig, (ax,) = theme.panels(1, size=(5.4, 2.7))
    ax.axhline(GROWTH, color=theme.RED, linestyle="--", label="The claim's limit")
    for _, run in table.groupby("run"):
        # A run that diverged has no curve, and is marked above the limit.
        if np.isinf(run["growth"]).all():
            ax.plot(1, 2 * GROWTH, "x", color=theme.RED, label="Diverged")
        else:
            ax.plot(run["update"], run["growth"], c=theme.BLACK, lw=0.7, alpha=0.5, label="One run")
    ax.set(title=results.title(table["dataset"].iloc[0]), xlabel="Update", yscale="log")
    ax.set_ylabel(f"Gradient norm ÷ its median\nin the first {FIRST_UPDATES} updates")
    return theme.finish(fig)


def gradients(results: ResultsFolder, table: pd.DataFrame) -> Figure | None:
    if (rows := where(table, dataset=(notes := roles_in(results, table).notes))).empty:
        return None
    fig, axes = theme.panels(2, size=(3.6, 2.7))
    for ax, (grown, label) in zip(axes, GROWN.items(), strict=True):
        for i, (rate, models) in enumerate(where(rows, grown=grown).groupby("field_rate")):
            mean = models.groupby("factor")["change"].mean()
            ax.plot(mean, "o-", color=theme.PALETTE[i], label=f"Field rate {rate:g}")
        ax.set(xlabel=label, xticks=rows["factor"].unique(), title=results.title(notes))
        ax.set_ylabel("Gradient norm ÷ as trained (log₁₀)")
    return theme.finish(fig)


def convergence(results: ResultsFolder, table: pd.DataFrame) -> Figure | None:
    if (rows := where(table, dataset=(notes := roles_in(results, table).notes))).empty:
        return None
    fig, (ax,) = theme.panels(1, size=(5.4, 2.7))
    last = rows["epoch"].max()
    ax.axvspan(0.75 * last, last, color=theme.GREY, alpha=0.15, linewidth=0, label="Last quarter")
    for _, seed in rows.groupby("split"):
        ax.plot(seed["epoch"], seed["train_loss"], color=theme.BLACK, lw=1, label="Training")
        ax.plot(seed["epoch"], seed["validation_loss"], color=theme.SKY, lw=1, label="Validation")
    ax.set(title=results.title(notes), xlabel="Epoch", ylabel="Cross entropy (nats)")
    ax.set_ylim(bottom=0)
    return theme.finish(fig)


def scaling(results: ResultsFolder, table: pd.DataFrame) -> Figure:
    fig, axes = theme.panels(4, size=(2.5, 2.4))
    direct = theme.style(ODE) | {"label": "Direct gradient"}
    for ax, (series, label) in zip(axes, SIZES.items(), strict=False):
        rows = where(table, series=series)
        size, value = rows["size"], 1000 * rows["value"]
        ax.loglog(size, value, **direct)
        linear = value.iloc[0] * size / size.iloc[0]
        ax.loglog(size, linear, "--", color=theme.GREY, label="Slope 1")
        ax.set(xlabel=label, ylabel="CPU time (ms)", title=f"Slope {rows['slope'].iloc[0]:.2f}")
    adjoint = {"color": theme.GREEN, "marker": "^", "label": "Adjoint gradient"}
    for series, look in ("direct", direct), ("adjoint", adjoint):
        rows = where(table, series=series)
        axes[3].loglog(rows["size"], rows["value"], **look)
    axes[3].set(xlabel=SIZES["steps"], ylabel="Peak tensor memory (MB)", title="Memory")
    for ax, series in zip(axes, (*SIZES, "adjoint"), strict=True):
        sizes = where(table, series=series)["size"]
        ax.set_xticks(sizes, sizes.map(str))
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.minorticks_off()
    return theme.finish(fig)
