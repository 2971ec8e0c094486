"""Telling users about their input, in one line whatever it holds."""

import warnings
from collections.abc import Sequence


class InputNotice(UserWarning):
    """Input that was accepted, with a consequence that its owner should know."""


def notify(message: str) -> None:
    warnings.warn(message, InputNotice, stacklevel=3)


def quoted(cell: object) -> str:
    """A cell, shortened, with line breaks and terminal control codes escaped."""
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def listed(cells: Sequence[object], shown: int = 5) -> str:
    more = f" and {len(cells) - shown:,} more" if len(cells) > shown else ""
    return ", ".join(quoted(cell) for cell in cells[:shown]) + more
