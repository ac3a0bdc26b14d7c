"""Opening whatever holds games or labelled positions: a dataset folder, or somebody's file."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from evallearn.datasets import NO_SCORE, Dataset, GameBatch, GameRecord
from evallearn.errors import DataWarning, InputError, argument, unknown_name
from evallearn.formats.columns import Columns, parse_columns
from evallearn.formats.labelled import LabelledReader
from evallearn.formats.movetext import TAG_LINE
from evallearn.formats.notation import find_notation, notations
from evallearn.formats.reading import Chunk, GamesReader, Reader, Reading
from evallearn.formats.text import TextFile, one_line, plain_suffix
from evallearn.formats.values import PAWN
from evallearn.formats.views import MaterialCheck, parse_view
from evallearn.games import Game, get_game
from evallearn.games.hooks import Notation
from evallearn.storage import PathLike

SCORE_UNITS = {"centipawns": 1, "pawns": PAWN}

_PROBLEMS_SHOWN = 10
_FEWEST_ZEROS = 10  # scores, before they are taken to stand for none
_TELLING = 1 << 16  # characters of a file that tell its game


def _detect_game(file: TextFile, head: str, wanted: Game | None) -> Game:
    if wanted is not None and not (find_notation(wanted) or Notation).telltale:
        return wanted
    suffix, start = plain_suffix(file.path), head[:_TELLING]
    signs = {
        name: (2 * len(re.findall(each.telltale, start)) if each.telltale else 0)
        + (suffix == f".{each.name}")
        for name, each in notations().items()
    }
    likeliest = max(signs, key=signs.__getitem__)
    if wanted is None:
        if not signs[likeliest]:
            known = " or ".join(signs)
            raise InputError(f"{file.path} is not a dataset, and no {known} can be seen in it")
        return get_game(likeliest)
    if signs[likeliest] > 1 >= signs[wanted.name]:
        raise InputError(f"{file.path} holds {likeliest}, not {wanted.name}")
    return wanted


def holds_games(file: TextFile, head: str, game: Game) -> bool:
    """Whether a file is PGN or PDN, by its tags, or else by its first move number."""
    notation = find_notation(game)
    return notation is not None and bool(
        TAG_LINE.search(head)
        or head.lstrip().startswith("1.")
        or plain_suffix(file.path) == f".{notation.name}"
    )


def open_text(path: Path, game: Game | str | None) -> tuple[TextFile, str, Game]:
    """The file, its first lines and its game. Another game's file is refused."""
    file = TextFile(path)
    head = file.head()
    if not head.strip():
        raise InputError(f"{path} is empty")
    if head.count("\0") > len(head) // 100:
        raise InputError(f"{path} is not a text file")
    return file, head, _detect_game(file, head, None if game is None else get_game(game))


def _has_only_zeros(batch: GameBatch) -> bool:
    """Formats that must have a score are written with 0 where there is none."""
    known = batch.scores[batch.scores != NO_SCORE]
    has_wins = bool(np.isin(batch.results, (0, 1)).any())
    return len(known) >= _FEWEST_ZEROS and has_wins and not known.any()


class FileSource:
    """A PGN, PDN, CSV or labelled-position file, read like a `Dataset` and never held whole."""

    def __init__(
        self,
        path: PathLike,
        game: Game | str | None = None,
        *,
        view: str | None = None,
        score_view: str | None = None,
        score_unit: str | None = None,
        columns: Columns | None = None,
    ) -> None:
        self.path = Path(path)
        self.file, head, self.game = open_text(self.path, game)
        self.game_name = self.game.name
        if score_unit is not None and score_unit not in SCORE_UNITS:
            raise unknown_name("score unit", score_unit, SCORE_UNITS)
        views = parse_view(self.game, view), parse_view(self.game, score_view)
        reading = Reading(*views, SCORE_UNITS.get(score_unit or ""), parse_columns(columns))
        self._reader: Reader
        if holds_games(self.file, head, self.game):
            self._reader = GamesReader(self.file, self.game, reading)
        else:
            self._reader = LabelledReader(self.file, self.game, reading, head)
        self.doubts: dict[str, str] = {}  # by kind, each warned of once

    def describe(self) -> str:
        """The format that was detected, and how its labels are read."""
        packing = f"{self.file.compression}, " if self.file.compression else ""
        return packing + self._reader.describe()

    def chunks(self, bookmark: int = 0, strict: bool = False) -> Iterator[Chunk]:
        """The records, with their labels checked against material as they come."""
        check = MaterialCheck(self.game)
        for chunk in self._reader.chunks(bookmark):
            if strict and chunk.problems:
                raise InputError(str(chunk.problems[0]))
            for kind, text in self._reader.doubts.items():
                self._warn(kind, one_line(f"{self.path}: {text}"))
            if _has_only_zeros(chunk.batch):
                self._warn("zeros", f"{self.path}: its scores are all 0, and are taken as none")
                scores = np.full_like(chunk.batch.scores, NO_SCORE)
                chunk = replace(chunk, batch=replace(chunk.batch, scores=scores))
            check.add(chunk.batch)
            for kind, text in check.contradictions(self._reader.views):
                self._contradict(kind, f"{self.path}: {text}", strict)
            yield chunk

    def _contradict(self, kind: str, text: str, strict: bool) -> None:
        """Refuse a view that was only assumed. Games may be problems, won against the odds."""
        reading = self._reader.reading
        is_stated = reading.view or (kind == "scores" and reading.score_view)
        name = argument("view" if kind == "results" else "score_view")
        text += f". Import it with {name} to say whose they are"
        if not is_stated and (strict or not self._reader.has_moves):
            raise InputError(text)
        self._warn(kind, text)

    def _warn(self, kind: str, text: str) -> None:
        if kind not in self.doubts:
            self.doubts[kind] = text
            warnings.warn(text, DataWarning, stacklevel=2)

    def batches(self) -> Iterator[GameBatch]:
        """The usable records. The others are named in warnings."""
        skipped = 0
        for chunk in self.chunks():
            for problem in chunk.problems[: max(_PROBLEMS_SHOWN - skipped, 0)]:
                warnings.warn(f"skipped {problem}", DataWarning, stacklevel=2)
            skipped += len(chunk.problems)
            if len(chunk.batch):
                yield chunk.batch
        if skipped > _PROBLEMS_SHOWN:
            warnings.warn(f"skipped {skipped:,} records of {self.path}", DataWarning, stacklevel=2)

    def __iter__(self) -> Iterator[GameRecord]:
        for batch in self.batches():
            yield from batch

    def __repr__(self) -> str:
        return f"<{self.game_name} file {self.path}>"


Source = Dataset | FileSource


def open_source(
    path: PathLike | Source, game: Game | str | None = None, *, columns: Columns | None = None
) -> Source:
    """A dataset or run folder, or a file of any format that `import` reads.

    Without `game`, a file's game is detected. `columns` names a table's columns, as
    "score=NAME,result=NAME,position=NAME" or a mapping.

    Returns:
        A source, which yields a `GameRecord` for each game or labelled position.

    Raises:
        InputError: It cannot be read, or it holds another game than `game`.
    """
    if isinstance(path, Dataset | FileSource):
        source = path
    else:
        source = Dataset(path) if Path(path).is_dir() else FileSource(path, game, columns=columns)
    if game is not None and source.game_name != get_game(game).name:
        raise InputError(f"{source.path} holds {source.game_name}, not {get_game(game).name}")
    return source
