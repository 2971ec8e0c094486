"""Write text, links and tables as Markdown in which text from data stays text."""

import re

import pandas as pd

HIDDEN, SHOWN = "<!-- hidden -->", "<!-- shown -->"  # what lies between them is left off the page
# A bracket or an ampersand matters only where it could close a link or open an entity.
_ACTIVE = re.compile(r"[\\`*_<>|~$#]|\](?=[(\[:])|&(?=\w+;)|^[-+=](?!\d)")


class Written(str):
    """Text that is Markdown already, and so is not escaped."""


def escape(text: object) -> str:
    """Markdown that shows `text` as it is, on one line."""
    if isinstance(text, Written):
        return text
    return _ACTIVE.sub(r"\\\g<0>", " ".join(str(text).split()))


def link(text: str, anchor: str) -> Written:
    return Written(f"[{escape(text)}](#{anchor})")


def markdown_table(frame: pd.DataFrame) -> str:
    """The index is shown unless it only numbers the rows."""
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(
            names=[name or "" for name in frame.index.names], allow_duplicates=True
        )
    titles = [" ".join(map(str, c)) if isinstance(c, tuple) else c for c in frame.columns]
    rows = [titles, *frame.itertuples(index=False)]
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in rows]
    return "\n".join([lines[0], "| --- " * len(titles) + "|", *lines[1:]])


def _cell(value: object) -> str:
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, float):
        whole = value.is_integer() or abs(value) >= 1000
        return (f"{value:z,.0f}" if whole else f"{value:.3g}").replace("-", "−")
    return escape(value)
