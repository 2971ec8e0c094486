"""The settings that methods share, and the check of those that a user gives."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin, get_type_hints

from contime.errors import InputError
from contime.node.text.words import Terms

# A plain int or float must be positive.
IntOrZero = Annotated[int, "or zero"]
FloatOrZero = Annotated[float, "or zero"]
Metric = Literal["auroc", "balanced_accuracy", "accuracy", "log_loss"]


@dataclass(frozen=True)
class Settings:
    words: int = 10_000  # the most frequent terms are kept
    ngrams: int = 2  # a term is a run of up to this many words
    # rich adds negation, spelling and quantities: `contime.node.text.clinical_features`
    terms: Terms = "plain"
    min_patients: int = 1  # a term is kept only if this many patients' notes hold it
    size: int = 32  # larger images are shrunk to this height and width
    max_tokens: IntOrZero = 0  # models that read in order see this much of a note; 0 is all of it
    metric: Metric = "auroc"  # what tuning optimises on validation data
    balanced: bool = False  # whether each class weighs the same in the loss

    def pinned(self) -> Self:
        """These settings with whatever they name outside the model fixed at today's version."""
        return self


@dataclass(frozen=True)
class NetworkSettings(Settings):
    epochs: IntOrZero = 0  # 0 takes as many as make `updates` steps, up to `max_epochs`
    updates: int = 600
    max_epochs: int = 100
    patience: IntOrZero = 0  # stop after this many checks without a gain; 0 never stops early
    patience_updates: IntOrZero = 0  # and not before this many updates without one
    batch: int = 128
    lr: float = 1e-3
    weight_decay: FloatOrZero = 1e-2


S = TypeVar("S", bound=Settings)


def build(kind: type[S], values: Mapping[str, Any], method: str) -> S:
    """Build `kind(**values)`, with a one-line error for an unknown name or a bad value."""
    hints = get_type_hints(kind, include_extras=True)
    for name in values:
        if name not in hints:
            raise InputError(f"{method} has no setting {name!r}; it has {', '.join(sorted(hints))}")
    return kind(**{k: _checked(v, hints[k], f"{method}: {k}") for k, v in values.items()})


def _checked(value: Any, hint: Any, name: str) -> Any:
    if get_origin(hint) is Literal:
        good, wanted = value in get_args(hint), "one of " + ", ".join(get_args(hint))
    elif hint in (bool, str):
        good, wanted = isinstance(value, hint), "true or false" if hint is bool else "text"
    else:
        zero = get_origin(hint) is Annotated
        number = get_args(hint)[0] if zero else hint
        wanted = f"a {'whole ' * (number is int)}number {'from' if zero else 'above'} 0"
        good = isinstance(value, Integral if number is int else Real) and type(value) is not bool
        if good := good and math.isfinite(value) and (value >= 0 if zero else value > 0):
            value = number(value)  # a NumPy scalar would not go into a model file's JSON
    if not good:
        raise InputError(f"{name} must be {wanted}, not {value!r}")
    return value
