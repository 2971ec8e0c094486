"""Marks that several figures share."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from contime.study.node.roles import Roles


def title(roles: Roles, dataset: str, width: int = 34) -> str:
    return textwrap.fill(roles.label(dataset), width, break_on_hyphens=False)


def dots(axes: Axes, rows: pd.DataFrame, positions: Any, **style: Any) -> None:
    """Values with their intervals, along the horizontal axis."""
    errors = np.nan_to_num([rows["value"] - rows["low"], rows["high"] - rows["value"]]).clip(0)
    axes.errorbar(rows["value"], positions, xerr=errors, linestyle="", markersize=5, **style)


def name_rows(axes: Axes, names: list[str]) -> None:
    """The first name on top."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)


def picture(pixels: pd.DataFrame, column: str = "value") -> np.ndarray:
    return pixels.pivot(index="row", columns="column", values=column).to_numpy(float)
