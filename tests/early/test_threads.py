"""Work shared out among threads."""

import pytest
from threadpoolctl import threadpool_info

from contime.threads import CHUNK, in_chunks


@pytest.mark.parametrize("count", [0, 1, CHUNK, 3 * CHUNK + 1])
def test_chunks_cover_each_position_once_and_in_order(count):
    chunks = in_chunks(list, range(count))
    assert [position for chunk in chunks for position in chunk] == list(range(count))


def test_chunks_leave_the_callers_blas_threads_alone():
    def counts(_=None):
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    assert in_chunks(counts, range(2 * CHUNK)) == [counts()] * 2
