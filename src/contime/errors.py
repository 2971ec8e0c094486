"""The error that a user can act on, and the quoting of their cells in its message."""

from collections.abc import Sequence


class InputError(ValueError):
    """Bad input. The message is one line that names the file, the place and the cause."""


def quoted(cell: object) -> str:
    """Quote a cell, shortened, with line breaks and terminal control codes escaped."""
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def listed(cells: Sequence[object], shown: int = 5) -> str:
    """Quote the first few cells, and count the rest."""
    more = f" and {len(cells) - shown:,} more" if len(cells) > shown else ""
    return ", ".join(quoted(cell) for cell in cells[:shown]) + more
