"""What `early fit` and `early tune` print."""

import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contime.early.predictor import EarlyPredictor
    from contime.early.scoring.assessment import EarlyAssessment
    from contime.early.scoring.operating_point import Operation

_ORIGINS = {"zero": "time 0", "first": "each series' first time", "start": "each series' start"}
_ASTRAY = 0.05  # of the horizon, between the mean halt and the wanted one
_EXPECTED = {"halt_time": "mean halt", "auroc": "AUROC", "ppv": "PPV", "alarm_rate": "alarm rate"}


def fit_summary(predictor: "EarlyPredictor", found: "EarlyAssessment | None") -> list[str]:
    from contime.evaluation import wording

    card, timeline = predictor.card, predictor.schema.timeline
    lines = [f"Horizon: {card.horizon}, counted from {_ORIGINS[timeline.origin]}."]
    lines += _wrapped(f"Variables ({len(card.variables)}): ", card.variables)
    if card.left_out:
        reasons = [f"{name} ({reason})" for name, reason in card.left_out.items()]
        lines += _wrapped("Left out: ", reasons)
    if (preset := getattr(predictor.model, "preset_time", None)) is not None:
        lines.append(
            "Choosing a moment for each series gained nothing here, so the model fell back to a "
            f"preset time: {timeline.duration(preset * timeline.horizon)}."
        )
    if found is None:
        return lines
    lines.append(f"Scores on {sum(found.counts):,} held-out series, by {card.scored_by}:")
    table = wording.headlines(found.compared)
    for row, each in zip(table[1:], found.compared.values(), strict=True):
        assert each.halt_time is not None
        row[1] = f"{each.halt_time:.2f} ({timeline.duration(each.halt_time * timeline.horizon)})"
    lines += [*wording.aligned(table), *found.remarks()]
    return lines + _astray(found.halt_time, predictor.operation.goal.earliness)


def tune_summary(operation: "Operation") -> list[str]:
    point = operation.card.operating_point
    offer = operation.offer
    wishes = {name: wish for name, wish in point.items() if isinstance(wish, float)}
    lines = ["Operating point: " + _numbers(wishes, "g")]
    if expected := offer.expected | offer.risks.rates(operation.weights):
        lines.append("Expected, from held-out series: " + _numbers(expected, "f"))
    return lines + _astray(expected.get("halt_time"), operation.goal.earliness)


def _numbers(values: dict[str, float], style: str) -> str:
    named = {_EXPECTED.get(name, name.replace("_", " ")): v for name, v in values.items()}
    return ", ".join(f"{name} {value:.3{style}}" for name, value in named.items()) + "."


def _astray(halt: float | None, wanted: float | None) -> list[str]:
    if halt is None or wanted is None or abs(halt - wanted) <= _ASTRAY:
        return []
    sooner = "Series stop sooner where waiting gains nothing, or where their rows end."
    later = "Series may have their first observation later, and none stops before it."
    cause = sooner if halt < wanted else later
    return [f"Caution: the mean halt is {halt:.2f}, not the {wanted:g} wanted. {cause}"]


def _wrapped(title: str, names: list[str]) -> list[str]:
    text = title + ", ".join(name if name.isprintable() else repr(name) for name in names) + "."
    return textwrap.wrap(text, 100, subsequent_indent="  ", break_on_hyphens=False)
