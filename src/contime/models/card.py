"""The model card: what a model file says of itself. It holds no patient's data."""

import json
import math
import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from contime.evaluation.flagging import Flagging, RiskDistribution, threshold_of
from contime.models import model_file

if TYPE_CHECKING:
    from contime.evaluation.quality import Evaluation
    from contime.evaluation.tuning import LocalTuning

_UNMOVED_BY_THRESHOLD = (
    *("undecided", "auroc", "auprc", "brier", "halt_time"),
    *("calibration_slope", "calibration_intercept"),
)


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in ("contime", "numpy", "scikit-learn", "lightgbm", "numba", "torch"):
        with suppress(PackageNotFoundError):  # as when run from its source folder
            found[name] = version(name)
    return found


@dataclass(frozen=True)
class Card:
    """A model's method, data, operating point and scores, in JSON's types.

    What a file does not record is None or empty.
    """

    kind: str  # "early", "risk", "text" or "image"
    method: str
    classes: list[Any]
    variables: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # name → the reason
    horizon: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)  # the options that were given
    operating_point: dict[str, Any] = field(default_factory=dict)
    encoder: str | None = None  # of an early model, if one was asked for
    known_from_start: list[str] = field(default_factory=list)  # the other variables have times
    outcome: str | None = None  # what the probability is of, in words
    event: Any = None
    sample_size: int | None = None  # the series or notes that were used
    sample_left_out: int | None = None  # those in the training files that were not
    prevalence: dict[str, float] | None = None  # by class
    achieved_earliness: float | None = None  # the held-out mean halt, as a fraction of the horizon
    local_sample: dict[str, int] | None = None  # by class, if it was recalibrated on one
    scored_by: str | None = None  # such as "cross-validation"
    held_out: dict[str, Any] | None = None  # as `Evaluation.to_json` gives it
    notes: list[str] = field(default_factory=list)  # what reading the training files set aside
    versions: dict[str, str] = field(default_factory=_versions)
    format: int = model_file.FORMAT

    def flagged(
        self, flagging: Flagging, weights: tuple[float, ...], risks: RiskDistribution
    ) -> Self:
        """Record when the model flags, and its training sample if that is not yet recorded."""
        point = self.operating_point | flagging.to_json()
        card, size = self, sum(risks.counts)
        if risks.event is not None:
            point["threshold"] = threshold_of(weights, risks.event)
            card = replace(card, event=self.classes[risks.event])
        if size and self.sample_size is None and not self.local_sample:
            shares = {str(c): n / size for c, n in zip(self.classes, risks.counts, strict=True)}
            card = replace(card, sample_size=size, prevalence=shares)
        return replace(card, operating_point=point)

    def scored(self, how: str, found: "Evaluation") -> Self:
        """Record these scores, without an assessment's notes, which may name patients."""
        from contime.evaluation.quality import Evaluation  # `inspect` starts without SciPy

        return replace(self, scored_by=how, held_out=Evaluation.to_json(found))

    def tuned(
        self,
        flagging: Flagging,
        weights: tuple[float, ...],
        risks: RiskDistribution,
        new_halts: Mapping[str, float] | None = None,
    ) -> Self:
        """Record another operating point, and the scores that `risks` lead one to expect.

        `new_halts` holds the expected scores of a model that now stops at other times.
        """
        card = self.flagged(flagging, weights, risks)
        if (old := self.held_out) is None:
            return card
        # Intervals need the patients, which a model file does not hold.
        scores = {
            name: {"value": float(value), "low": None, "high": None}
            for name, value in (risks.rates(weights) | dict(new_halts or {})).items()
            if not math.isnan(value)
        }
        kept = ("series", "event", "events", *(_UNMOVED_BY_THRESHOLD if new_halts is None else ()))
        held_out = dict.fromkeys(old) | scores | {name: old[name] for name in kept if name in old}
        return replace(card, held_out=held_out)

    def recalibrated(self, local: "LocalTuning") -> Self:
        """Record the operating point and the scores of a local sample."""
        counts = dict(zip(map(str, self.classes), local.after.counts, strict=True))
        card = replace(self, local_sample=counts).scored("the local sample", local.after)
        return card.flagged(local.flagging, local.weights, local.risks)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines, entries = [], self.to_json()
        targets = ("sensitivity", "alarm_rate", "miss_cost", "set_by_hand")
        if any(map(self.operating_point.get, targets)):
            entries["operating_point"].pop("balanced", None)  # it has no say beside those
        for name, entry in entries.items():
            title = name.replace("_", " ").capitalize()
            if isinstance(entry, dict):
                rows = [f"  {_text(k)}: {_text(v)}" for k, v in entry.items() if v is not None]
                lines += [f"{title}:", *rows] if rows else []
            elif name == "notes" and entry:
                lines += [f"{title}:", *(f"  {_text(note)}" for note in entry)]
            elif entry not in (None, []):
                lines.append(f"{title}: {_text(entry)}")
        return "\n".join(lines)


def read_card(path: str | Path) -> Card:
    """Read the card of a model file of any kind."""
    return Card(**model_file.load(path)[1]["card"])


def given_options(reading: Any) -> dict[str, Any]:
    """Collect the options of a `Reading` that were given, for `Card.reading`."""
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
