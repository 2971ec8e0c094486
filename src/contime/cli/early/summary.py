"""What `early fit` and `early tune` print."""

import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contime.early.predictor import EarlyPredictor
    from contime.early.scoring.assessment import EarlyAssessment
    from contime.evaluation.tuning import LocalTuning
    from contime.models.card import Card

_ORIGINS = {"zero": "time 0", "first": "each series' first time", "start": "each series' start"}
_OFF_TARGET = 0.05  # of the horizon, between the mean halt and the wanted one
_EXPECTED = {"halt_time": "mean halt", "auroc": "AUROC", "ppv": "PPV", "alarm_rate": "alarm rate"}


def variable_lines(card: "Card") -> list[str]:
    """List the variables that are measured over time, known from the start, and left out."""
    kinds = {
        "Measured over time": [v for v in card.variables if v not in card.known_from_start],
        "Known from the start": card.known_from_start,
        "Left out": [f"{name} ({reason})" for name, reason in card.left_out.items()],
    }
    return [line for kind, names in kinds.items() for line in _wrapped(kind, names)]


def fit_summary(predictor: "EarlyPredictor", found: "EarlyAssessment | None") -> list[str]:
    """Describe a fit: its horizon, its variables and its held-out scores."""
    from contime.evaluation import wording

    card, timeline = predictor.card, predictor.schema.timeline
    lines = [f"Horizon: {card.horizon}, counted from {_ORIGINS[timeline.origin]}."]
    lines += variable_lines(card)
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
    return lines + _off_target(found.halt_time, predictor.goal.earliness)


def tune_summary(predictor: "EarlyPredictor", local: "LocalTuning | None") -> list[str]:
    """Describe the new operating point, and what to expect of it."""
    point, current = predictor.card.operating_point, predictor.nearest()
    targets = {name: target for name, target in point.items() if isinstance(target, float)}
    lines = ["Operating point: " + _numbers(targets, "g")]
    if local:
        lines += local.summary()
    elif expected := current.expected | current.risks.rates(predictor.weights):
        lines.append("Expected, from series that it was not trained on: " + _numbers(expected, "f"))
    return lines + _off_target(current.expected.get("halt_time"), predictor.goal.earliness)


def _numbers(values: dict[str, float], style: str) -> str:
    named = {_EXPECTED.get(name, name.replace("_", " ")): v for name, v in values.items()}
    return ", ".join(f"{name} {value:.3{style}}" for name, value in named.items()) + "."


def _off_target(halt: float | None, wanted: float | None) -> list[str]:
    """Give a caution if the mean halt is far from the wanted one."""
    if halt is None or wanted is None or abs(halt - wanted) <= _OFF_TARGET:
        return []
    sooner = "Series stop sooner where waiting gains nothing, or where their rows end."
    later = "Series may have their first observation later, and none stops before it."
    cause = sooner if halt < wanted else later
    return [f"Caution: the mean halt is {halt:.2f}, not the {wanted:g} wanted. {cause}"]


def _wrapped(title: str, names: list[str]) -> list[str]:
    shown = ", ".join(name if name.isprintable() else repr(name) for name in names)
    text = f"{title} ({len(names)}): {shown}." if names else f"{title}: none."
    return textwrap.wrap(text, 100, subsequent_indent="  ", break_on_hyphens=False)
