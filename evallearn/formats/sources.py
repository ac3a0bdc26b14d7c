"""Opening whatever holds games or labelled positions: a dataset folder, or somebody's file."""

import hashlib
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from evallearn.datasets import NO_SCORE, Dataset, GameBatch, GameRecord
from evallearn.display import one_line
from evallearn.errors import DataWarning, InputError, argument, unknown_name
from evallearn.formats.archives import Part, archive_kind, open_parts
from evallearn.formats.backgammon_matches import MATCH_START, MatchReader
from evallearn.formats.binary import PackedReader, detect_packed, packed_formats
from evallearn.formats.columns import Columns, parse_columns
from evallearn.formats.labelled import LabelledReader
from evallearn.formats.movetext import TAG_LINE
from evallearn.formats.notation import notations
from evallearn.formats.reading import Chunk, GamesReader, Reader, Reading, has_game_on_each_line
from evallearn.formats.text import TextFile, fingerprint, plain_suffix
from evallearn.formats.values import PAWN
from evallearn.formats.views import MaterialCheck, parse_view
from evallearn.games import Game, get_game
from evallearn.games.hooks import Notation, find_notation
from evallearn.games.packed import PackedFormat
from evallearn.storage import PathLike

SCORE_UNITS = {"centipawns": 1, "pawns": PAWN}

_PROBLEMS_SHOWN = 10
_FEWEST_ZEROS = 10  # scores, before they are taken to stand for none
_PART_SPAN = 1 << 48  # of bookmarks, for each member of an archive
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
        or has_game_on_each_line(head, game)
    )


def text_head(file: TextFile, game: Game | None) -> tuple[str, Game]:
    """The file's first lines and its game. Another game's file is refused."""
    head = file.head()
    if not head.strip():
        raise InputError(f"{file.path} is empty")
    if head.count("\0") > len(head) // 100:
        known = ", ".join(packed_formats())
        raise InputError(f"{file.path} is not a text file, and does not start as any of {known}")
    return head, _detect_game(file, head, game)


def open_packed(file: TextFile, game: Game | None) -> tuple[str, PackedFormat] | None:
    """The file's binary format, if it has one. Another game's file is refused."""
    file.require_known_format()
    found = detect_packed(file)
    if found and game is not None and found[1].game.name != game.name:
        raise InputError(f"{file.path} holds {found[1].game.name}, not {game.name}")
    return found


def _has_only_zeros(batch: GameBatch) -> bool:
    """Formats that must have a score are written with 0 where there is none."""
    known = batch.scores[batch.scores != NO_SCORE]
    has_wins = bool(np.isin(batch.results, (0, 1)).any())
    return len(known) >= _FEWEST_ZEROS and has_wins and not known.any()


class FileSource:
    """A file of games or labelled positions, or an archive of them, streamed like a `Dataset`."""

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
        self.file = TextFile(self.path)
        if score_unit is not None and score_unit not in SCORE_UNITS:
            raise unknown_name("score unit", score_unit, SCORE_UNITS)
        self._views = view, score_view
        self._unit, self._columns = SCORE_UNITS.get(score_unit or ""), parse_columns(columns)
        self._archive = archive_kind(self.file)
        wanted = None if game is None else get_game(game)
        with closing(
            open_parts(self.file, lambda x: self._open(x, wanted), lambda _: None)
        ) as parts:
            self._part, self._first_reader = next(parts)
        self.game = self._first_reader.game
        self.game_name = self.game.name
        self.doubts: dict[str, str] = {}  # by kind, each warned of once

    def _open(self, file: TextFile, game: Game | None) -> Reader:
        if packed := open_packed(file, game):
            return PackedReader(file, *packed, self._reading_for(packed[1].game))
        if MATCH_START.search(file.head()):
            return MatchReader(file, game, self._views[0])
        head, game = text_head(file, game)
        if holds_games(file, head, game):
            return GamesReader(file, game, self._reading_for(game))
        return LabelledReader(file, game, self._reading_for(game), head)

    def _reading_for(self, game: Game) -> Reading:
        view, score_view = (parse_view(game, name) for name in self._views)
        return Reading(view, score_view, self._unit, self._columns)

    @property
    def bytes_read(self) -> int:
        """How far into the file the latest reading is."""
        return self._part.bytes_read

    def describe(self) -> str:
        """The format that was detected, and how its labels are read."""
        packing = f"{self.file.compression}, " if self.file.compression else ""
        if self._archive:
            packing += f"{self._archive}, starting with {self._first_reader.file.path.name}: "
        return packing + self._first_reader.describe()

    def _readers(self, strict: bool) -> Iterator[tuple[Part, Reader]]:
        def pass_over(error: InputError) -> None:
            if strict:
                raise error
            self._warn(str(error), one_line(f"skipped a file of the archive: {error}"))

        if self._archive:
            return open_parts(self.file, lambda file: self._open(file, self.game), pass_over)
        return iter([(self._part, self._first_reader)])

    def chunks(self, bookmark: int = 0, strict: bool = False) -> Iterator[Chunk]:
        """The records, with their labels checked against material as they come."""
        first, bookmark = divmod(bookmark, _PART_SPAN)
        for index, (part, reader) in enumerate(self._readers(strict)):
            if index >= first:
                self._part = part
                for chunk in self._checked(reader, bookmark if index == first else 0, strict):
                    yield replace(chunk, bookmark=index * _PART_SPAN + chunk.bookmark)

    def _checked(self, reader: Reader, bookmark: int, strict: bool) -> Iterator[Chunk]:
        check, path = MaterialCheck(self.game), reader.file.path
        for chunk in reader.chunks(bookmark):
            if strict and chunk.problems:
                raise InputError(str(chunk.problems[0]))
            for kind, text in reader.doubts.items():
                self._warn(kind, one_line(f"{path}: {text}"))
            if _has_only_zeros(chunk.batch):
                self._warn("zeros", f"{path}: its scores are all 0, and are taken as none")
                scores = np.full_like(chunk.batch.scores, NO_SCORE)
                chunk = replace(chunk, batch=replace(chunk.batch, scores=scores))
            check.add(chunk.batch)
            for kind, text in check.contradictions(reader.views):
                self._contradict(reader, kind, f"{path}: {text}", strict)
            yield chunk

    def _contradict(self, reader: Reader, kind: str, text: str, strict: bool) -> None:
        """Refuse a view that was only assumed. Games may be problems, won against the odds."""
        is_stated = reader.reading.view or (kind == "scores" and reader.reading.score_view)
        name = argument("view" if kind == "results" else "score_view")
        text += f". Import it with {name} to say whose they are"
        if not is_stated and (strict or not reader.has_moves):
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
            yield from batch.records(self.game_name)

    def __repr__(self) -> str:
        return f"<{self.game_name} file {self.path}>"


Source = Dataset | FileSource


def source_digest(source: Source) -> str:
    """A fingerprint of its content, wherever it is."""
    files = source.shards if isinstance(source, Dataset) else [source.path]
    return hashlib.sha256("".join(map(fingerprint, files)).encode()).hexdigest()[:16]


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
