"""Sharing a job's tasks among joblib workers."""

import threading
import warnings
from collections.abc import Generator, Iterable
from typing import Protocol

from evallearn.datasets import GameBatch
from evallearn.games import Game
from evallearn.native.threads import StopFlag, job_count
from evallearn.runs.table import StoppedError, Table


class Job(Protocol):
    """A numbered series of games. It is plain data, so that it can be sent to another process."""

    @property
    def game(self) -> Game: ...

    def open_table(self, stop: StopFlag) -> Table: ...

    def play(self, table: Table, numbers: range) -> GameBatch:
        """These games. Under a depth or node limit, each depends on its number alone."""


class _Tables:
    """The job's tables in this process: as many as there are games going on at once."""

    def __init__(self, job: Job) -> None:
        self._job, self.stop = job, StopFlag()
        self._idle = [job.open_table(self.stop)]  # compiles, and fails early on a bad player
        self._busy = 0
        self._changed = threading.Condition()

    def play(self, numbers: range) -> GameBatch | None:
        with self._changed:
            if self.stop.raised:
                return None
            self._busy += 1
            table = self._idle.pop() if self._idle else None
        try:
            table = table or self._job.open_table(self.stop)
            return self._job.play(table, numbers)
        except StoppedError:
            return None
        finally:
            with self._changed:
                self._idle += [table] if table else []
                self._busy -= 1
                self._changed.notify_all()

    def close(self) -> None:
        """Call this after raising `stop`."""
        with self._changed:
            self._changed.wait_for(lambda: self._busy == 0)
        for table in self._idle:
            table.close()


def play_tasks(
    job: Job, tasks: Iterable[range], jobs: int | None
) -> Generator[GameBatch, None, None]:
    """Each task's games, in order. Closing the generator stops the games in progress."""
    from joblib import Parallel, delayed

    count = job_count(jobs)
    tables = _Tables(job)
    # With n_jobs=1 joblib would play on the main thread, which must stay free to hear Ctrl-C.
    parallel = Parallel(
        n_jobs=max(count, 2),
        pre_dispatch=1 if count == 1 else 2 * count,
        batch_size=1,
        backend="threading",
        return_as="generator",
    )
    results = parallel(delayed(tables.play)(task) for task in tasks)
    try:
        for batch in results:  # noqa: UP028 (`yield from` would close it before the flag is up)
            yield batch
    finally:
        tables.stop.raised = 1
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # joblib's, about the tasks that were left undone
            results.close()
        tables.close()
