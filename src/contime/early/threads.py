"""Threads for training and deciding. Each job runs on one, so their number changes no result."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

CHUNK = 250  # series in a job; only so many have their checks, or their routes, held at a time

Result = TypeVar("Result")


@contextmanager
def all_cores(initializer: Callable[[], None] | None = None) -> Iterator[Executor]:
    """As many threads as cores, or as OMP_NUM_THREADS allows."""
    from joblib import cpu_count  # a small prediction has no time to import these
    from threadpoolctl import threadpool_limits

    allowed = os.environ.get("OMP_NUM_THREADS", "")
    count = int(allowed) if allowed.isdecimal() and int(allowed) else cpu_count()
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(count, "", initializer) as threads:
        yield threads


def in_chunks(work: Callable[[slice], Result], count: int) -> list[Result]:
    """`work` on each of the short slices that make up `count` positions."""
    chunks = [slice(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK)]
    if len(chunks) <= 1:
        return list(map(work, chunks))
    with all_cores() as threads:
        return list(threads.map(work, chunks))
