"""`import_files`: from users' files to a dataset, streamed and resumable."""

import itertools
import os
import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.datasets import Dataset, GameBatch
from evallearn.datasets.shards import (
    SHARD_PATTERN,
    DamagedShardError,
    first_game,
    read_shard,
    write_shard,
)
from evallearn.errors import DataWarning, InputError
from evallearn.formats.reading import Portion, Problem
from evallearn.formats.sources import FileSource
from evallearn.formats.text import fingerprint
from evallearn.games import Game, get_game
from evallearn.progress import progress_bar
from evallearn.runs.folder import output_folder, write_manifest
from evallearn.storage import PathLike

MAX_PROBLEMS = 1000  # that are listed; all are counted

_PROBLEMS_WARNED = 20
_SHARD_SECONDS = 3  # the most work that a crash can cost
_SHARD_GAMES = 1 << 16
_SHARD_POSITIONS = 1 << 20


@dataclass(frozen=True)
class ImportResult:
    path: Path
    records: int  # read, used or not
    plies: int  # main-line moves in those records
    games: int  # kept; a labelled position is a game with no moves
    positions: int
    skipped: int
    mean_result: float | None  # the first player's, over the games that have a result
    formats: dict[str, str]  # for each file, what was detected
    problems: list[Problem]  # the first MAX_PROBLEMS of the skipped records
    warnings: list[str]
    seconds: float

    @property
    def dataset(self) -> Dataset:
        return Dataset(self.path)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path)}


@dataclass
class _Progress:
    """Kept in the manifest. It describes exactly the games that are in shards."""

    file: int = 0
    bookmark: int = 0
    games: int = 0
    positions: int = 0
    plies: int = 0
    skipped: int = 0
    results: int = 0
    points: float = 0.0
    problems: list[list[Any]] = field(default_factory=list)

    def count(self, portion: Portion) -> None:
        self.bookmark = portion.bookmark
        self.games += len(portion.batch)
        self.positions += portion.batch.positions
        self.plies += portion.plies
        self.skipped += len(portion.problems)
        self.results += int(np.isfinite(portion.batch.results).sum())
        self.points += float(np.nansum(portion.batch.results, dtype=np.float64))
        room = MAX_PROBLEMS - len(self.problems)
        self.problems += [[each.file, each.line, each.cause] for each in portion.problems[:room]]


