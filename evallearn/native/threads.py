"""Running compiled work on threads, so that Ctrl-C can stop it."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from evallearn.errors import require_range
from evallearn.native.memory import Struct
from evallearn.native.primitives import word_at

T = TypeVar("T")
R = TypeVar("R")

MAX_JOBS = 4096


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
) -> list[R]:
    """Apply `function` on worker threads. An error or Ctrl-C raises `stop` and drops the rest."""
    pool = ThreadPoolExecutor(jobs)
    try:
        return list(pool.map(function, items))
    except BaseException:
        if stop is not None:
            stop.raised = 1
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def interruptible(work: Callable[[], R], stop: StopFlag) -> R:
    """Run `work` off the main thread, which alone can hear Ctrl-C."""
    return map_threads(lambda _: work(), [None], 1, stop)[0]
