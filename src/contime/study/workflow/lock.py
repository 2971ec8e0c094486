"""Lock by name, with locks that the system frees when their holder dies."""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LOCKS = Path(".snakemake/flocks")


@contextmanager
def locked(name: str, shared: bool = False) -> Iterator[bool]:
    """Hold the lock on `name`, after waiting for a live holder. Yields whether it had to wait."""
    LOCKS.mkdir(parents=True, exist_ok=True)
    mode, waited = fcntl.LOCK_SH if shared else fcntl.LOCK_EX, False
    with (LOCKS / name.replace("/", "-")).open("a+") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another process that works on {name}.", file=sys.stderr, flush=True)
            fcntl.flock(file, mode)
            waited = True
        yield waited
