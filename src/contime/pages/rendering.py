"""Render a template as one self-contained page, on which users' text stays text."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

# Okabe and Ito's colours, which colour-blind readers tell apart.
PALETTE = ("213 94 0", "0 114 178", "0 158 115", "204 121 167", "230 159 0", "86 180 233")
CODES = {"true", "false", "yes", "no", "y", "n"}  # classes that, like numbers, name no outcome


def render(template: str, **context: Any) -> str:
    """Fill one of the files in `templates`, escaping every value."""
    environment = Environment(
        loader=PackageLoader("contime.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "count": "{:,}".format}
    return environment.get_template(template).render(context)


def percent(probability: float) -> str:
    """Format a probability. No model is certain, so it is never rounded to 0 or 100%."""
    if probability < 0.001:
        return "under 0.1%"
    return "over 99.9%" if probability > 0.999 else f"{probability:.1%}"


def class_colours(classes: int, event: int | None) -> list[str]:
    """Give each class a CSS colour, as opaque as the variable --depth says. The event is orange."""
    if classes > len(PALETTE):
        return [f"hsl({360 * c / classes:.0f} 70% 45% / var(--depth, 1))" for c in range(classes)]
    order = [PALETTE[(c - (event or 0)) % classes] for c in range(classes)]
    return [f"rgb({colour} / var(--depth, 1))" for colour in order]


def class_names(classes: Sequence[Any], column: str | None) -> list[str]:
    """Name each class for a reader. Codes such as 0 and 1 get their column's name: "died = 1"."""
    names = [str(name) for name in classes]
    coded = all(name.lower() in CODES or not any(map(str.isalpha, name)) for name in names)
    return [f"{column or 'label'} = {name}" for name in names] if coded else names
