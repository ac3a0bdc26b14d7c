"""Sharing a job's games among joblib workers."""

import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from typing import Any, Protocol

from evallearn.datasets import GameBatch
from evallearn.native.faults import AbandonedError, abandoned_on
from evallearn.native.threads import StopFlag, threads_refused
from evallearn.selfplay.runner import GameRunner, StoppedError

Played = tuple[GameBatch, float]  # one task's games, and the seconds that they took

_THREAD_TASK_SECONDS = 0.03
_TASKS_PER_THREAD = 2  # one waits while the other is played


class Job(Protocol):
    """A numbered series of games. It is plain data, so that it can be sent to another process."""

    @property
    def cores(self) -> int:
        """How many one game keeps busy."""

    def open_runner(self, stop: StopFlag) -> GameRunner: ...

    def play(self, runner: GameRunner, numbers: range) -> GameBatch:
        """These games. Under a depth or node limit, each depends on its number alone."""


class RunnerPool:
    """A job's runners in this process: as many as there are games going on at once."""

    def __init__(self, job: Job) -> None:
        self._job, self._stop = job, StopFlag()
        self._idle = [job.open_runner(self._stop)]  # compiles, and fails early on a bad player
        self._busy = 0
        self._changed = threading.Condition()

    def play(self, numbers: range) -> Played:
        """Any number of threads may call this at once."""
        with self._changed:
            if self._stop.raised:
                raise StoppedError
            self._busy += 1
            runner = self._idle.pop() if self._idle else None
        try:
            runner = runner or self._job.open_runner(self._stop)
            began = time.perf_counter()
            with abandoned_on(self._stop):
                return self._job.play(runner, numbers), time.perf_counter() - began
        except AbandonedError:
            raise StoppedError from None
        finally:
            with self._changed:
                self._idle += [runner] if runner else []
                self._busy -= 1
                self._changed.notify_all()

    def close(self) -> None:
        """Stop the games in progress, and release the players."""
        with self._changed:
            self._stop.raised = 1
            self._changed.wait_for(lambda: self._busy == 0)
        while self._idle:
            self._idle.pop().close()


class Workers:
    """Runs `task` on a joblib backend, with as many games as take about `task_seconds`."""

    def __init__(
        self,
        task: Callable[[range], Played | Exception],
        backend: Any,
        threads: int,
        task_seconds: float,
    ) -> None:
        self._task, self._backend = task, backend
        self._threads, self._task_seconds = threads, task_seconds
        self._games, self._seconds = 0, 0.0

    @staticmethod
    def local(pool: RunnerPool, count: int) -> "Workers":
        def task(numbers: range) -> Played | Exception:
            # Were it raised here, joblib would drop the finished games that come before it.
            try:
                return pool.play(numbers)
            except Exception as error:
                return error

        return Workers(task, "threading", count, _THREAD_TASK_SECONDS)

    def play(self, numbers: range, step: int) -> Generator[GameBatch, None, None]:
        """These games in order, in batches of a multiple of `step`."""
        from joblib import Parallel, delayed

        # With one job, joblib would play on the thread that must stay free to hear Ctrl-C.
        is_alone = self._threads == 1 and self._backend == "threading"
        parallel = Parallel(
            n_jobs=max(self._threads, 2),
            pre_dispatch=1 if is_alone else _TASKS_PER_THREAD * self._threads,
            batch_size=1,
            backend=self._backend,
            return_as="generator",
        )
        try:
            results = parallel(delayed(self._task)(task) for task in self._tasks(numbers, step))
        except (RuntimeError, AttributeError):  # the second, as a half-made pool is cleared up
            if self._backend != "threading":
                raise
            raise threads_refused(self._threads) from None
        try:
            for played in results:
                if isinstance(played, Exception):
                    raise played
                batch, seconds = played
                if len(batch) == 0:
                    raise ConnectionError("a worker has dropped the job")
                self._games, self._seconds = self._games + len(batch), self._seconds + seconds
                yield batch
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib's, about tasks left undone
                results.close()

    def _tasks(self, numbers: range, step: int) -> Iterator[range]:
        """Sized by the pace so far, and smaller toward the end, so that all finish together."""
        while numbers:
            paced = int(self._task_seconds * self._games / (self._seconds or 1))
            share = len(numbers) // (2 * _TASKS_PER_THREAD * self._threads)
            size = min(paced, 2 * self._games, share)
            size = max(size - size % step, step)
            yield numbers[:size]
            numbers = numbers[size:]
