"""One look for every figure: colour-blind safe, with one colour and marker per method."""

import math
import textwrap
from collections.abc import Iterable
from colorsys import hsv_to_rgb
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from contime.study.names import method_name

WIDE, NARROW = 10.0, 3.9  # inches that a figure may take: on a laptop, and on a phone

# Okabe and Ito's palette, with two of Paul Tol's.
BLACK, GREY, BLUE, SKY, GREEN = "#1a1a1a", "#8c8c8c", "#0072b2", "#56b4e9", "#009e73"
ORANGE, RED, PINK, INDIGO, OLIVE = "#e69f00", "#d55e00", "#cc79a7", "#332288", "#999933"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, INDIGO, OLIVE, GREY, BLACK)  # for classes

# In both halves the paper's method is black and ours is red.
_METHODS = {
    "stop-and-hop": (BLACK, "o"),
    "earliest": (BLUE, "s"),
    "e-gru": (GREEN, "^"),
    "preset": (GREY, "v"),
    "lookahead": (RED, "D"),
    "oracle": (PINK, "*"),
    "neural-ode": (BLACK, "o"),
    "latent-ode": (RED, "D"),
    "logistic-regression": (BLUE, "s"),
    "lightgbm": (GREEN, "^"),
    "lstm": (ORANGE, "v"),
    "bert": (PINK, "P"),
    "minilm": (PINK, "X"),
    "svm": (SKY, "X"),
    "cnn": (INDIGO, "<"),
    "vgg": (OLIVE, ">"),
}
_ADDED = ("#882255", "#44aa99", "#8c510a", "#aa4499", "#ddcc77", "#117733")  # mostly Tol's
_ADDED_MARKERS = ("h", "p", "8", "H", (4, 1, 0), (6, 1, 0), (3, 1, 0))
# What the legend shows for marks that come in each method's colour, by the marks' `gid`.
_MARKS = {
    "Across a gap": Line2D([], [], linestyle="--", color=GREY),
    "One split and seed": Line2D([], [], color=GREY, linewidth=0.5),
    "Where Stop&Hop saturates": Line2D([], [], linestyle="", marker="|", ms=9, mew=1, color=BLACK),
    "Middle half of the models": Patch(color=GREY, alpha=0.25, linewidth=0),
    "95% interval": Patch(color=GREY, alpha=0.25, linewidth=0),
}


def style(method: str, among: Iterable[str] = ()) -> dict[str, Any]:
    """Give keywords for `Axes.plot`. Added methods differ from all the others `among` a run's."""
    if method in _METHODS:
        colour, marker = _METHODS[method]
        return {"color": colour, "marker": marker, "label": method_name(method)}
    index = sorted({method, *among} - {*_METHODS}).index(method)
    # Steps of the golden ratio keep any number of hues apart.
    shade = _ADDED[index] if index < len(_ADDED) else hsv_to_rgb(index * 0.618 % 1, 0.8, 0.7)
    shape = _ADDED_MARKERS[index] if index < len(_ADDED_MARKERS) else f"${index}$"
    return {"color": shade, "marker": shape, "label": literal(method)}


def literal(text: str, width: int = 40) -> str:
    """Wrap text for a label, and keep matplotlib from reading its dollars as a formula."""
    return textwrap.fill(text, width, break_on_hyphens=False).replace("$", r"\$")


def panels(
    count: int, size: tuple[float, float] = (3.3, 2.8), **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Make a figure of `count` panels of about `size` inches, in as few rows as will fit."""
    page = matplotlib.rcParams["figure.figsize"][0]
    rows = math.ceil(count / max(1, int(page / size[0])))
    columns = math.ceil(count / rows)
    width = min(page, max(size[0] * columns, 5.5))
    figure = Figure(figsize=(width, size[1] * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def band(ax: Axes, x: pd.Series, rows: pd.DataFrame, colour: str, of: str = "95% interval") -> None:
    if rows["low"].notna().any():
        ax.fill_between(x, rows["low"], rows["high"], color=colour, alpha=0.1, lw=0, gid=of)


def dots(ax: Axes, rows: pd.DataFrame, positions: Any, **look: Any) -> None:
    """Draw values with their intervals, along the horizontal axis."""
    errors = np.nan_to_num([rows["value"] - rows["low"], rows["high"] - rows["value"]]).clip(0)
    ax.errorbar(rows["value"], positions, xerr=errors, linestyle="", markersize=5, **look)
    ax.locator_params(axis="x", nbins=4)


def name_rows(ax: Axes, names: list[str], width: int = 22) -> None:
    """Label the rows of a chart, with the first name on top."""
    ax.set_yticks(range(len(names)), [literal(name, width) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)


def finish(figure: Figure) -> Figure:
    """Add one legend under all panels. It explains what is drawn, and nothing else."""
    entries: dict[str, Any] = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    marks = {artist.get_gid() for artist in figure.findobj()}
    entries |= {label: handle for label, handle in _MARKS.items() if label in marks}
    if any("‡" in text.get_text() for text in figure.findobj(Text)):
        entries["‡ stand-in data"] = Patch(visible=False)
    if entries:
        fit = max(1, int(figure.get_figwidth() / (0.55 + 0.062 * max(map(len, entries)))))
        rows = math.ceil(len(entries) / fit)
        columns = math.ceil(len(entries) / rows)
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + 0.15 + 0.19 * rows)
    return figure


def applied(width: float) -> AbstractContextManager[None]:
    settings = {
        "figure.figsize": (width, 3),  # `panels` fills this width
        "font.family": "DejaVu Sans",  # ships with matplotlib, so every machine draws alike
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.titlesize": 10,
        "grid.color": "#ebebeb",
        "lines.linewidth": 1.4,
        "lines.markersize": 3.5,
        "pdf.fonttype": 42,  # TrueType; publishers refuse the default, Type 3
        "savefig.dpi": 130 if width == WIDE else 180,
    }
    return matplotlib.style.context(["seaborn-v0_8-whitegrid", "seaborn-v0_8-paper", settings])
