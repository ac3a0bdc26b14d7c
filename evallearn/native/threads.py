"""Running compiled work on threads, so that Ctrl-C can stop it."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from evallearn.errors import require_range
from evallearn.native.memory import Struct
from evallearn.native.primitives import word_at

T = TypeVar("T")
R = TypeVar("R")

MAX_JOBS = 4096
_TASKS_PER_THREAD = 3  # under way at a time


class StopFlag(Struct):
    """Set `raised` from any thread; compiled work polls it and returns early."""

    raised: int

    def is_raised(self) -> bool:
        return word_at(self, 0) != 0


def job_count(jobs: int | None) -> int:
    """`jobs`, checked; by default the cores that this process may use."""
    if jobs is not None:
        require_range("jobs", jobs, 1, MAX_JOBS)
        return jobs
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_threads(
    function: Callable[[T], R], items: Iterable[T], jobs: int, stop: StopFlag | None = None
) -> Generator[R, None, None]:
    """Apply `function` on worker threads, taking items only as needed, and yield in order.

    An error, Ctrl-C or closing the generator early raises `stop` and drops the rest.
    """
    pool = ThreadPoolExecutor(jobs)
    under_way: deque[Future[R]] = deque()
    try:
        for item in items:
            under_way.append(pool.submit(function, item))
            if len(under_way) >= _TASKS_PER_THREAD * jobs:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    except BaseException:
        if stop is not None:
            stop.raised = 1
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def interruptible(work: Callable[[], R], stop: StopFlag) -> R:
    """Run `work` off the main thread, which alone can hear Ctrl-C."""
    (result,) = map_threads(lambda _: work(), [None], 1, stop)
    return result
