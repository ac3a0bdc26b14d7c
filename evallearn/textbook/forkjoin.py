"""Fork-join on a fixed number of threads. A thread that waits for a task runs others meanwhile."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

from evallearn.native.threads import StopFlag, map_threads, result_of

T = TypeVar("T")
R = TypeVar("R")


class ForkJoinPool:
    """`stop` is raised by Ctrl-C or by a task's error; the tasks should then end quickly."""

    def __init__(self, jobs: int, stop: StopFlag) -> None:
        self._jobs, self._stop = jobs, stop
        self._waiting: dict[Future[Any], Callable[[], Any]] = {}  # the oldest first
        self._changed = threading.Condition()
        self._errors: list[BaseException] = []

    def run(self, work: Callable[[], R]) -> R:
        """Do `work`, which may call `map`, on the pool's threads."""
        task = self._fork(work)
        list(
            map_threads(lambda _: self._help_until(task), range(self._jobs), self._jobs, self._stop)
        )
        if self._errors:
            raise self._errors[0]  # any others followed from it
        return result_of(task)

    def map(self, function: Callable[[T], R], items: Sequence[T], divide_cutoff: int) -> list[R]:
        """Halve the items, forking one half, until at most `divide_cutoff` are left to a task."""
        if len(items) <= divide_cutoff:
            return [function(item) for item in items]
        middle = len(items) // 2
        right = self._fork(lambda: self.map(function, items[middle:], divide_cutoff))
        left = self.map(function, items[:middle], divide_cutoff)
        self._help_until(right)
        return [*left, *result_of(right)]

    def _fork(self, work: Callable[[], R]) -> Future[R]:
        task: Future[R] = Future()
        with self._changed:
            self._waiting[task] = work
            self._changed.notify()
        return task

    def _help_until(self, wanted: Future[Any]) -> None:
        """Run `wanted` if no other thread has taken it; otherwise the oldest, largest tasks."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: wanted.done() or self._waiting)
                if wanted.done():
                    return
                task = wanted if wanted in self._waiting else next(iter(self._waiting))
                work = self._waiting.pop(task)
            self._execute(work, task)

    def _execute(self, work: Callable[[], Any], future: Future[Any]) -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            self._errors.append(error)
            self._stop.raised = 1
            future.set_exception(error)
        with self._changed:
            self._changed.notify_all()
