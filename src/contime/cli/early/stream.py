"""`contime early stream`."""

import io
import select
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, cast

import typer

from contime.cli import options
from contime.cli.terminal import flush, reporting, say

_CHUNK_BYTES = 1 << 16
_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def stream(
    model: options.Model,
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep the open series in this file, across restarts."),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Also write the risk after each measurement.")
    ] = False,
    static: options.Static = None,
    dates: options.Dates = None,
) -> None:
    """Decide live: JSON Lines in, JSON Lines out.

    Each line of standard input is {"id": ..., "time": ..., "variable": ..., "value": ...}.
    One with only id and time moves that series' clock, and {"id": ..., "end": true} closes it.
    Bad lines are reported on standard error and skipped.
    """
    from contime.cli.early.jsonlines import serve
    from contime.cli.outputs import writable
    from contime.early.predictor import EarlyPredictor
    from contime.early.stream.stream import Stream

    def report(message: str) -> None:
        say("note", f"line {live.line}: {message}")

    with reporting() as notices:
        predictor = EarlyPredictor.load(model)
        target = state and writable(state, model, static)
        live = Stream(predictor, dates, static=static, state=target, watch=watch, report=report)
        flush(notices)
        if live.resumed is not None:
            say("note", f"{state} had reached line {live.resumed}; {len(live):,} series are open")
        stops = _catch_signals() if state else []
        if refused := serve(live, _chunks(stops), sys.stdout, predictor.schema.reading):
            say("note", f"lines skipped in all: {refused:,}")
        if state and live.line:
            say("note", f"{state} is saved at line {live.line}; {len(live):,} series are open")


def _catch_signals() -> list[int]:
    """A list that fills when the process is asked to stop, so that no line is half applied."""
    caught: list[int] = []
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda received, _: caught.append(received))
    return caught


def _chunks(stops: list[int]) -> Iterator[bytes]:
    """Standard input as it arrives, and an empty chunk at its end."""
    source = cast(io.BufferedReader, sys.stdin.buffer)
    while not stops:
        if _ready(source):
            yield (chunk := source.read1(_CHUNK_BYTES))
            if not chunk:
                return


def _ready(source: io.BufferedReader) -> bool:
    try:
        return bool(select.select([source], [], [], 0.1)[0])
    except io.UnsupportedOperation:  # input held in memory has no descriptor
        return True
