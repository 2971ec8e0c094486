"""What surrounds one call of Snakemake: waiting for another, and saying what is missing."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from contime.atomic import write_text
from contime.study.workflow.lock import locked
from contime.study.workflow.missing import why_missing

_HELD = ExitStack()  # until the process ends


def take_turn(results: Path) -> None:
    """Wait for another run of this protocol, and for any job that outlived one."""
    waited = _HELD.enter_context(locked(str(results)))
    with locked(f"the jobs of {results}") as outlived:
        pass
    if waited or outlived:  # so what Snakemake found to do is out of date
        os.execv(sys.executable, sys.orig_argv)


def adopt(config: dict[str, Any], path: Path) -> None:
    """Keep the run's config at `path`, once its classifiers' settings are found to be good."""
    known = json.loads(path.read_bytes()) if path.exists() else {}
    if known.get("node") != config["node"]:
        check = [sys.executable, "-m", "contime.study", "check"]  # apart, since it loads torch
        if subprocess.run(check, input=json.dumps(config), text=True).returncode:
            sys.exit(1)
    write_text(path, json.dumps(config))


def say_what_is_missing(outputs: Mapping[Path, str]) -> None:
    """`outputs` says what each file stands for."""
    notes = ((name, why_missing(path)) for path, name in outputs.items())
    for name, why in dict.fromkeys(note for note in notes if note[1]):
        print(f"Note: {name} is not available: {why}", file=sys.stderr)


def cancel_timers_at_exit() -> None:
    """Snakemake sets a timer as long as its rate limit's span after each job, and exits after it.

    The default profile makes that span long, since each timer sets the next, and with the default
    of a second they take a whole core after a hundred jobs. No option turns the limit off.
    """

    def cancel() -> None:
        threading.main_thread().join()
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()

    threading.Thread(target=cancel, daemon=True).start()
