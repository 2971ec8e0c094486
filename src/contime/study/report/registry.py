"""Every figure of the study, with the tables that it is drawn from."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw = Callable[..., "Figure | None"]
_HOMES = (
    "contime.study.early.figures",
    "contime.study.node.figures",
    "contime.study.report.overview",
)


@dataclass(frozen=True)
class Registered:
    name: str
    tables: tuple[str, ...]
    draw: Draw


_FIGURES: dict[str, Registered] = {}


def figure(name: str, *tables: str, standalone: bool = False) -> Callable[[Draw], Draw]:
    """Register `draw(results, *tables)`. By default its one table has the figure's name.

    A `standalone` figure needs no table. A figure is not drawn when one of its tables is absent
    or when it returns None.
    """

    def register(draw: Draw) -> Draw:
        _FIGURES[name] = Registered(name, () if standalone else tables or (name,), draw)
        return draw

    return register


def figures() -> dict[str, Registered]:
    for home in _HOMES:
        module = importlib.import_module(home)
        for child in pkgutil.iter_modules(getattr(module, "__path__", []), f"{home}."):
            importlib.import_module(child.name)
    return dict(sorted(_FIGURES.items()))
