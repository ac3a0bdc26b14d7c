"""Polyglot opening books, through python-chess."""

import random
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.polyglot
import numpy as np

from evallearn.errors import InputError
from evallearn.games.chess.notation import code_of
from evallearn.games.hooks import Book
from evallearn.games.position import Position

_ENTRY = 16  # bytes, of which the first 8 are the key that the file is sorted by


def _open(path: Path) -> chess.polyglot.MemoryMappedReader:
    try:
        return chess.polyglot.open_reader(path)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"cannot read the Polyglot book {path}: {cause}") from None


def _boards(position: Position) -> Iterator[chess.Board]:
    """The boards under whose keys a book may have the position, the likeliest first.

    Polyglot's key counts an en passant square even if the capturer is pinned; a position does not.
    """
    if position.parent is not None:
        board = chess.Board(str(position.parent))
        board.push_uci(position.parent.move_text(position.last_move))
        yield board
        return
    board = chess.Board(str(position))
    yield board
    if board.ep_square is None:
        for square in chess.SquareSet(chess.BB_RANK_6 if board.turn else chess.BB_RANK_3):
            board.ep_square = square
            is_pinned = board.has_pseudo_legal_en_passant() and not board.has_legal_en_passant()
            if is_pinned and board.is_valid():
                yield board


class PolyglotBook(Book):
    def __init__(self, path: Path) -> None:
        size = path.stat().st_size
        keys = np.memmap(path, ">u8", "r")[:: _ENTRY // 8] if size and size % _ENTRY == 0 else None
        if keys is None or (keys[1:] < keys[:-1]).any():
            raise InputError(f"{path} is damaged, or is not a Polyglot book")
        self._reader = _open(path)

    def weights(self, position: Position) -> dict[int, int]:
        for board in _boards(position):
            if entries := list(self._reader.find_all(board)):
                return {position.parse_move(entry.move.uci()): entry.weight for entry in entries}
        return {}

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
