"""Spread a fit or a prediction over threads, whose number changes no result."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

CHUNK = 250  # series in a job; only so many have their checks, or their routes, held at a time

Result = TypeVar("Result")


def _count() -> int:
    """Count the threads to use: one for each core, or as many as OMP_NUM_THREADS allows."""
    from joblib import cpu_count  # a small prediction has no time to import it

    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return int(allowed) if allowed.isdecimal() and int(allowed) else cpu_count()


@contextmanager
def all_cores(initializer: Callable[[], None] | None = None) -> Iterator[Executor]:
    """Open a pool for a fit. BLAS, whose sums depend on its own threads, has one meanwhile."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(_count(), "", initializer) as threads:
        yield threads


def in_chunks(work: Callable[..., Result], *columns: Any) -> list[Result]:
    """Call `work` with short slices of the `columns`, which each have one entry for each series."""
    starts = range(0, len(columns[0]), CHUNK)
    if len(starts) <= 1:
        return [work(*columns)]
    # BLAS is left alone: its limit is the whole process's, and a server's calls would overlap.
    with ThreadPoolExecutor(_count()) as threads:
        return list(threads.map(work, *([c[at : at + CHUNK] for at in starts] for c in columns)))
