"""`Dataset`: a folder of shards, opened for reading."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets.batch import GameBatch, GameRecord
from evallearn.datasets.digest import Digest
from evallearn.datasets.frames import games_frame
from evallearn.datasets.replay import REPLAY_POSITIONS, replay
from evallearn.errors import DataWarning, InputError
from evallearn.games import Game, get_game
from evallearn.inputs import note_input
from evallearn.run_folder import RunFolder
from evallearn.storage import PathLike, read_document

DATASET_VERSION = 1
UNFINISHED = ".unfinished"  # a file that marks an output folder until its command has ended well


@dataclass(frozen=True)
class DatasetSummary:
    """A dataset's counts, and a digest that ignores the order of its games."""

    games: int
    positions: int
    digest: str
    mean_result: float | None  # the first player's, over the games that have a result
    draw_share: float | None


class Positions(NamedTuple):
    """Positions as text, with the first player's labels from 0 to 1 and their games' numbers."""

    texts: list[str]
    labels: NDArray[np.float64]
    games: NDArray[np.int64]


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)


def _stored_games(folder: Path) -> int:
    from evallearn.datasets.shards import recorded_games

    try:
        return recorded_games(read_document(folder / "dataset.json", "dataset", DATASET_VERSION))
    except InputError:  # a generation's shards can be read without its manifest
        return 0


class Dataset:
    """The games in a dataset folder, or in all the generations of a run folder.

    Iterating over it yields a `GameRecord` for each game.

    Raises:
        InputError: `path` is neither kind of folder, or its manifest is damaged.
    """

    def __init__(self, path: PathLike) -> None:
        from evallearn.datasets.shards import SHARD_PATTERN

        self.path = Path(path)
        if (self.path / "dataset.json").is_file():
            manifest = read_document(self.path / "dataset.json", "dataset", DATASET_VERSION)
            folders = [self.path]
        elif (run := RunFolder(path)).exists():
            manifest, folders = run.manifest(), run.generation_folders()
        elif self.path.exists():
            raise InputError(f"{self.path} is not a dataset: a dataset folder has a dataset.json")
        else:
            raise InputError(f"{self.path} does not exist")
        self._folders = folders
        # Before the shards are listed, so that one which is being written does not seem lost.
        self._stored_games = {folder: _stored_games(folder) for folder in folders}
        self.shards = sorted(shard for each in folders for shard in each.glob(SHARD_PATTERN))
        self.settings = manifest.get("settings")
        if not isinstance(self.settings, dict) or not isinstance(self.settings.get("game"), str):
            raise InputError(f"{self.path} is damaged: its manifest names no game")
        self.game_name: str = self.settings["game"]
        is_self_play = self.settings.get("made_by") == "selfplay"
        self._planned_games = self.settings.get("games") if is_self_play else None
        self._note_as_input()

    def _note_as_input(self) -> None:
        files = [*self.shards, *(folder / "dataset.json" for folder in self._folders)]
        if (run := RunFolder(self.path)).exists():
            models = map(run.generation_model_file, range(len(self._folders)))
            files += [run.manifest_file, run.model_file, *models]
        note_input(*files)

    @property
    def game(self) -> Game:
        return get_game(self.game_name)

    def batches(self) -> Iterator[GameBatch]:
        """Each shard's games. A damaged or missing shard is named in a warning, and skipped."""
        from evallearn.datasets.shards import DamagedShardError, first_game, read_shard

        self._note_as_input()  # it may have been opened before the command that reads it
        ends: dict[Path, int | None] = {}  # by folder: the number of the next game, if known
        for shard in self.shards:
            first, expected = first_game(shard), ends.get(shard.parent, 0)
            if first is not None and expected is not None and first > expected:
                _warn(f"{shard.parent} lacks games {expected:,} to {first - 1:,}")
            try:
                batch = read_shard(shard)
            except DamagedShardError as error:
                _warn(f"{error}; going on without it")
                ends[shard.parent] = None
            else:
                ends[shard.parent] = None if first is None else first + len(batch)
                yield batch
        for folder in self._folders:
            if (end := ends.get(folder, 0)) is not None:
                self._check_end(folder, end)

    def _check_end(self, folder: Path, end: int) -> None:
        """Warn if the folder should have more games than the `end` that were found."""
        planned = self._planned_games if folder == self.path else None
        stored = self._stored_games[folder]
        if isinstance(planned, int) and end < planned:
            _warn(f"{folder} is unfinished: it lacks games {end:,} to {planned - 1:,}")
        elif folder == self.path and (folder / UNFINISHED).exists():
            _warn(f"{folder} is unfinished: it has only its first {end:,} games")
        elif end < stored:
            _warn(f"{folder} has lost a shard: it lacks games {end:,} to {stored - 1:,}")
        elif not end and (folder == self.path or folder != self._folders[-1]):
            _warn(f"{folder} has no shard: it lacks all of its games")

    def __iter__(self) -> Iterator[GameRecord]:
        for batch in self.batches():
            yield from batch.records(self.game_name)

    def __getitem__(self, index: int) -> GameRecord:
        """One game, found by reading the shards in turn. A negative index counts from the end."""
        remaining = index + sum(map(len, self.batches())) if index < 0 else index
        for batch in self.batches():
            if 0 <= remaining < len(batch):
                return replace(batch[remaining], game_name=self.game_name)
            remaining -= len(batch)
        raise IndexError(f"{self.path} has no game {index}")

    def positions(self, quiet_only: bool = True) -> Positions:
        """The positions of the games that have a result, with that result.

        `quiet_only` leaves out checks, winning captures and long shuffles, as training does.
        """
        texts: list[str] = []
        results: list[NDArray[np.float64]] = [np.zeros(0)]
        games, count = [np.zeros(0, np.int64)], 0
        for part in (x for batch in self.batches() for x in batch.split(REPLAY_POSITIONS)):
            replayed = replay(self.game, part)
            owners = np.repeat(np.arange(len(part)), np.diff(part.position_offsets))
            wanted = np.isfinite(part.results)[owners] & (replayed.quiet(part) | (not quiet_only))
            texts += self.game.write_many(replayed.boards[wanted])
            results.append(part.results[owners[wanted]].astype(np.float64))
            games.append(count + owners[wanted])
            count += len(part)
        return Positions(texts, np.concatenate(results), np.concatenate(games))

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each game, and its moves as text. It needs pandas."""
        return games_frame(self.game, self)

    def summary(self) -> DatasetSummary:
        """Counts and the digest. It reads every shard."""
        digest = Digest()
        games = positions = known = draws = 0
        points = 0.0
        for batch in self.batches():
            digest.add(batch)
            games += len(batch)
            positions += batch.positions
            known += int(np.isfinite(batch.results).sum())
            draws += int((batch.results == 0.5).sum())
            points += float(np.nansum(batch.results, dtype=np.float64))
        means = (points / known, draws / known) if known else (None, None)
        return DatasetSummary(games, positions, str(digest), *means)

    def __repr__(self) -> str:
        return f"<{self.game_name} dataset {self.path}>"
