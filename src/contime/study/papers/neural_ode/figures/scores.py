"""Figures that compare scores."""

import pandas as pd
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.names import method_name
from contime.study.papers.neural_ode import published
from contime.study.papers.neural_ode.figures import roles_in
from contime.study.papers.neural_ode.published import LINEAR, ODE, OURS
from contime.study.report.results_folder import ResultsFolder

HINDSIGHT_METHODS = [LINEAR, "lightgbm", "lstm", ODE, OURS]
FIRST: dict = {"color": theme.BLUE, "marker": "o"}
SECOND: dict = {"color": theme.ORANGE, "marker": "s"}


def hindsight(results: ResultsFolder, scores: pd.DataFrame) -> Figure | None:
    scores = where(scores, metric="auroc", method=HINDSIGHT_METHODS)
    methods = [method for method in HINDSIGHT_METHODS if method in set(scores["method"])]
    whole = set(where(scores, variant="whole-visit")["dataset"])
    if not (datasets := [d for d in roles_in(results, scores).tasks() if d in whole]):
        return None
    fig, axes = theme.panels(len(datasets), size=(4.2, 1.9))
    triage, visit = FIRST | {"label": "Triage-time notes"}, SECOND | {"label": "Whole-visit notes"}
    for ax, dataset in zip(axes, datasets, strict=True):
        for shift, variant, look in (-0.12, "main", triage), (0.12, "whole-visit", visit):
            rows = where(scores, dataset=dataset, variant=variant)
            theme.dots(ax, rows, [methods.index(m) + shift for m in rows["method"]], **look)
        theme.name_rows(ax, [method_name(method) for method in methods])
        ax.set(title=theme.literal(results.title(dataset), 30), xlabel="AUROC")
    return theme.finish(fig)


def subjects(results: ResultsFolder, scores: pd.DataFrame) -> Figure | None:
    dataset = roles_in(results, scores).shown("alzheimer")
    rows = where(scores, dataset=dataset, metric="balanced_accuracy")
    if not (methods := [m for m in (*published.MRI, OURS) if m in set(rows["method"])]):
        return None
    fig, (ax,) = theme.panels(1, size=(6.4, 2.4))
    nearest = results.table("node-neighbours", dataset=dataset)
    looks: dict[str, dict] = {
        "main": FIRST | {"label": "New images"},
        "by-subject": SECOND | {"label": "New subjects"},
    }
    for variant, look in looks.items():
        if len(part := where(rows, variant=variant, method=methods)):
            theme.dots(ax, part, part["method"].map(methods.index), **look)
        if len(found := where(nearest, variant=variant)):
            ax.plot(found["balanced_accuracy"], len(methods), linestyle="", markersize=5, **look)
    if dataset == "alzheimer":
        stated = {methods.index(m): value for m, value in published.MRI.items() if m in methods}
        ax.plot(list(stated.values()), list(stated), "kx", ms=6, mew=1.2, label="The paper")
        ax.axvline(1 / 4, color=theme.GREY, linestyle="-.", label="Chance")  # four stages
    theme.name_rows(ax, [*map(method_name, methods), *["Nearest neighbour"] * bool(len(nearest))])
    ax.set(title=results.title(dataset), xlabel="Balanced accuracy", xlim=(0, 1.03))
    return theme.finish(fig)
