"""Playing a job's games in order, storing them as they come, and picking up where one stopped."""

import time
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from evallearn.datasets import GameBatch
from evallearn.errors import DataWarning
from evallearn.execution import Execution
from evallearn.native.threads import job_count
from evallearn.selfplay.workers import Job, RunnerPool, Workers

_SAVE_SECONDS = 2  # about the most finished work that a crash can cost
_SMALLEST_SHARD = 1 << 17  # positions. A smaller one is written again, with more games in it
_LARGEST_SHARD = 1 << 20
_SHARD_GAMES = 1 << 16  # at most, however short they are


class ShardWriter:
    """Gathers consecutive games into shards. With no folder, it drops them."""

    def __init__(self, folder: Path | None, on_save: Callable[[], None] = lambda: None) -> None:
        self._folder, self._on_save = folder, on_save
        self._held: list[GameBatch] = []
        self._first = self._end = self._saved_end = self._positions = 0
        self._last_save = time.monotonic()

    def add(self, first: int, batch: GameBatch) -> None:
        """Take the games numbered from `first` on."""
        if self._folder is None:
            return
        if first != self._end:
            self.flush()
            self._first = self._saved_end = first
        self._held.append(batch)
        self._end = first + len(batch)
        self._positions += batch.positions
        is_due = time.monotonic() - self._last_save >= _SAVE_SECONDS
        is_full = self._positions >= (_SMALLEST_SHARD if is_due else _LARGEST_SHARD)
        if is_full or self._end - self._first >= _SHARD_GAMES:
            self.flush()
        elif is_due:
            self._save()

    def flush(self) -> None:
        """Store all that was added. Later games go into a new shard."""
        self._save()
        self._held, self._first, self._positions = [], self._end, 0

    def _save(self) -> None:
        if self._folder is not None and self._saved_end < self._end:
            from evallearn.datasets.shards import write_shard

            self._held = [GameBatch.concatenate(self._held)]
            write_shard(self._folder, self._first, self._held[0])
            self._on_save()
        self._saved_end, self._last_save = self._end, time.monotonic()


@contextmanager
def open_workers(job: Job, execution: Execution) -> Iterator[Workers]:
    """Threads, or the execution's Dask cluster, ready to play. Leaving stops their games.

    It refuses a player that cannot play, so enter it before touching any output.
    """
    count = job_count(execution.jobs, job.cores)
    if execution.scheduler is None:
        with closing(RunnerPool(job)) as pool:
            yield Workers.local(pool, count)
    else:
        from evallearn.selfplay.cluster import cluster_workers

        with cluster_workers(job, execution.scheduler, count) as workers:
            yield workers


def sound_shards(folder: Path | None) -> Iterator[tuple[int, GameBatch]]:
    """Each shard's first number and its games. A damaged one is set aside, to be made again."""
    if folder is None:
        return
    from evallearn.datasets.shards import SHARD_PATTERN, DamagedShardError, first_game, read_shard

    for path in sorted(folder.glob(SHARD_PATTERN)):
        if (first := first_game(path)) is not None:
            try:
                yield first, read_shard(path)
            except DamagedShardError as error:
                warnings.warn(f"{error}; its games will be made again", DataWarning, stacklevel=2)
                path.replace(path.with_suffix(".damaged"))


def _pieces(
    batches: Generator[GameBatch, None, None], size: int | None
) -> Generator[GameBatch, None, None]:
    with closing(batches):
        for batch in batches:
            if size is None or size == len(batch):
                yield batch
            else:
                for start in range(0, len(batch), size):
                    yield batch.section(start, min(start + size, len(batch)))


def resumed_games(
    folder: Path | None,
    total: int,
    make: Callable[[range], Generator[GameBatch, None, None]],
    on_save: Callable[[], None] = lambda: None,
) -> Generator[GameBatch, None, None]:
    """Games 0 to `total`, in order: read from `folder` where it has them, and else made and stored.

    All work that fills a dataset resumes through this. `make` yields the games of each gap in turn.
    Once the generator is closed, every game that it has yielded has been stored.
    """
    writer, done = ShardWriter(folder, on_save), 0

    def fill(numbers: range) -> Iterator[GameBatch]:
        number = numbers.start
        with closing(make(numbers)) as batches:
            for batch in batches:
                writer.add(number, batch)
                number += len(batch)
                yield batch

    try:
        for first, batch in sound_shards(folder):
            if first >= total:
                break
            if first > done:
                yield from fill(range(done, first))
                writer.flush()
            start, end = max(done, first), min(first + len(batch), total)
            if start < end:
                yield batch.section(start - first, end - first)
            done = max(start, end)
        if done < total:
            yield from fill(range(done, total))
    finally:
        writer.flush()


def stored_series(
    workers: Workers, total: int, step: int, folder: Path | None, *, stepwise: bool = False
) -> Generator[GameBatch, None, None]:
    """`resumed_games`, played by `workers`. No game is stored that has not been yielded.

    A batch is a multiple of `step` games; with `stepwise`, just `step`.
    """
    size = step if stepwise else None

    def play(numbers: range) -> Generator[GameBatch, None, None]:
        return _pieces(workers.play(numbers, step), size)

    return _pieces(resumed_games(folder, total, play), size)


def play_series(
    job: Job, total: int, task_size: int, folder: Path | None, execution: Execution
) -> Generator[GameBatch, None, None]:
    """`stored_series` on workers of its own. Closing the generator stops the games in progress."""
    with open_workers(job, execution) as workers:
        yield from stored_series(workers, total, task_size, folder)
