"""Playing a job's games in order, storing them as they come, and picking up where one stopped."""

import time
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from evallearn.datasets import GameBatch
from evallearn.errors import DataWarning
from evallearn.runs.workers import Job, play_tasks

_SHARD_SECONDS = 3  # the most finished work that a crash can cost
_SHARD_POSITIONS = 1 << 20


class ShardWriter:
    """Gathers consecutive games into shards. With no folder, it drops them."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._waiting: list[GameBatch] = []
        self._first = self._end = self._positions = 0
        self._last_write = time.monotonic()

    def add(self, first: int, batch: GameBatch) -> None:
        if first != self._end:
            self.flush()
            self._first = first
        self._waiting.append(batch)
        self._end = first + len(batch)
        self._positions += batch.positions
        is_due = time.monotonic() - self._last_write >= _SHARD_SECONDS
        if is_due or self._positions >= _SHARD_POSITIONS:
            self.flush()

    def flush(self) -> None:
        waiting, first = self._waiting, self._first
        self._waiting, self._first, self._positions = [], self._end, 0
        self._last_write = time.monotonic()
        if waiting and self._folder is not None:
            from evallearn.datasets.shards import write_shard

            write_shard(self._folder, first, GameBatch.concatenate(waiting))


def _sound_shards(folder: Path | None) -> dict[int, tuple[Path, range]]:
    """The folder's shards by their first game. A damaged one is set aside, to be played again."""
    if folder is None:
        return {}
    from evallearn.datasets.shards import SHARD_PATTERN, DamagedShardError, read_shard, shard_games

    sound = {}
    for path in sorted(folder.glob(SHARD_PATTERN)):
        try:
            read_shard(path)
        except DamagedShardError as error:
            warnings.warn(f"{error}; playing its games again", DataWarning, stacklevel=2)
            path.replace(path.with_suffix(".damaged"))
        else:
            if numbers := shard_games(path):
                sound[numbers.start] = path, numbers
    return sound


def _missing(total: int, task_size: int, stored: list[range]) -> Iterator[range]:
    start = 0
    for present in [*stored, range(total, total)]:
        end = min(present.start, total)
        for first in range(start, end, task_size):
            yield range(first, min(first + task_size, end))
        start = max(start, present.stop)


def play_series(
    job: Job, total: int, task_size: int, folder: Path | None, jobs: int | None
) -> Generator[GameBatch, None, None]:
    """Games 0 to `total`, in order: read from `folder` where it has them, and else played.

    Every game that is yielded has been stored by the time that the generator is closed.
    """
    stored, writer = _sound_shards(folder), ShardWriter(folder)
    tasks = _missing(total, task_size, [numbers for _, numbers in stored.values()])
    done = 0
    with closing(play_tasks(job, tasks, jobs)) as played:
        try:
            while done < total:
                if done in stored:
                    from evallearn.datasets.shards import read_shard

                    batch = read_shard(stored[done][0])
                    batch = batch.section(0, min(len(batch), total - done))
                else:
                    batch = next(played)
                    writer.add(done, batch)
                done += len(batch)
                yield batch
        finally:
            writer.flush()
