"""Running compiled work on threads, so that Ctrl-C can stop it."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from evallearn.errors import argument, require_range
from evallearn.native.faults import abandoned_on
from evallearn.native.memory import Struct
from evallearn.native.primitives import word_at

T = TypeVar("T")
R = TypeVar("R")

MAX_JOBS = 4096
_TASKS_PER_THREAD = 3  # under way beyond the one that is awaited
_LISTENING_SECONDS = 0.1


class StopFlag(Struct):
    """Set `raised` from any thread; compiled work polls it and returns early."""

    raised: int

    def is_raised(self) -> bool:
        return word_at(self, 0) != 0


def job_count(jobs: int | None, cores_each: int = 1) -> int:
    """`jobs`, checked; by default as many as fill the cores that this process may use."""
    if jobs is not None:
        require_range("jobs", jobs, 1, MAX_JOBS)
        return jobs
    from joblib import cpu_count  # it heeds a container's quota, and is slow to import

    return max(int(cpu_count()) // cores_each, 1)


def threads_refused(count: int) -> OSError:
    """The error for when the system will not start another thread."""
    advice = f"lower {argument('jobs')}, or raise" if count > 1 else "raise"
    return OSError(f"cannot start a thread; {advice} the system's limits on threads and memory")


def result_of(future: Future[R]) -> R:
    """Wait for a result in short spells, since on Windows Ctrl-C does not end a wait."""
    while not future.done():
        wait([future], _LISTENING_SECONDS)
    return future.result()


def map_threads(
    function: Callable[[T], R],
    items: Iterable[T],
    jobs: int,
    stop: StopFlag | None = None,
    ahead: int = _TASKS_PER_THREAD,
) -> Generator[R, None, None]:
    """Apply `function` on worker threads, taking items only as needed, and yield in order.

    An error, Ctrl-C or closing the generator early raises `stop` and drops the rest. It raises
    `OSError` if a thread cannot be started.
    """
    pool, flag = ThreadPoolExecutor(jobs), stop or StopFlag()

    def work(item: T) -> R:
        with abandoned_on(flag):
            return function(item)

    under_way: deque[Future[R]] = deque()
    try:
        for item in items:
            try:
                under_way.append(pool.submit(work, item))
            except RuntimeError:
                raise threads_refused(jobs) from None
            if len(under_way) > ahead * jobs:
                yield result_of(under_way.popleft())
        while under_way:
            yield result_of(under_way.popleft())
    except BaseException:
        flag.raised = 1
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def interruptible(work: Callable[[], R], stop: StopFlag) -> R:
    """Run `work` off the main thread, which alone can hear Ctrl-C."""
    (result,) = map_threads(lambda _: work(), [None], 1, stop)
    return result
