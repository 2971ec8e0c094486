"""Start and end one call of Snakemake: wait for another, hand the jobs their config, and report."""

import json
import os
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from contime.atomic import read_json, write_text
from contime.errors import InputError
from contime.hashing import digest
from contime.study.workflow.grid import Design
from contime.study.workflow.grid.node import check_settings
from contime.study.workflow.lock import locked
from contime.study.workflow.missing import why_missing

CONFIG_HASH = "CONTIME_CONFIG_HASH"  # in the environment of each job that Snakemake starts
# Else glibc hands each large temporary array back to the system, and faults the next one in.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "32000000", "MALLOC_TRIM_THRESHOLD_": "256000000"}

_HELD = ExitStack()  # until the process ends


def wait_for_other_runs(results: Path) -> None:
    """Wait for another run of this protocol, and for any job that outlived one."""
    waited = _HELD.enter_context(locked(str(results)))
    with locked(f"the jobs of {results}") as outlived:
        pass
    if waited or outlived:  # so what Snakemake found to do is out of date
        os.execv(sys.executable, sys.orig_argv)


def set_job_environment(config: dict[str, Any]) -> None:
    """Set the variables that this process's jobs inherit."""
    os.environ.update(KEEP_MEMORY | {CONFIG_HASH: digest(config)})


def started_by_snakemake(config: dict[str, Any]) -> bool:
    """Say whether Snakemake started this job, and refuse if it planned with another config."""
    if os.environ.get(CONFIG_HASH, digest(config)) != digest(config):
        raise InputError("the config has changed since the run began; run Snakemake again")
    return CONFIG_HASH in os.environ


def save_config(design: Design) -> None:
    """Keep the run's config for its jobs, once its classifiers' settings are found good."""
    path = design.results / "config.json"
    if read_json(path).get("node") != design.config["node"]:  # the check loads torch
        check_settings(design.config)
    write_text(path, json.dumps(design.config))


def load_design(results: Path) -> Design:
    """List a protocol's jobs from the config of its last run."""
    if not (config := read_json(results / "config.json")):
        raise InputError(f"{results}: Snakemake has not started this protocol in this folder")
    return Design(config | {"protocol": results.name})


def say_what_is_missing(outputs: Mapping[Path, str]) -> None:
    """Print a note for each output that could not be made. `outputs` gives each file's subject."""
    notes = ((name, why_missing(path)) for path, name in outputs.items())
    for name, why in dict.fromkeys(note for note in notes if note[1]):
        print(f"Note: {name} is not available: {why}", file=sys.stderr)


def cancel_timers_at_exit() -> None:
    """Cancel Snakemake's timers when it has finished, so that it exits at once.

    Snakemake sets a timer as long as its rate limit's span after each job, and exits after it.
    The default profile makes that span long, since each timer sets the next, and with the default
    of a second they take a whole core after a hundred jobs. No option turns the limit off.
    """

    def cancel() -> None:
        threading.main_thread().join()
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()

    threading.Thread(target=cancel, daemon=True).start()
