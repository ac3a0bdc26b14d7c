"""Polyglot opening books, through python-chess."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from evallearn.errors import InputError
from evallearn.formats.notation import find_notation
from evallearn.formats.pgn import NOTATION, code_of
from evallearn.games import Game

if TYPE_CHECKING:
    from chess.polyglot import MemoryMappedReader


def open_polyglot(game: Game, path: Path) -> "MemoryMappedReader":
    """The book, mapped into memory. Its `find_all(board)` gives only legal moves."""
    import chess.polyglot

    if find_notation(game) is not NOTATION:
        raise InputError(f"{path} is taken for a Polyglot book, and {game.name} has none")
    try:
        return chess.polyglot.open_reader(path)
    except OSError as error:
        raise InputError(
            f"cannot read the Polyglot book {path}: {error.strerror or error}"
        ) from None


def book_lines(game: Game, path: Path, plies: int, generator: random.Random) -> Iterator[list[int]]:
    """Lines from the start to the book's end or to `plies`, drawn by weight until none is left.

    Only the positions on the way are looked up, so the size of the book does not matter.
    """
    import chess
    import chess.polyglot

    with open_polyglot(game, path) as book:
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
