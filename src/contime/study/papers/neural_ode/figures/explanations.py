"""Figures of what the models attend to, and of their fields."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from contime.study import theme
from contime.study.analysis.tables import where
from contime.study.names import method_name
from contime.study.papers.neural_ode.figures import roles_in
from contime.study.papers.neural_ode.published import ODE, OURS
from contime.study.report.results_folder import ResultsFolder

DELETED = {"top": "Top five", "matched": "Five of like frequency", "random": "Five at random"}
TWO_SIDED = LinearSegmentedColormap.from_list("two-sided", [theme.BLUE, "white", theme.ORANGE])


def deletion(results: ResultsFolder, table: pd.DataFrame) -> Figure | None:
    notes = roles_in(results, table).notes
    rows = where(table, dataset=notes, deleted=list(DELETED))
    if (models := rows[rows["variant"] != "whole-visit"].groupby("method")).ngroups == 0:
        return None
    fig, (ax,) = theme.panels(1, size=(6.4, 2.4))
    for i, (method, part) in enumerate(models):
        shift = 0.6 * ((i + 0.5) / models.ngroups - 0.5)
        places = part["deleted"].map(list(DELETED).index) + shift
        theme.dots(ax, part, places, **theme.style(str(method)))
    theme.name_rows(ax, list(DELETED.values()))
    ax.set(title=results.title(notes), xlabel="Mean change in probability", xlim=(0, None))
    return theme.finish(fig)


def field(results: ResultsFolder, table: pd.DataFrame) -> Figure | None:
    wanted = [("moons", ODE), ("moons", OURS), (roles_in(results, table).notes, OURS)]
    if not (shown := [(d, m) for d, m in wanted if len(where(table, dataset=d, method=m))]):
        return None
    fig, axes = theme.panels(len(shown), size=(3.3, 3.4))
    for ax, (dataset, method) in zip(axes, shown, strict=True):
        _field(ax, where(table, dataset=dataset, method=method))
        ax.set_title(f"{method_name(method)}\n{results.title(dataset)}")
    return theme.finish(fig)


def _field(ax: Axes, table: pd.DataFrame) -> None:
    arrows = where(table, part="arrow")
    grid = arrows.pivot(index="y", columns="x", values="probability")
    ax.contourf(grid.columns, grid.index, grid, np.linspace(0, 1, 11), cmap=TWO_SIDED, alpha=0.25)
    speed = np.hypot(arrows["u"], arrows["v"])
    if len(moving := arrows[speed > 0]):
        shrink = np.sqrt(speed[speed > 0])  # keeps slow regions visible beside fast ones
        u, v = moving["u"] / shrink, moving["v"] / shrink
        ax.quiver(moving["x"], moving["y"], u, v, angles="xy", color=theme.GREY, width=0.003)
    for name, paths in where(table, part="path").groupby("name"):
        colour = theme.ORANGE if name == arrows["name"].iloc[0] else theme.BLUE
        for _, path in paths.groupby("path"):
            ax.plot(path["x"], path["y"], color=colour, linewidth=0.8)
        starts, ends = where(paths, time=0.0), where(paths, time=1.0)
        ax.plot(starts["x"], starts["y"], "o", color=colour, markerfacecolor="white", mew=0.8)
        ax.plot(ends["x"], ends["y"], "o", color=colour, label=theme.literal(str(name)))
    ax.set(xlabel="State, first coordinate", ylabel="State, second coordinate")
    ax.grid(visible=False)


def along_time(
    results: ResultsFolder, curves: pd.DataFrame, images: pd.DataFrame, accuracy: pd.DataFrame
) -> Figure | None:
    dataset = roles_in(results, curves).shown("mnist")
    if not (shown := list(where(curves, dataset=dataset).groupby("image"))):
        return None
    fig, axes = theme.panels(len(shown) + 1, size=(1.9, 2.3))
    for ax, (image, rows) in zip(axes, shown, strict=False):
        for i, (name, curve) in enumerate(rows.groupby("class")):
            colour = theme.PALETTE[i % 10]
            width = 2.8 if name == rows["truth"].iloc[0] else 1.2
            ax.plot(curve["time"], curve["probability"], color=colour, lw=width, label=str(name))
        inset = ax.inset_axes((0.35, 1.03, 0.3, 0.26), xticks=[], yticks=[])
        pixels = where(images, dataset=dataset, image=image)
        inset.imshow(pixels.pivot(index="row", columns="column", values="value"), cmap="gray")
        ax.set_ylabel("Class probability")
    right = where(accuracy, dataset=dataset)
    axes[-1].plot(right["time"], right["accuracy"], color=theme.BLACK)
    axes[-1].set(title=f"{right['images'].iloc[0]} test images", ylabel="Accuracy")
    for ax in axes:
        ax.set(xlabel="Time t of the ODE", xticks=(0, 0.5, 1), ylim=(-0.03, 1.03))
    fig.suptitle(results.title(dataset))
    return theme.finish(fig)
