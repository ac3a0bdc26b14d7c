"""Files and named sets of openings. A line is turned into a position only when it is drawn."""

import itertools
import os
import random
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evallearn.datasets import GameBatch
from evallearn.errors import DataWarning, InputError, require_range
from evallearn.formats.archives import open_parts
from evallearn.formats.binary import PackedReader, starts_as_packed
from evallearn.formats.binary_books import BookFile, book_file
from evallearn.formats.games import RecordError, read_game
from evallearn.formats.movetext import GameText
from evallearn.formats.notation import position_problems
from evallearn.formats.position_lines import RowSource
from evallearn.formats.reading import Chunk, GamesReader, Problem, Reading, game_problem
from evallearn.formats.records import open_rows
from evallearn.formats.sources import holds_games, open_packed, text_head
from evallearn.formats.text import TextFile, fingerprint
from evallearn.formats.values import game_result
from evallearn.games import Game, Position
from evallearn.games.board import MAX_GAME_PLIES
from evallearn.games.hooks import find_notation
from evallearn.storage import PathLike

DEFAULT_PLIES = 16  # of a finished game, or of a Polyglot book

_WITH_PLIES = re.compile(r"(.*),plies=([0-9]{1,9})")
_KEPT_TAGS = ("event", "fen", "variant", "gametype")
_Entry = str | tuple[Path, GameText]  # a position, or a game and its file


@dataclass(frozen=True)
class OpeningBook:
    game: Game
    name: str  # of a set, or a file's path
    is_set: bool
    plies: int | None

    @staticmethod
    def parse(game: Game, source: PathLike) -> "OpeningBook":
        """From `FILE`, `FILE,plies=N` or the name of one of the game's sets."""
        name, plies = os.fspath(source), None
        if (found := _WITH_PLIES.fullmatch(name)) and not Path(name).exists():
            name, plies = found[1], int(found[2])
            require_range("plies", plies, 1, MAX_GAME_PLIES)
        notation = find_notation(game)
        sets = notation.opening_sets if notation else {}
        if name not in sets and not Path(name).is_file():
            known = f", and the sets for {game.name} are {', '.join(sets)}" if sets else ""
            raise InputError(f"cannot read the openings {name}: there is no such file{known}")
        return OpeningBook(game, name, name in sets, plies)

    def describe(self) -> str:
        """The same for the same content, wherever the file is."""
        content = self.name if self.is_set else fingerprint(Path(self.name))
        return f"{content},plies={self.plies}" if self.plies else content

    def shuffled(self, generator: random.Random) -> Iterator[Position]:
        """Each opening once, in random order. Two may transpose."""
        game, path, notation = self.game, Path(self.name), find_notation(self.game)
        if self.is_set and notation:
            lines = notation.opening_sets[self.name](game.position())
            generator.shuffle(lines)
            return (game.position().play_all(line[: self.plies]) for line in lines)
        entries: list[_Entry] = []
        books: list[Iterator[Position]] = []
        for _, found in open_parts(TextFile(path), self._open, _warn_of_member):
            if isinstance(found, BookFile):
                drawn = found.draw_lines(self.plies or DEFAULT_PLIES, generator)
                books.append(map(game.position().play_all, drawn))
            else:
                entries += found
        generator.shuffle(entries)
        return _in_turns([self._positions(entries), *books])

    def _open(self, file: TextFile) -> Iterator[_Entry] | BookFile:
        """Tell the file's format at once, and read it later."""
        if not starts_as_packed(file) and (book := book_file(self.game, file)):
            return book
        if packed := open_packed(file, self.game):
            chunks = PackedReader(file, *packed, Reading()).chunks()
            return (start for chunk in chunks for start in _sound(chunk).starts)
        head, _ = text_head(file, self.game)
        if holds_games(file, head, self.game):
            texts = GamesReader(file, self.game, Reading()).texts()
            return ((file.path, self._opening_part(text)) for text in texts)
        return _position_texts(self.game, file, open_rows(file, self.game, head, {}))

    def _opening_part(self, text: GameText) -> GameText:
        """A line with no result is taken whole, since a book's author ended it there."""
        is_finished = game_result(text.tag("Result")) is not None
        is_finished |= game_result(text.terminator) is not None
        kept = slice(self.plies or (DEFAULT_PLIES if is_finished else None))
        tags = {name: value for name, value in text.tags.items() if name.lower() in _KEPT_TAGS}
        moves, lines = text.moves[kept], text.move_lines[kept]
        return replace(text, tags=tags, moves=moves, move_lines=lines, comments={})

    def _positions(self, entries: list[_Entry]) -> Iterator[Position]:
        for entry in entries:
            if isinstance(entry, str):
                yield self.game.position(entry)
                continue
            try:
                record = read_game(self.game, entry[1])
            except RecordError as error:
                problem = game_problem(*entry, error)
                warnings.warn(f"skipped the opening at {problem}", DataWarning, stacklevel=2)
            else:
                yield self.game.position(record.start).play_all(record.moves)


def _in_turns(sources: list[Iterator[Position]]) -> Iterator[Position]:
    """A book's lines cannot be counted without drawing them all, so each source has equal turns."""
    turns = itertools.chain.from_iterable(itertools.zip_longest(*sources))
    return (position for position in turns if position is not None)


def _warn_of_member(error: InputError) -> None:
    warnings.warn(f"skipped a file of the openings: {error}", DataWarning, stacklevel=2)


def _sound(chunk: Chunk) -> GameBatch:
    if chunk.problems:
        raise InputError(str(chunk.problems[0]))
    return chunk.batch


def _position_texts(game: Game, file: TextFile, source: RowSource) -> Iterator[str]:
    """Whatever follows a position on its line is ignored. A bad position is refused."""
    for rows in source.blocks():
        bad = position_problems(game, rows.positions)
        if problems := [*rows.problems, *((rows.lines[n], bad[n]) for n in bad)]:
            raise InputError(str(Problem(str(file.path), *min(problems))))
        yield from rows.positions
