"""Fill the Jinja expressions in a notebook's Markdown cells, and show Markdown."""

from collections.abc import Mapping
from typing import Any

from IPython.display import display
from jinja2 import Environment, StrictUndefined

from contime.study.names import counted, listed
from contime.study.report.markdown import escape

OPENERS = ("{{ ", "{% ")  # with the space, so that the braces of a formula are left alone


def filled(source: str, names: Mapping[str, Any]) -> str:
    """A Markdown cell with its Jinja expressions worked out."""
    environment = Environment(
        variable_start_string=OPENERS[0],
        block_start_string=OPENERS[1],
        comment_start_string="{## ",
        finalize=escape,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["listed"] = lambda words: listed(list(words))
    environment.globals["counted"] = counted
    return environment.from_string(source).render(names)


def show(markdown: str) -> None:
    display({"text/markdown": markdown}, raw=True)
