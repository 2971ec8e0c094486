"""Convert a lookahead model to arrays and JSON settings, and back."""

from typing import Any

import numpy as np

from contime.early.contract import Setting
from contime.early.lookahead.classifier.contributions import Background
from contime.early.lookahead.classifier.ensemble import DEPTH, Classifier
from contime.early.lookahead.features.intervals import MEASURES
from contime.early.lookahead.features.shapes import TAPS, WIDTH, Shapes
from contime.early.lookahead.features.summaries import Scale, input_count
from contime.early.lookahead.rule import STEPS, BreakEvenTables
from contime.errors import InputError

Arrays = dict[str, np.ndarray]
Settings = dict[str, Any]

TYPES: dict[str, Any] = {"split": np.uint32, "static": np.bool_}
TYPES |= dict.fromkeys(("threshold", "bounds", "weight", "change", *Background._fields), np.float32)
TYPES |= dict.fromkeys(("taps", "readout", "middle", "edges", "by_bin"), np.float32)
TYPES |= dict.fromkeys(("tracked", "dilation", "stages"), np.int64)
STORED_AS = {"by_brier": "worth", "by_errors": "error_worth", "grid_step": "tick"}
ABSURD_POINTS = 100_000  # far more than any fit makes
_DAMAGED = "the model is damaged: its arrays do not fit together"


def pack(*parts: Any) -> tuple[Arrays, Settings]:
    """Turn a scale, a classifier and any other named tuples into arrays and settings."""
    fields = {name: value for part in parts for name, value in part._asdict().items()}
    if shapes := fields.pop("shapes"):
        fields |= shapes._asdict()
    fields = {STORED_AS.get(name, name): value for name, value in fields.items()}
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    return arrays, {name: value for name, value in fields.items() if name not in arrays}


def unpack_classifier(arrays: Arrays, settings: Settings) -> tuple[Scale, Classifier, Background]:
    """Rebuild a classifier, and refuse one whose arrays do not fit together."""
    scale, classifier, background = (
        _part(kind, arrays, settings) for kind in (Scale, Classifier, Background)
    )
    if not _fit_together(scale, classifier, background):
        raise InputError(_DAMAGED)
    return scale, classifier, background


def unpack_rule(arrays: Arrays, settings: Settings) -> tuple[BreakEvenTables, Setting]:
    """Rebuild a halting rule, and refuse one that the kernels could not read."""
    tables = _part(BreakEvenTables, arrays, settings)
    setting = {key: float(number) for key, number in settings["setting"].items()}
    shape = STEPS, max(2, tables.by_brier.shape[-1])
    if not (
        tables.by_brier.shape == tables.by_errors.shape == shape
        and all(np.isfinite(number).all() for number in (*tables, *setting.values()))
        and tables.spacing > 0
        and setting["price"] >= 0
        and 0 <= setting["deadline"] <= 1
    ):
        raise InputError(_DAMAGED)
    return tables, setting


def _part(kind: Any, arrays: Arrays, settings: Settings) -> Any:
    def field(name: str) -> Any:
        if name == "shapes":
            return _part(Shapes, arrays, settings) if "taps" in arrays else None
        if (name := STORED_AS.get(name, name)) in settings:
            return float(settings[name])
        # A writable copy of the type that `fit` makes, or Numba would compile again.
        return np.array(arrays[name], TYPES.get(name, np.float64), order="C", ndmin=1)

    return kind(*map(field, kind._fields))


def _fit_together(scale: Scale, classifier: Classifier, background: Background) -> bool:
    """Check every shape and index, because the kernels check none."""
    trees, outputs, inputs = len(classifier.leaf), len(classifier.bias), classifier.weight.shape[-1]
    inner, leaves = (trees, 2**DEPTH - 1), (trees, 2**DEPTH)
    linear = (outputs, 2, inputs)
    shapes = [inner, inner, leaves, (2, inputs), linear, linear, (outputs,), (3, 2 + outputs)]
    numbers: list[Any] = [*scale, *classifier[:-1], *background]
    return bool(
        [array.shape for array in (*classifier[:-1], *background)] == [*shapes, leaves, (2, inputs)]
        and scale.centre.shape == scale.width.shape == scale.static.shape == (len(scale.centre),)
        and all(np.isfinite(number).all() for number in numbers)
        and max(inputs - 1, classifier.split.max(initial=0)) < input_count(scale)
        and min(scale.horizon, scale.width.min(initial=1), outputs) > 0
        and (classifier.shapes is None or _shapes_fit(classifier.shapes, scale, outputs))
    )


def _shapes_fit(shapes: Shapes, scale: Scale, outputs: int) -> bool:
    tracks, banks, stages = len(shapes.tracked), len(shapes.taps), len(shapes.stages)
    features = banks * 2 * WIDTH
    sizes = [(tracks,), (banks,), (banks, TAPS + 1, WIDTH), (stages,), (stages, outputs, features)]
    edges = stages, tracks * MEASURES * bool(shapes.edges.size), shapes.edges.shape[-1]
    sizes += [(stages, features), (stages, outputs), (3, 2), edges]
    return bool(
        [array.shape for array in shapes[1:]] == [*sizes, (*edges[:2], edges[2] + 1, outputs)]
        and all(np.isfinite(number).all() for number in shapes)
        and min(tracks, banks, stages) > 0
        and 0 <= shapes.tracked.min() <= shapes.tracked.max() < len(scale.centre)
        and np.diff(shapes.stages, prepend=0).min() > 0
        and 0 < shapes.dilation.min() <= shapes.dilation.max() <= shapes.stages[-1] // (TAPS - 1)
        and shapes.grid_step * ABSURD_POINTS > scale.horizon
        and shapes.stages[-1] < ABSURD_POINTS
    )
