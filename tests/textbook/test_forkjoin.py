import threading

import pytest

from evallearn.native.threads import StopFlag
from evallearn.textbook.forkjoin import ForkJoinPool


@pytest.mark.parametrize("jobs", [1, 2, 7])
def test_nested_forks_keep_their_order(jobs):
    pool = ForkJoinPool(jobs, StopFlag())

    def numbers(prefix, depth):
        if depth == 0:
            return [prefix]
        parts = pool.map(lambda digit: numbers(5 * prefix + digit, depth - 1), range(5), 1)
        return [number for part in parts for number in part]

    assert pool.run(lambda: numbers(0, 4)) == list(range(625))


def test_tasks_run_together():
    pool, barrier = ForkJoinPool(3, StopFlag()), threading.Barrier(3, timeout=30)
    assert sorted(pool.run(lambda: pool.map(lambda _: barrier.wait(), range(3), 1))) == [0, 1, 2]


def test_a_list_within_the_cutoff_stays_in_one_task():
    pool = ForkJoinPool(4, StopFlag())
    assert len(set(pool.run(lambda: pool.map(lambda _: threading.get_ident(), range(9), 9)))) == 1


def test_an_error_stops_the_rest_and_reaches_the_caller():
    stop = StopFlag()
    pool = ForkJoinPool(2, stop)
    with pytest.raises(ZeroDivisionError):
        pool.run(lambda: pool.map(lambda number: 1 / number, range(-20, 20), 1))
    assert stop.raised
