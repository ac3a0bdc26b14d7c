"""`import_files`: from users' files to a dataset, streamed and resumable."""

import itertools
import os
import sys
import time
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.datasets import NO_SCORE, Dataset, GameBatch
from evallearn.errors import DataWarning, InputError
from evallearn.execution import Execution
from evallearn.formats.columns import Columns, parse_columns
from evallearn.formats.reading import Chunk, Problem
from evallearn.formats.sources import FileSource
from evallearn.formats.text import fingerprint
from evallearn.games import Game, get_game
from evallearn.inputs import protects_inputs
from evallearn.outputs.folder import output_folder
from evallearn.progress import progress_bar
from evallearn.selfplay.series import resumed_games
from evallearn.storage import PathLike

MAX_PROBLEMS = 1000  # that are listed; all are counted

_PROBLEMS_WARNED = 20
_PROBLEMS_AHEAD = 1 << 16  # that are read in search of a first game
_Chunks = Iterator[tuple[int, Chunk]]  # each with the index of its file


@dataclass(frozen=True)
class ImportResult:
    """What `import_files` read, kept and skipped."""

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
    scores: int = 0  # positions that have one
    results: int = 0  # games that have one

    @property
    def dataset(self) -> Dataset:
        return Dataset(self.path)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path)}


@dataclass(frozen=True)
class _Progress:
    """How far the files have been read. It is kept in the manifest, to spare reading them again."""

    file: int = 0
    bookmark: int = 0
    games: int = 0
    positions: int = 0
    plies: int = 0
    skipped: int = 0
    results: int = 0
    points: float = 0.0
    scores: int = 0
    problems: list[list[Any]] = field(default_factory=list)

    @staticmethod
    def stored(fields: Any) -> "_Progress":
        """What a manifest says; or the start, if that is damaged."""
        expected = {name: type(value) for name, value in vars(_Progress()).items()}
        is_sound = isinstance(fields, dict) and {k: type(x) for k, x in fields.items()} == expected
        return _Progress(**fields) if is_sound else _Progress()

    def after(self, file: int, chunk: Chunk) -> "_Progress":
        listed = chunk.problems[: MAX_PROBLEMS - len(self.problems)]
        return _Progress(
            file,
            chunk.bookmark,
            self.games + len(chunk.batch),
            self.positions + chunk.batch.positions,
            self.plies + chunk.plies,
            self.skipped + len(chunk.problems),
            self.results + int(np.isfinite(chunk.batch.results).sum()),
            self.points + float(np.nansum(chunk.batch.results, dtype=np.float64)),
            self.scores + int((chunk.batch.scores != NO_SCORE).sum()),
            self.problems + [[each.file, each.line, each.cause] for each in listed],
        )


class _Importer:
    """Reads the files' games by their numbers."""

    def __init__(
        self,
        sources: list[FileSource],
        strict: bool,
        done: _Progress,
        bar: Any,
        begun: _Chunks | None,
    ) -> None:
        self._sources, self._strict, self._bar = sources, strict, bar
        self.done, self.skipped = done, 0
        self._begun = begun  # a reading from the start, to go on with

    def games(self, numbers: range) -> Generator[GameBatch, None, None]:
        if self.done.games > numbers.start:  # a shard was lost
            self.done = _Progress()
        begun, self._begun = self._begun, None
        for index, chunk in begun or _remaining(self._sources, self.done, self._strict):
            for problem in chunk.problems[: max(_PROBLEMS_WARNED - self.skipped, 0)]:
                warnings.warn(f"skipped {problem}", DataWarning, stacklevel=2)
            self.skipped += len(chunk.problems)
            first, self.done = self.done.games, self.done.after(index, chunk)
            bytes_before = sum(each.file.size for each in self._sources[:index])
            self._bar.update(bytes_before + self._sources[index].bytes_read - self._bar.n)
            start, end = max(first, numbers.start), min(self.done.games, numbers.stop)
            if start < end:
                yield chunk.batch.section(start - first, end - first)
            if end == numbers.stop:
                return


def _remaining(sources: list[FileSource], done: _Progress, strict: bool) -> _Chunks:
    for index in range(done.file, len(sources)):
        for chunk in sources[index].chunks(done.bookmark if index == done.file else 0, strict):
            yield index, chunk


def _begin_reading(sources: list[FileSource], strict: bool) -> _Chunks:
    """Read up to a game, so that a hopeless file gets one error and no warnings."""
    chunks, read = _remaining(sources, _Progress(), strict), []
    problems: list[Problem] = []
    for index, chunk in chunks:
        read.append((index, chunk))
        problems += chunk.problems
        if len(chunk.batch) or len(problems) > _PROBLEMS_AHEAD:
            return itertools.chain(read, chunks)
    raise _nothing_usable(problems)


def _nothing_usable(problems: list[Problem]) -> InputError:
    return InputError("no record can be used" + (f"; {problems[0]}" if problems else ""))


@protects_inputs
def import_files(
    game: str | Game,
    files: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    view: str | None = None,
    score_view: str | None = None,
    score_unit: str | None = None,
    columns: Columns | None = None,
    strict: bool = False,
    force: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> ImportResult:
    """Read files of games or labelled positions into the dataset folder `out`.

    A file may be text or binary, compressed or not, or a zip or tar archive of such files.
    `view` says whose the labels are: a side's name, or "mover". `score_view` says it for scores
    alone, and `score_unit` is "centipawns" or "pawns"; by default each follows from the format.
    `columns` names a table's columns, as "score=NAME,result=NAME,position=NAME" or a mapping.
    A bad record is skipped with a `DataWarning`.

    Returns:
        The counts, the format of each file, and the records that were skipped.

    Raises:
        InputError: No record can be used, one is bad and `strict` is set, or `out` is not empty.
    """
    began, game, out = time.perf_counter(), get_game(game), Path(out)
    paths = [files] if isinstance(files, str | os.PathLike) else files
    if not paths:
        raise InputError("give at least one file")
    labels = {"view": view, "score_view": score_view, "score_unit": score_unit}
    sources = [FileSource(path, game, **labels, columns=columns) for path in paths]
    contents = [f"{each.path.name} {fingerprint(each.path)}" for each in sources]
    settings: dict[str, Any] = {"game": game.name, "files": contents, **labels}
    if columns:
        settings["columns"] = parse_columns(columns)
    execution = Execution(force=force, resume=resume, progress=progress)
    begun = None if resume else _begin_reading(sources, strict)
    size = sum(each.file.size for each in sources)
    with (
        output_folder(out, "dataset", settings, execution, all_or_nothing=True) as folder,
        progress_bar(progress, size, "B", "import", unit_scale=True) as bar,
    ):
        stored = _Progress.stored(folder.manifest.get("import"))
        importer = _Importer(sources, strict, stored, bar, begun)

        def save_progress() -> None:
            folder.record(**{"import": vars(importer.done)})

        batches = resumed_games(folder.path, sys.maxsize, importer.games, save_progress)
        with closing(batches):
            deque(batches, maxlen=0)
        save_progress()
        if (unnamed := importer.skipped - _PROBLEMS_WARNED) > 0:
            more = f"skipped {unnamed:,} more records; the result lists the first {MAX_PROBLEMS:,}"
            warnings.warn(more, DataWarning, stacklevel=2)
        done = importer.done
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
        scores=done.scores,
        results=done.results,
    )
