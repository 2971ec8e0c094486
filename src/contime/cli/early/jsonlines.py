"""A `Stream` served over JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import TextIO

import msgspec

from contime.cli.terminal import say
from contime.data.readers import Reading, listed, name_key
from contime.early.stream.stream import Stream
from contime.errors import InputError

MAX_LINE_BYTES = 1 << 16
_ROLES = ("id", "time", "variable", "value")
_key = lru_cache(maxsize=256)(name_key)


class _Usual(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """Nearly every line. Decoding straight to this is four times as fast as `json`."""

    id: str | int
    time: str | int | float
    variable: str | None = None
    value: str | int | float | None = None


def serve(stream: Stream, chunks: Iterable[bytes], sink: TextIO, reading: Reading) -> int:
    """Write each record as soon as the input at hand is read. Gives the number of lines refused.

    An empty chunk is the end of input; without one, an unfinished last line is not read.
    """
    roles = {name_key(own): role for role in _ROLES if (own := getattr(reading, role))}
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
                        _deliver(stream, line, roles)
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
    """The lines that each chunk completes. Of one that is too long to hold, just the start."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[: MAX_LINE_BYTES + 1]
        yield lines if chunk or not rest else [rest]


def _deliver(stream: Stream, line: bytes, roles: dict[str, str]) -> None:
    """Any line: an end, other spellings and fields, NaN as Python writes it, or a mistake."""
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
    fields = {roles.get(_key(name), _key(name)): cell for name, cell in given.items()}
    # A wide row or a misspelt field must not pass for a tick of the clock.
    if "value" not in fields and (others := sorted(fields.keys() - {*_ROLES, "end"})):
        raise InputError(f"{listed(others)} but no 'value'; send one variable and value a line")
    end = fields.get("end")
    if not isinstance(end, bool | None):
        raise InputError("'end' must be true or false")
    name, *cells = (fields.get(role) for role in _ROLES)
    if not end or any(cell is not None for cell in cells):
        stream.add(name, *cells)
    if end:
        stream.remove(name)
