"""`contime early stream`, and the loop over standard input that `risk stream` shares."""

import io
import select
import signal
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from contime.cli import options
from contime.cli.terminal import flush, reporting, say

_CHUNK_BYTES = 1 << 16
_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)

State = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Keep the open series in this file, across restarts."),
]


def stream(
    model: options.Model,
    state: State = None,
    watch: Annotated[
        bool,
        typer.Option(
            "--watch",
            help="Also write the probability of each class after each measurement. It is that of "
            "the series' label, not of an event soon: for that, see `contime risk`.",
        ),
    ] = False,
    static: options.Statics = None,
    dates: options.Dates = None,
) -> None:
    """Decide live: JSON Lines in, JSON Lines out.

    Each line of standard input is {"id": ..., "time": ..., "variable": ..., "value": ...}, or
    a wide row. One with only id and time moves that series' clock, and {"id": ..., "end": true}
    closes it.
    Bad lines are reported on standard error and skipped.
    """
    from contime.early.predictor import EarlyPredictor
    from contime.early.stream.stream import Stream

    run(EarlyPredictor.load, partial(Stream, dates=dates, watch=watch), model, static, state)


def run(
    load: Callable[[Path], Any],
    open_stream: Callable[..., Any],
    model: Path,
    static: list[Path] | None,
    state: Path | None,
) -> None:
    """Load a model, open a stream on it, and feed that from standard input."""
    from contime.cli.early.jsonlines import serve
    from contime.cli.outputs import writable

    def report(message: str) -> None:
        say("note", f"line {live.line}: {message}" if live is not None else message)

    live: Any = None
    with reporting() as notices:
        predictor = load(model)
        target = state and writable(state, model, *static or ())
        live = open_stream(predictor, static=static or None, state=target, report=report)
        flush(notices)
        if live.resumed is not None:
            say("note", f"{state} had reached line {live.resumed}; {len(live):,} series are open")
        stops = _catch_signals() if state else []
        if refused := serve(live, _chunks(stops), sys.stdout, predictor.schema.reading):
            say("note", f"lines skipped in all: {refused:,}")
        if state and live.line:
            say("note", f"{state} is saved at line {live.line}; {len(live):,} series are open")


def _catch_signals() -> list[int]:
    """Collect requests to stop in a list, so that no line is half applied when one comes."""
    caught: list[int] = []
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda received, _: caught.append(received))
    return caught


def _chunks(stops: list[int]) -> Iterator[bytes]:
    """Yield standard input as it arrives, and an empty chunk at its end."""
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
