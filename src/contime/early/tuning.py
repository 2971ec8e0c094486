"""List a halting method's tuning grid, and score its candidates."""

import inspect
from collections.abc import Mapping, Sequence
from itertools import product
from types import ModuleType
from typing import Any

import numpy as np

from contime.early.contract import Decisions
from contime.errors import InputError

Grid = Mapping[str, Sequence[Any]]


def candidates(
    method: ModuleType,
    optimiser: Grid,
    grid: Grid | None = None,
    settings: Mapping[str, Any] | None = None,
) -> list[dict[str, Any]]:
    """List the keywords to try in a method's `fit`.

    The `optimiser` settings that `fit` names are crossed with `grid`, or else with the method's
    `GRID`. `settings` fix a keyword at one value.
    """
    signature = inspect.signature(method.fit)
    axes = {name: values for name, values in optimiser.items() if name in signature.parameters}
    axes |= getattr(method, "GRID", {}) if grid is None else grid
    axes |= {name: [value] for name, value in (settings or {}).items()}
    try:
        signature.bind("task", "earliness", "progress", **axes)
    except TypeError as error:
        raise InputError(f"{method.__file__}: fit(task, earliness, progress): {error}") from None
    return [dict(zip(axes, point, strict=True)) for point in product(*axes.values())]


def cost(decisions: Decisions, labels: np.ndarray, horizon: float, delay_price: float) -> float:
    """Return what tuning minimises: cross entropy at the halt + `delay_price` × mean halt time."""
    truth = np.maximum(decisions.probability[np.arange(len(labels)), labels], 1e-15)
    return float(-np.log(truth).mean() + delay_price * decisions.halt_time.mean() / horizon)
