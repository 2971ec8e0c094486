"""Draw Stop&Hop's ablations, the methods' calibration, and learning curves."""

import pandas as pd
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.names import knob_text
from contime.study.papers.stop_and_hop.figures.tradeoff import method_style
from contime.study.papers.stop_and_hop.published import EARLY, METHOD, REAL
from contime.study.report.results_folder import ResultsFolder

ABLATIONS = {
    "no-hops": "No hops",
    "no-learned-hop": "Hop mean kept at 0",
    "learned-hop": "Hop mean starts above 0",
    "time-priced": "With a price on time (ours)",
    "no-prediction": "Policy without ŷ",
    "no-time": "Policy without t",
    "no-exploration": "No exploration",
}


def ablations(results: ResultsFolder, areas: pd.DataFrame) -> Figure | None:
    rows = where(
        areas, method=METHOD, against=METHOD, against_variant="main", variant=list(ABLATIONS)
    )
    if rows.empty:
        return None
    variants = [name for name in ABLATIONS if name in set(rows["variant"])]
    fig, axes = theme.panels(rows["dataset"].nunique(), size=(4.4, 0.9 + 0.3 * len(variants)))
    for ax, (dataset, part) in zip(axes, rows.groupby("dataset"), strict=True):
        ax.axvline(0, color=theme.GREY, linewidth=0.8)
        theme.dots(ax, part, part["variant"].map(variants.index), color=theme.BLACK, marker="o")
        theme.name_rows(ax, [ABLATIONS[name] for name in variants])
        ax.set(title=theme.literal(results.title(str(dataset))), xlabel="Change in area")
    return theme.finish(fig)


def reliability(results: ResultsFolder, table: pd.DataFrame) -> Figure:
    fig, axes = theme.panels(2, size=(3.8, 3.2))
    top = min(1.0, table[["risk", "value", "high"]].max(axis=None) + 0.03)
    names = {"early": f"halting nearest to {EARLY}", "latest": "latest point"}
    for ax, (point, name) in zip(axes, names.items(), strict=True):
        ax.plot([0, top], [0, top], ":", color=theme.GREY, label="Calibrated")
        for method, rows in where(table, point=point).groupby("method", sort=False):
            errors = [rows["value"] - rows["low"], rows["high"] - rows["value"]]
            look = method_style(results, str(method))
            ax.errorbar(rows["risk"], rows["value"], errors, elinewidth=0.6, **look)
        ax.set(title=f"PhysioNet, {name}", xlabel="Predicted risk of death")
        ax.set_ylabel("Observed rate of death")
    return theme.finish(fig)


def learning(results: ResultsFolder, table: pd.DataFrame) -> Figure | None:
    if not (datasets := [name for name in (*REAL, "bimodal") if name in set(table["dataset"])]):
        return None
    fig, axes = theme.panels(2 * len(datasets), size=(4.0, 2.0))
    looks = {"main": (theme.BLACK, "as scored"), "longer": (theme.SKY, "longer")}
    for loss, halt, dataset in zip(axes[::2], axes[1::2], datasets, strict=True):
        for variant, rows in where(table, dataset=dataset, variant=list(looks)).groupby("variant"):
            colour, name = looks[str(variant)]
            loss.plot(rows["epoch"], rows["validation_loss"], c=colour, label=f"Validation, {name}")
            loss.plot(rows["epoch"], rows["train_loss"], ":", c=colour, label=f"Training, {name}")
            halt.plot(rows["epoch"], rows["validation_halt_time"], c=colour)
        title = f"{results.title(dataset)}, λ = {knob_text(rows['knob'].iloc[0])}"
        for ax, label in (loss, "Objective"), (halt, "Mean halting time"):
            ax.set(title=title, xlabel="Epoch", ylabel=label)
            ax.locator_params(axis="x", integer=True, nbins=5)
        halt.set_ylim(-0.03, 1.03)
    return theme.finish(fig)
