"""Polyglot opening books, through python-chess."""

import random
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.polyglot
import numpy as np

from evallearn.errors import InputError
from evallearn.games.chess.notation import code_of
from evallearn.games.game import Position
from evallearn.games.hooks import Book

_ENTRY = 16  # bytes, of which the first 8 are the key that the file is sorted by


def _open(path: Path) -> chess.polyglot.MemoryMappedReader:
    try:
        return chess.polyglot.open_reader(path)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"cannot read the Polyglot book {path}: {cause}") from None


class PolyglotBook(Book):
    def __init__(self, path: Path) -> None:
        size = path.stat().st_size
        keys = np.memmap(path, ">u8", "r")[:: _ENTRY // 8] if size and size % _ENTRY == 0 else None
        if keys is None or (keys[1:] < keys[:-1]).any():
            raise InputError(f"{path} is damaged, or is not a Polyglot book")
        self._reader = _open(path)

    def weights(self, position: Position) -> dict[int, int]:
        entries = self._reader.find_all(chess.Board(str(position)))
        return {position.parse_move(entry.move.uci()): entry.weight for entry in entries}

    @classmethod
    def lines(cls, path: Path, plies: int, generator: random.Random) -> Iterator[list[int]]:
        """Drawn by weight. Only the positions on the way are looked up, so size does not matter."""
        with _open(path) as book:
            # For each position and ply that has been reached, the moves with lines left to draw.
            unspent: dict[tuple[int, int], dict[chess.Move, int]] = {}
            board = chess.Board()
            if book.get(board) is None:
                raise InputError(f"the Polyglot book {path} has no move for the first position")
            trail: list[dict[chess.Move, int]] = []
            while True:
                node = chess.polyglot.zobrist_hash(board), len(trail)
                if node not in unspent:
                    entries = book.find_all(board) if len(trail) < plies else ()
                    unspent[node] = {entry.move: entry.weight for entry in entries}
                    if not unspent[node]:
                        yield [code_of(move) for move in board.move_stack]
                        del trail[-1][board.peek()]
                        board, trail = chess.Board(), []
                        continue
                if moves := unspent[node]:
                    trail.append(moves)
                    board.push(generator.choices(list(moves), list(moves.values()))[0])
                elif trail:
                    del trail.pop()[board.pop()]
                else:
                    return
