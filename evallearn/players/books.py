"""Opening books, and players that follow them."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.datasets import Dataset
from evallearn.datasets.replay import REPLAY_POSITIONS, replay
from evallearn.errors import InputError, require_range
from evallearn.formats.binary_books import open_binary_book
from evallearn.games import Game, Position
from evallearn.games.hooks import Book
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.player import AssistedPlayer, AssistedSeat, Choice, Seat, Thinker
from evallearn.search.limit import Limit
from evallearn.storage import PathLike

DEFAULT_BOOK_PLIES = 40


class _CollectionBook(Book):
    """The first plies of some games. A move's weight is how often it was played."""

    def __init__(self, game: Game, path: Path, plies: int) -> None:
        from evallearn.formats.sources import open_source

        source = open_source(path, game)
        found = [np.zeros((0, 2), np.int64)]
        for part in (x for batch in source.batches() for x in batch.split(REPLAY_POSITIONS)):
            owners = np.repeat(np.arange(len(part)), np.diff(part.offsets))
            indices = np.arange(len(part.moves))
            keys = replay(game, part).header("key")[indices + owners]
            found.append(
                np.column_stack([keys, part.moves])[indices - part.offsets[owners] < plies]
            )
        entries, self._counts = np.unique(np.concatenate(found), axis=0, return_counts=True)
        if not len(entries):
            raise InputError(f"the book {path} has no moves")
        self._keys, self._moves = entries.T.copy()

    def weights(self, position: Position) -> dict[int, int]:
        here = slice(*(self._keys.searchsorted(position.key, end) for end in ("left", "right")))
        entries = zip(self._moves[here].tolist(), self._counts[here].tolist(), strict=True)
        return {move: count for move, count in entries if move in position.legal_moves()}


@functools.lru_cache(maxsize=8)
def _read_book(game: Game, path: Path, plies: int, version: tuple[int, int]) -> Book:
    book = open_binary_book(game, path) if path.is_file() else None
    return book or _CollectionBook(game, path, plies)


def open_book(game: Game, path: PathLike, plies: int = DEFAULT_BOOK_PLIES) -> Book:
    """A Polyglot `.bin`, a PGN or PDN file, or a dataset. It is read once, unless it changes."""
    try:
        status = Path(path).stat()
        return _read_book(game, Path(path).absolute(), plies, (status.st_mtime_ns, status.st_size))
    except OSError as error:
        raise InputError(f"cannot read the book {path}: {error.strerror}") from None


@dataclass(frozen=True)
class BookPlayer(AssistedPlayer):
    """Follows a Polyglot `.bin`, a PGN or PDN file or a dataset, for a game's first `plies`.

    A move is drawn by its weight; with `best`, it is always the heaviest.
    """

    book: PathLike
    plies: int = field(default=DEFAULT_BOOK_PLIES, kw_only=True)
    best: bool = field(default=False, kw_only=True)

    def input_paths(self) -> list[Path]:
        return [*super().input_paths(), Path(self.book)]

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        require_range("book_plies", self.plies, 1)
        book = open_book(game, self.book, self.plies)
        seat = self.player.seat(game, limit, stop, random)
        return BookSeat(seat, book, random, self.plies, self.best)

    def describe(self) -> dict[str, Any]:
        from evallearn.formats.text import fingerprint

        path = Path(self.book)
        content = Dataset(path).summary().digest if path.is_dir() else fingerprint(path)
        book = {"content": content, "plies": self.plies, "best": self.best}
        return super().describe() | {"book": book}


class BookSeat(AssistedSeat):
    def __init__(
        self, seat: Seat, book: Book, random: Random, plies: int = DEFAULT_BOOK_PLIES,
        best: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(seat)
        self._book, self._random, self._plies, self._best = book, random, plies, best

    def decide(self, position: Position, limit: Limit, think: Thinker) -> Choice:
        weights = self._book.weights(position) if position.ply < self._plies else {}
        if not weights:
            return think(position, limit)
        moves = sorted(weights)
        if self._best:
            move = max(moves, key=weights.__getitem__)
        else:
            totals = np.cumsum([weights[move] for move in moves])
            move = moves[totals.searchsorted(self._random.uniform() * totals[-1], "right")]
        return Choice(move, line=(move,))
