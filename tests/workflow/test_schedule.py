"""Known answers for the replay of job times, and for a run's wall time."""

from contime.study.workflow.provenance import covered
from contime.study.workflow.schedule import replay


def job(key, seconds, *needs, **fields):
    return {"key": key, "seconds": seconds, "needs": needs, "threads": 1, "priority": 0} | fields


def test_jobs_start_by_priority():
    jobs = [job("x", 3), job("y", 3), job("tune", 1), job("sweep", 5, "tune")]
    assert replay(jobs, cores=2).wall == 9
    jobs[2:] = [later | {"priority": 1} for later in jobs[2:]]
    two = replay(jobs, cores=2)
    assert (two.work, two.wall, two.busy) == (12, 6, 1)
    assert two.critical_path == [("tune", 1), ("sweep", 5)]
    assert replay(jobs, cores=1).wall == 12
    assert replay(jobs, cores=32).busy == 12 / (32 * 6)


def test_a_job_takes_its_threads_up_to_all_cores():
    assert replay([job("wide", 2, threads=8), job("x", 1)], cores=2).wall == 3


def test_cpu_time_is_spread_over_the_threads():
    assert replay([job("x", 9, threads=2, cpu_seconds=4)], cores=2, cpu_time=True).wall == 2


def test_wall_time_leaves_out_pauses_and_counts_overlaps_once():
    assert covered([(100, 101), (0, 10), (2, 3), (5, 12)]) == 13
