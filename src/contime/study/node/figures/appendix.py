"""The paper's appendix as measurements."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, StrMethodFormatter

from contime.study.node.figures.marks import title
from contime.study.node.roles import Roles
from contime.study.node.stacking import where
from contime.study.report import theme
from contime.study.report.registry import figure
from contime.study.report.results import Results

GROWN = {"horizon": "Horizon (× trained)", "scale": "Weight scale (× trained)"}
SIZES = {"rows": "Rows", "steps": "Solver steps", "state": "State size"}
FLOOR = 1e-7  # single precision sees no smaller gap


@figure("node-gradients")
def gradients(results: Results, table: pd.DataFrame) -> Figure | None:
    roles = Roles.of(results)
    if (rows := where(table, dataset=roles.notes)).empty:
        return None
    fig, axes = theme.panels(2, size=(3.6, 2.9), sharey=True)
    looks = {
        "neural-ode": theme.style("neural-ode"),
        "rnn": theme.style("lstm") | {"label": "tanh RNN, same weights"},
    }
    for ax, (grown, label) in zip(axes, GROWN.items(), strict=True):
        ax.axhspan(-2, 2, color=theme.GREEN, alpha=0.2, linewidth=0, label="Within a factor of 100")
        for model, look in looks.items():
            change = where(rows, grown=grown, model=model).groupby("factor")["change"]
            ax.plot(change.mean(), **look)
            band = change.min(), change.max()
            ax.fill_between(band[0].index, *band, color=look["color"], alpha=0.2, linewidth=0)
        ax.set(xlabel=label, xticks=rows["factor"].unique())
    axes[0].set_ylabel("Gradient norm ÷ as trained (log₁₀)")
    fig.suptitle(roles.label(roles.notes))
    theme.legend(fig)
    return fig


@figure("node-convergence")
def convergence(results: Results, table: pd.DataFrame) -> Figure | None:
    roles = Roles.of(results)
    if (rows := where(table, dataset=roles.notes)).empty:
        return None
    fig, (ax,) = theme.panels(1, size=(5.4, 2.9))
    last = rows["epoch"].max()
    ax.axvspan(0.75 * last, last, color=theme.GREY, alpha=0.15, linewidth=0, label="Last quarter")
    for _, seed in rows.groupby("split"):
        ax.plot(seed["epoch"], seed["train_loss"], color=theme.BLACK, lw=1, label="Training")
        ax.plot(seed["epoch"], seed["validation_loss"], color=theme.SKY, lw=1, label="Validation")
    ax.set(title=roles.label(roles.notes), xlabel="Epoch", ylabel="Cross entropy (nats)")
    ax.set_ylim(0, 1.05 * rows[["train_loss", "validation_loss"]].max(axis=None))
    theme.legend(fig)
    return fig


@figure("node-scaling")
def scaling(results: Results, table: pd.DataFrame) -> Figure:
    fig, axes = theme.panels(4, columns=4, size=(2.6, 2.7))
    for ax, (series, label) in zip(axes, SIZES.items(), strict=False):
        rows = where(table, series=series)
        size, value = rows["size"], 1000 * rows["value"]
        ax.loglog(size, value, **theme.style("neural-ode") | {"label": "Direct gradient"})
        ax.loglog(
            size, value.iloc[0] * size / size.iloc[0], "--", color=theme.GREY, label="Slope 1"
        )
        ax.set(xlabel=label, ylabel="CPU time (ms)", title=f"Slope {rows['slope'].iloc[0]:.2f}")
    for series, colour, marker in ("direct", theme.BLACK, "o"), ("adjoint", theme.GREEN, "^"):
        rows = where(table, series=series)
        label = f"{series.capitalize()} gradient"
        axes[3].loglog(rows["size"], rows["value"], color=colour, marker=marker, label=label)
    axes[3].set(xlabel=SIZES["steps"], ylabel="Peak tensor memory (MB)", title="Memory")
    for ax, series in zip(axes, (*SIZES, "adjoint"), strict=True):
        sizes = where(table, series=series)["size"]
        ax.set_xticks(sizes, sizes.map(str))
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.minorticks_off()
    theme.legend(fig)
    return fig


@figure("node-solvers")
def solvers(results: Results, table: pd.DataFrame) -> Figure | None:
    roles = Roles.of(results)
    if (rows := where(table, dataset=roles.notes, method="neural-ode")).empty:
        return None
    rows = rows.assign(gap=rows["gap"].clip(FLOOR))
    fig, axes = theme.panels(2, size=(3.8, 3.0), sharex=True)
    used, paper = where(rows, role="used"), where(rows, role="paper")
    for ax, column in zip(axes, ("gap", "accuracy"), strict=True):
        for i, (solver, part) in enumerate(where(rows, role="other").groupby("solver", sort=False)):
            look = {"color": theme.PALETTE[i], "marker": "osv^D"[i % 5], "label": solver}
            ax.plot(part["evaluations"], part[column], **look)
        ax.plot(used["evaluations"], used[column], "*", color=theme.BLACK, ms=10, label="As used")
        for evaluations in paper["evaluations"]:
            ax.axvline(evaluations, color=theme.GREY, linestyle="--", label="As published")
        ax.set(xscale="log", xlabel="Evaluations of the field")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes[0].set(yscale="log", ylabel="Largest gap in probability to dopri5")
    low, high = rows["accuracy"].min(), rows["accuracy"].max()
    axes[1].set(ylabel="Accuracy", ylim=(low - 0.02, min(high + 0.02, 1.005)))
    fig.suptitle(title(roles, roles.notes, 80))
    theme.legend(fig)
    return fig
