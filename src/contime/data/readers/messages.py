"""Warnings about a user's input."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from contime.errors import listed

_collectors: ContextVar[tuple[tuple[list[str], bool], ...]] = ContextVar("notes", default=())


class InputNotice(UserWarning):
    """Input that was accepted, with a consequence that its owner should know."""


def notify(message: str, source: str | None = None, examples: Any = ()) -> None:
    """Warn with an `InputNotice`, and add the message to any notes that are being collected.

    `source` names the file. `examples` are the ids or cells concerned, which may be private.
    """
    whole = f"{source}: {message}" if source else message
    whole += f": {listed(examples)}" if len(examples) else ""
    for notes, anonymous in _collectors.get():
        notes.append(message if anonymous else whole)
    warnings.warn(whole, InputNotice, stacklevel=3)


@contextmanager
def collected_notes(anonymous: bool = False) -> Iterator[list[str]]:
    """Collect the messages of `notify`. With `anonymous` they name no file, id or cell."""
    notes: list[str] = []
    token = _collectors.set((*_collectors.get(), (notes, anonymous)))
    try:
        yield notes
    finally:
        _collectors.reset(token)
