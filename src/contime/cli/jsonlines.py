"""A `Stream` served over JSON Lines."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO, TextIO

from contime.cli.terminal import Notices, say
from contime.data.readers.messages import listed
from contime.data.readers.names import name_key
from contime.early.stream import Stream
from contime.errors import InputError

MAX_LINE_BYTES = 1 << 16
_FIELDS = frozenset({"id", "time", "variable", "value"})


def serve(stream: Stream, source: BinaryIO, sink: TextIO, notices: Notices) -> int:
    """Write each decision as soon as it is made. Gives the number of lines refused."""
    refused = 0
    for number, line in enumerate(_lines(source), start=1):
        if line.isspace():
            continue
        try:
            fields = _fields(line)
            record = stream.push(
                fields.get("id"), fields.get("time"), fields.get("variable"), fields.get("value")
            )
        except InputError as error:
            refused += 1
            say("skipped", f"line {number}: {error}")
            continue
        while notices:
            say("note", f"line {number}: {notices.pop().message}")
        if record is not None:
            print(json.dumps(record), file=sink, flush=True)
    for record in stream.close():
        print(json.dumps(record), file=sink, flush=True)
    return refused


def _lines(source: BinaryIO) -> Iterator[bytes]:
    """Each line, or just the start of one that is too long to hold."""
    while line := source.readline(MAX_LINE_BYTES + 1):
        yield line
        while len(line) > MAX_LINE_BYTES and not line.endswith(b"\n"):
            line = source.readline(MAX_LINE_BYTES + 1)


def _fields(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_LINE_BYTES:
        raise InputError("longer than the limit of 64 KiB")
    try:
        fields = json.loads(line.decode().removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid UTF-8 JSON ({getattr(error, 'msg', error)})") from None
    if not isinstance(fields, dict):
        raise InputError('not an object, such as {"id": "a", "time": 1, …}')
    if fields.keys() != _FIELDS:
        fields = {name_key(name): cell for name, cell in fields.items()}
        # A wide row or a misspelt field must not pass for a tick of the clock.
        if "value" not in fields and (others := sorted(fields.keys() - {"id", "time"})):
            raise InputError(f"{listed(others)} but no 'value'; send one variable and value a line")
    return fields
