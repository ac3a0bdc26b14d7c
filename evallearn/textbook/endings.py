"""Searching a small game to its end."""

import functools
import random
from collections.abc import Callable

from evallearn.errors import InputError
from evallearn.games import Position
from evallearn.search.limit import MAX_DEPTH
from evallearn.textbook.state import identity

_TRIAL_GAMES = 20
_REMEMBERED_MOVES = 1 << 16


def _too_long(position: Position) -> InputError:
    return InputError(
        f"{position.game.name} can go on for over {MAX_DEPTH} plies from here, which is too long "
        "to search to the end; give a depth"
    )


def require_short_games(root: Position) -> None:
    """Refuse at once a game whose first line, or one of a few random lines, is too long."""
    generator = random.Random(0)
    for trial in range(_TRIAL_GAMES):
        position = root
        while not position.is_over():
            if position.ply - root.ply >= MAX_DEPTH:
                raise _too_long(root)
            moves = position.legal_moves()
            position = position.play(generator.choice(moves) if trial else moves[0])


class Remembered:
    """A position that asks the rules each question once, however many lines lead to it.

    The search visits as many nodes as ever. In a small game most are repeats, and cost little.
    """

    def __init__(self, position: Position, child_of: "Callable[[Remembered, int], Remembered]"):
        self.position, self.identity = position, identity(position)
        self.side, self.last_move = position.side, position.last_move
        self.legal_moves, self.chances = position.legal_moves, position.chances
        self.move_text = position.move_text
        self._utility, self._child_of = position.utility(), child_of
        self._hash = hash(self.identity)

    @staticmethod
    def from_root(root: Position) -> "Remembered":
        @functools.lru_cache(_REMEMBERED_MOVES)
        def child_of(parent: Remembered, move: int) -> Remembered:
            if parent.position.ply - root.ply >= MAX_DEPTH:
                raise _too_long(root)
            return Remembered(parent.position.play(move), child_of)

        return Remembered(root, child_of)

    def play(self, move: int) -> "Remembered":
        return self._child_of(self, move)

    def is_over(self) -> bool:
        return self._utility is not None

    def utility(self) -> int | None:
        return self._utility

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Remembered) and self.identity == other.identity