class _Store:
    """Writes a shard and then the progress, so that a crash between the two only repeats work."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self._folder, self._settings = folder, manifest["settings"]
        self._held: list[tuple[int, Portion]] = []
        self._last_save = time.monotonic()
        self.progress = self._recover(manifest.get("import", {}))

    def _recover(self, stored: Any) -> _Progress:
        progress = _Progress()
        expected = {name: type(value) for name, value in vars(progress).items()}
        if isinstance(stored, dict) and {key: type(x) for key, x in stored.items()} == expected:
            progress = _Progress(**stored)
        shards = {path: first_game(path) or 0 for path in self._folder.glob(SHARD_PATTERN)}
        try:
            found = sum(len(read_shard(x)) for x, first in shards.items() if first < progress.games)
            if found != progress.games:
                raise DamagedShardError(f"a shard of {self._folder} is missing")
        except DamagedShardError as error:
            warnings.warn(f"{error}; importing from the start", DataWarning, stacklevel=2)
            progress = _Progress()
        for path, first in shards.items():
            if first >= progress.games:
                path.unlink()
        return progress

    def add(self, file: int, portion: Portion) -> None:
        self._held.append((file, portion))
        batches = [each.batch for _, each in self._held]
        if (
            sum(map(len, batches)) >= _SHARD_GAMES
            or sum(batch.positions for batch in batches) >= _SHARD_POSITIONS
            or sum(len(each.problems) for _, each in self._held) >= _SHARD_GAMES
            or time.monotonic() - self._last_save >= _SHARD_SECONDS
        ):
            self.save()

    def save(self) -> None:
        held, self._held = self._held, []
        if not held:
            return
        batch = GameBatch.concatenate([portion.batch for _, portion in held])
        if len(batch):
            write_shard(self._folder, self.progress.games, batch)
        for self.progress.file, portion in held:
            self.progress.count(portion)
        write_manifest(self._folder, "dataset", self._settings, **{"import": vars(self.progress)})
        self._last_save = time.monotonic()


def _remaining(
    sources: list[FileSource], file: int, bookmark: int, strict: bool
) -> Iterator[tuple[int, Portion]]:
    for index in range(file, len(sources)):
        for portion in sources[index].portions(bookmark if index == file else 0, strict):
            yield index, portion


def _until_a_game(portions: Iterator[tuple[int, Portion]]) -> list[tuple[int, Portion]]:
    """The first portions, read before the output is touched: a hopeless file replaces nothing."""
    ahead: list[tuple[int, Portion]] = []
    for index, portion in portions:
        ahead.append((index, portion))
        if len(portion.batch) or sum(len(each.problems) for _, each in ahead) > _SHARD_GAMES:
            return ahead
    raise _nothing_usable([problem for _, portion in ahead for problem in portion.problems])


def _nothing_usable(problems: list[Problem]) -> InputError:
    return InputError("no record can be used" + (f"; {problems[0]}" if problems else ""))


def import_files(
    game: str | Game,
    files: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    view: str | None = None,
    score_view: str | None = None,
    score_unit: str | None = None,
    strict: bool = False,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> ImportResult:
    """Read PGN, PDN, CSV or labelled positions, compressed or not, into the dataset folder `out`.

    `view` says whose the labels are: a side's name, or "mover". `score_view` says it for scores
    alone, and `score_unit` is "centipawns" or "pawns"; by default each follows from the format.
    A bad record is skipped with a `DataWarning`, or with `strict` raises `InputError`.
    """
    began, game, out = time.perf_counter(), get_game(game), Path(out)
    paths = [files] if isinstance(files, str | os.PathLike) else files
    if not paths:
        raise InputError("give at least one file")
    labels = {"view": view, "score_view": score_view, "score_unit": score_unit}
    sources = [FileSource(path, game, **labels) for path in paths]
    contents = [f"{each.path.name} {fingerprint(each.path)}" for each in sources]
    settings = {"game": game.name, "files": contents, **labels}
    portions = _remaining(sources, 0, 0, strict)
    if not resume:
        portions = itertools.chain(_until_a_game(portions), portions)
    with output_folder(out, "dataset", settings, force=force, resume=resume) as manifest:
        store = _Store(out, manifest)
        if resume:
            portions = _remaining(sources, store.progress.file, store.progress.bookmark, strict)
        _copy(sources, portions, store, progress)
        done = store.progress
        problems = [Problem(*each) for each in done.problems]
        if not done.games:
            raise _nothing_usable(problems)
    return ImportResult(
        path=out,
        records=done.games + done.skipped,
        plies=done.plies,
        games=done.games,
        positions=done.positions,
        skipped=done.skipped,
        mean_result=done.points / done.results if done.results else None,
        formats={str(each.path): each.describe() for each in sources},
        problems=problems,
        warnings=[doubt for each in sources for doubt in each.doubts.values()],
        seconds=time.perf_counter() - began,
    )


def _copy(
    sources: list[FileSource], portions: Iterator[tuple[int, Portion]], store: _Store, shown: bool
) -> None:
    bytes_before = [0, *itertools.accumulate(each.file.size for each in sources)]
    skipped = 0
    with progress_bar(shown, bytes_before[-1], "B", "import", unit_scale=True) as bar:
        try:
            for index, portion in portions:
                for problem in portion.problems[: max(_PROBLEMS_WARNED - skipped, 0)]:
                    warnings.warn(f"skipped {problem}", DataWarning, stacklevel=3)
                skipped += len(portion.problems)
                store.add(index, portion)
                bar.update(bytes_before[index] + sources[index].file.bytes_read - bar.n)
        finally:
            store.save()
    if skipped > _PROBLEMS_WARNED:
        more = f"skipped {skipped - _PROBLEMS_WARNED:,} more records"
        warnings.warn(f"{more}; --json lists the first {MAX_PROBLEMS:,}", DataWarning, stacklevel=3)
