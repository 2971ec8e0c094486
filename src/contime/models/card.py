"""The model card: what a model file says of itself. It holds no patient's data."""

import json
import platform
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Self

from contime.evaluation.flagging import Flagging, Risks, threshold_of
from contime.models import model_file


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in ("contime", "numpy", "scikit-learn", "lightgbm", "numba", "torch"):
        with suppress(PackageNotFoundError):  # as when run from its source folder
            found[name] = version(name)
    return found


@dataclass(frozen=True)
class Card:
    """Its fields are JSON's types. Those that a file of format 1 lacks are None or empty."""

    kind: str  # "early", "text" or "image"
    method: str
    classes: list[Any]
    variables: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # name → the reason
    horizon: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)  # the options that were given
    operating_point: dict[str, Any] = field(default_factory=dict)
    event: Any = None
    sample_size: int | None = None
    prevalence: dict[str, float] | None = None  # by class
    scored_by: str | None = None  # such as "cross-validation"
    held_out: dict[str, Any] | None = None  # as `Evaluation.to_json` gives it
    versions: dict[str, str] = field(default_factory=_versions)
    format: int = model_file.FORMAT

    def flagged(self, flagging: Flagging, weights: tuple[float, ...], risks: Risks) -> Self:
        """With the sample and the way of flagging filled in."""
        point = self.operating_point | flagging.to_json()
        card, size = self, sum(risks.counts)
        if risks.event is not None:
            point["threshold"] = threshold_of(weights, risks.event)
            card = replace(card, event=self.classes[risks.event])
        if size:
            shares = {str(c): n / size for c, n in zip(self.classes, risks.counts, strict=True)}
            card = replace(card, sample_size=size, prevalence=shares)
        return replace(card, operating_point=point)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines, entries = [], self.to_json()
        if any(
            self.operating_point.get(wish) for wish in ("sensitivity", "alarm_rate", "miss_cost")
        ):
            del entries["operating_point"]["balanced"]  # it has no say beside those
        for name, entry in entries.items():
            title = name.replace("_", " ").capitalize()
            if isinstance(entry, dict):
                rows = [f"  {_text(k)}: {_text(v)}" for k, v in entry.items() if v is not None]
                lines += [f"{title}:", *rows] if rows else []
            elif entry not in (None, []):
                lines.append(f"{title}: {_text(entry)}")
        if self.sample_size is None:
            lines.append("Format 1 recorded no sample or scores: fit again to get a full card.")
        return "\n".join(lines)


def read_card(path: str | Path) -> Card:
    stored = model_file.read(path)
    return card_of(stored.kind, stored.settings)


def card_of(kind: str, settings: dict[str, Any]) -> Card:
    if "card" in settings:
        return Card(**settings["card"])
    given = settings["fitted_with" if kind == "early" else "params"]
    return Card(
        kind,
        settings.get("method") or given["method"],
        settings["classes"],
        settings.get("variables", []),
        horizon=str(given["horizon"]) if kind == "early" else None,
        operating_point={name: given[name] for name in ("earliness", "balanced") if name in given},
        versions={},
        format=1,
    )


def given_options(reading: Any) -> dict[str, Any]:
    """The options of a `Reading` that were given, for `Card.reading`."""
    options = asdict(reading)
    options |= options.pop("dialect")
    return json.loads(json.dumps({k: v for k, v in options.items() if v not in (None, ())}))


def _text(entry: Any) -> str:
    if isinstance(entry, dict) and "value" in entry:
        bounds = "" if entry["low"] is None else f" ({entry['low']:.3f} to {entry['high']:.3f})"
        return f"{entry['value']:.3f}{bounds}"
    if isinstance(entry, list):
        return ", ".join(map(_text, entry))
    if isinstance(entry, float):
        return f"{entry:.4g}"
    return str(entry) if str(entry).isprintable() else repr(entry)
