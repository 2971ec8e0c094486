"""Feed a stream from JSON Lines, and write its records as JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, TextIO

import msgspec

from contime.cli.terminal import say
from contime.data.readers import Reading, name_key
from contime.early.stream.base import BaseStream
from contime.early.stream.fields import is_filled
from contime.errors import InputError, listed

MAX_LINE_BYTES = 1 << 16
_ROLES = ("id", "time", "variable", "value", "unit")
_key = lru_cache(maxsize=256)(name_key)


class _Usual(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """The usual form of a line. Decoding straight to it is four times as fast as `json`."""

    id: str | int
    time: str | int | float
    variable: str | None = None
    value: str | int | float | None = None


def serve(stream: BaseStream, chunks: Iterable[bytes], sink: TextIO, reading: Reading) -> int:
    """Write each record as soon as the input at hand is read, and count the lines refused.

    An empty chunk is the end of input; without one, an unfinished last line is not read.
    """
    roles = {role: reading.keys(role) for role in _ROLES}
    write = partial(_write, sink)
    decode, refused = msgspec.json.Decoder(_Usual).decode, 0
    for lines in _lines(chunks):
        with stream.lock:  # so that no saved state is ahead of what has been written
            for line in lines:
                stream.line += 1
                try:
                    usual = decode(line) if len(line) <= MAX_LINE_BYTES else None
                except (msgspec.DecodeError, UnicodeError):
                    usual = None
                try:
                    if usual is None:
                        _apply(stream, line, roles)
                    else:
                        stream.add(usual.id, usual.time, usual.variable, usual.value)
                except InputError as error:
                    refused += 1
                    say("skipped", f"line {stream.line}: {error}")
            stream.deliver(write)
    stream.deliver(write)
    write(stream.close())
    return refused


def _write(sink: TextIO, records: list[dict]) -> None:
    sink.write("".join(json.dumps(record) + "\n" for record in records))
    sink.flush()


def _lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yield the lines that each chunk completes. One that is too long to hold is cut short."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[: MAX_LINE_BYTES + 1]
        yield lines if chunk or not rest else [rest]


def _apply(stream: BaseStream, line: bytes, roles: dict[str, tuple[str, ...]]) -> None:
    """Apply any line: a wide row, an end, other spellings, NaN as Python writes it, a mistake."""
    if len(line) > MAX_LINE_BYTES:
        raise InputError("longer than the limit of 64 KiB")
    if not line.strip():
        return
    try:
        given = json.loads(line.decode().removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid UTF-8 JSON ({getattr(error, 'msg', error)})") from None
    if not isinstance(given, dict):
        raise InputError('not an object, such as {"id": "a", "time": 1, …}')
    fields = {_key(name): cell for name, cell in given.items()}
    if not isinstance(end := fields.get("end"), bool | None):
        raise InputError("'end' must be true or false")
    name, time, variable, value, unit = (_first(fields, keys) for keys in roles.values())
    own = {key for keys in roles.values() for key in keys} | {"end"}
    others = {title: cell for title, cell in given.items() if _key(title) not in own}
    if others and fields.keys().isdisjoint(roles["value"]):
        if variable is not None:  # a misspelt field must not pass for an event with no value
            raise InputError(f"{listed(sorted(others))} beside 'variable', but no 'value'")
        variable = others
    if not end or any(cell is not None for cell in (time, variable, value)):
        stream.add(name, time, variable, value, unit)
    if end:
        stream.remove(name)


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    """Take the first of a role's fields that is filled, or else the first that is there."""
    cells = [fields[key] for key in keys if key in fields] or [None]
    return next(filter(is_filled, cells), cells[0]) if len(cells) > 1 else cells[0]
