"""A wrapper that recalibrates every probability of an early model, in batches and live."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from contime.evaluation.recalibration import Recalibration

KEY = "recalibration"  # in the exported settings


class Recalibrated:
    """Has the methods of a model or its monitor, and so meets the same protocols.

    It halts when the model does, since the halting rule still sees the model's own scores.
    """

    inner: Any

    def __init__(self, inner: Any, recalibration: Recalibration) -> None:
        if isinstance(inner, Recalibrated):
            inner, recalibration = inner.inner, recalibration.after(inner.recalibration)
        self.inner, self.recalibration = inner, recalibration

        def decided(made: Any) -> Any:
            return made and replace(made, probability=recalibration(made.probability))

        wrapped = partial(Recalibrated, recalibration=recalibration)
        conversions: dict[str, Callable | None] = {  # of each method's result
            **dict.fromkeys(("settings", "observe", "state", "restore")),
            **dict.fromkeys(("decide", "advance", "finish"), decided),
            **dict.fromkeys(("prefix_probability", "probability"), recalibration),
            **dict.fromkeys(("monitor", "under"), wrapped),
            "sweep": lambda swept: list(map(decided, swept)),
            "contributions": lambda logits: recalibration.explain(*logits),
            "export": lambda stored: (stored[0], stored[1] | {KEY: recalibration.to_json()}),
        }
        for name, convert in conversions.items():
            if method := getattr(inner, name, None):
                setattr(self, name, partial(_converted, convert, method) if convert else method)

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self.inner, self.recalibration)


def _converted(convert: Callable, method: Callable, *args: Any, **keywords: Any) -> Any:
    return convert(method(*args, **keywords))
