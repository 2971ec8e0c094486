"""Convert a lookahead model to arrays and JSON settings, and back."""

import math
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
Parts = tuple[Scale, Classifier, Background, BreakEvenTables, Setting]

TYPES: dict[str, Any] = {"split": np.uint32, "static": np.bool_}
TYPES |= dict.fromkeys(("threshold", "bounds", "weight", "change", *Background._fields), np.float32)
TYPES |= dict.fromkeys(("taps", "readout", "middle", "edges", "by_bin"), np.float32)
TYPES |= dict.fromkeys(("tracked", "dilation", "stages"), np.int64)
STORED_AS = {"by_brier": "worth", "by_errors": "error_worth", "grid_step": "tick"}
ABSURD_POINTS = 100_000  # far more than any fit makes


def pack(*parts: Any) -> tuple[Arrays, Settings]:
    """Turn `Parts` into arrays and settings."""
    *named, setting = parts
    fields = {name: value for part in named for name, value in part._asdict().items()}
    if shapes := fields.pop("shapes"):
        fields |= shapes._asdict()
    fields = {STORED_AS.get(name, name): value for name, value in fields.items()}
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    numbers = {name: value for name, value in fields.items() if name not in arrays}
    # A model of an earlier format stays what it was, so that a stream's saved state still fits it.
    for name, idle in _new_in_format_3(arrays).items():
        if np.array_equal(arrays[name], idle):
            del arrays[name]
    return arrays, numbers | {"setting": dict(setting)}


def unpack(arrays: Arrays, settings: Settings) -> Parts:
    """Rebuild `Parts` from arrays and settings, and refuse those that do not fit together."""
    if "setting" not in settings:
        arrays, settings = _from_format_1(arrays, settings)
    arrays = _new_in_format_3(arrays) | arrays

    def field(name: str) -> Any:
        if name == "shapes":
            return part(Shapes) if "taps" in arrays else None
        if (name := STORED_AS.get(name, name)) in settings:
            return float(settings[name])
        # A writable copy of the type that `fit` makes, or Numba would compile again.
        return np.array(arrays[name], TYPES.get(name, np.float64), order="C", ndmin=1)

    def part(kind: Any) -> Any:
        return kind(*map(field, kind._fields))

    setting = {key: float(number) for key, number in settings["setting"].items()}
    parts = part(Scale), part(Classifier), part(Background), part(BreakEvenTables), setting
    if not _fit_together(*parts):
        raise InputError("the model is damaged: its arrays do not fit together")
    return parts


def _new_in_format_3(arrays: Arrays) -> Arrays:
    """Arrays that add nothing to any score."""
    idle = {"change": 0 * arrays["weight"], "error_worth": 0 * arrays["worth"]}
    if "taps" in arrays:
        stages, outputs = len(arrays["stages"]), len(arrays["bias"])
        idle |= {"edges": np.zeros((stages, 0, 0)), "by_bin": np.zeros((stages, 0, 1, outputs))}
    return idle


def _from_format_1(arrays: Arrays, settings: Settings) -> tuple[Arrays, Settings]:
    """Format 1 could draw a share of the ids to pay a second, higher price. All pay the first."""
    background = Background.unknown(Classifier._make(map(arrays.get, Classifier._fields)))
    added = background._asdict() | {"static": np.zeros(len(arrays["centre"]), bool)}
    line = arrays["calibration"]  # its two ends
    added["calibration"] = np.insert(line, 1, line.mean(axis=0), axis=0)
    setting = {"price": math.exp(arrays["prices"][0]), "deadline": settings["deadline"]}
    return arrays | added, settings | {"setting": setting}


def _fit_together(
    scale: Scale,
    classifier: Classifier,
    background: Background,
    table: BreakEvenTables,
    setting: Setting,
) -> bool:
    """Check every shape and index, because the kernels check none."""
    trees, outputs, inputs = len(classifier.leaf), len(classifier.bias), classifier.weight.shape[-1]
    inner, leaves = (trees, 2**DEPTH - 1), (trees, 2**DEPTH)
    linear = (outputs, 2, inputs)
    shapes = [inner, inner, leaves, (2, inputs), linear, linear, (outputs,), (3, 2 + outputs)]
    numbers: list[Any] = [*scale, *classifier[:-1], *background, *table, *setting.values()]
    return bool(
        [array.shape for array in (*classifier[:-1], *background)] == [*shapes, leaves, (2, inputs)]
        and scale.centre.shape == scale.width.shape == scale.static.shape == (len(scale.centre),)
        and table.by_brier.shape
        == table.by_errors.shape
        == (STEPS, max(2, table.by_brier.shape[-1]))
        and all(np.isfinite(number).all() for number in numbers)
        and max(inputs - 1, classifier.split.max(initial=0)) < input_count(scale)
        and min(scale.horizon, table.spacing, scale.width.min(initial=1), outputs) > 0
        and setting["price"] >= 0
        and 0 <= setting["deadline"] <= 1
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
