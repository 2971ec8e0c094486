"""Standard error: progress, notes about the input, and errors of one line."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import typer

from contime.errors import InputError

Notices = list[warnings.WarningMessage]


def say(kind: str, message: object) -> None:
    """Print a message to standard error, with any later lines indented."""
    print(f"{kind}:", "\n  ".join(str(message).splitlines()), file=sys.stderr, flush=True)


def flush(notices: Notices) -> None:
    """Print the warnings that have been held so far."""
    while notices:
        say("note", notices.pop(0).message)


@contextmanager
def reporting() -> Iterator[Notices]:
    """Hold warnings until the input is accepted, so that a refusal is the only line."""
    with warnings.catch_warnings(record=True) as notices:
        try:
            yield notices
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(141) from None
        except (InputError, OSError, MemoryError) as error:
            say("error", str(error) or "out of memory")
            raise typer.Exit(1) from None
        flush(notices)


@contextmanager
def progress(notices: Notices) -> Iterator[Callable[[str, float], None]]:
    """Show progress: as a bar on a terminal, or in a log as a line for each "stage: step"."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    stages: set[str] = set()
    bar = Progress(*columns, console=console, transient=True)
    with bar if console.is_terminal else nullcontext():
        task = bar.add_task("Reading", total=None)

        def show(doing: str, fraction: float) -> None:
            flush(notices)
            # Rich stops a task's clock for good once it reaches its total.
            bar.update(task, description=doing, completed=min(fraction, 0.999), total=1)
            if not console.is_terminal and (stage := doing.partition(":")[0]) not in stages:
                stages.add(stage)
                print(f"{stage} ...", file=sys.stderr, flush=True)

        yield show
