"""Whether the probabilities can be trusted, and whether training had finished."""

import pandas as pd
from matplotlib.figure import Figure

from contime.study.early.evidence.calibration import EARLY
from contime.study.early.figures.tradeoff import title
from contime.study.early.paper import METHOD, REAL
from contime.study.report import theme
from contime.study.report.names import method_name
from contime.study.report.registry import figure
from contime.study.report.results import Results


@figure("early-reliability")
def reliability(results: Results, table: pd.DataFrame) -> Figure:
    fig, axes = theme.panels(2, size=(3.8, 3.4), sharex=True, sharey=True)
    top = min(1.0, table[["risk", "value", "high"]].max(axis=None) + 0.03)
    names = {"early": f"halting nearest to {EARLY}", "latest": "latest point"}
    for ax, (point, name) in zip(axes, names.items(), strict=True):
        ax.plot([0, top], [0, top], ":", color=theme.GREY, label="Calibrated")
        for method, rows in table[table["point"] == point].groupby("method"):
            errors = [rows["value"] - rows["low"], rows["high"] - rows["value"]]
            ax.errorbar(
                rows["risk"], rows["value"], errors, elinewidth=0.6, **theme.style(str(method))
            )
        ax.set(title=f"PhysioNet, {name}", xlabel="Predicted risk of death")
    axes[0].set_ylabel("Observed rate of death")
    theme.legend(fig)
    return fig


@figure("early-learning")
def learning(results: Results, table: pd.DataFrame) -> Figure | None:
    table = table[table["method"].isin([METHOD, "earliest"])]
    datasets = [name for name in (*REAL, "bimodal") if name in set(table["dataset"])]
    if not datasets:
        return None
    fig, axes = theme.panels(len(datasets), columns=4, size=(2.8, 2.6))
    for ax, dataset in zip(axes, datasets, strict=True):
        for (method, variant), rows in table[table["dataset"] == dataset].groupby(
            ["method", "variant"]
        ):
            colour, longer = theme.colour(method), variant == "longer"
            label = method_name(method) + (", trained longer" if longer else "")
            ax.plot(
                rows["epoch"], rows["value"], "--" if longer else "-", color=colour, label=label
            )
            ax.fill_between(
                rows["epoch"], rows["low"], rows["high"], color=colour, alpha=0.08, lw=0
            )
        ax.set(title=title(results, dataset), xlabel="Epoch")
        ax.locator_params(axis="x", integer=True, nbins=5)
    axes[0].set_ylabel("Best validation loss so far")
    theme.legend(fig)
    return fig
