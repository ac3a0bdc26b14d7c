"""`Position`: a board as Python sees it, with the moves that led to it."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evallearn.display import html_text
from evallearn.errors import InputError
from evallearn.games.board import (
    CHANCE,
    MAX_GAME_PLIES,
    PLAYING,
    Board,
    MoveList,
    move_code,
    move_priority,
)

if TYPE_CHECKING:
    from evallearn.games.game import Game

_per_thread = threading.local()


class Position:
    """An immutable position that remembers how it was reached. Get one from `Game.position`.

    A move is an integer code; `move_text` and `parse_move` convert to and from notation.
    """

    __slots__ = ("_board", "_generated", "game", "last_move", "parent", "ply")

    def __init__(
        self, game: "Game", board: Board, parent: "Position | None" = None, last_move: int = -1
    ) -> None:
        self.game = game
        self.parent = parent
        self.last_move = last_move
        self.ply: int = 0 if parent is None else parent.ply + 1
        self._board = board
        self._generated: dict[int, int] | None = None

    @property
    def board(self) -> Any:
        """The game's own board, read-only: what its features look at, attack maps and all."""
        board, game = self._board.read_only(), self.game
        if "prepare" in game.kernels:
            start = game._scratch_offset if game.first_scratch_field else Board.itemsize
            board.fill_on_demand(start, game.kernels["prepare"])
        return board

    @property
    def state(self) -> Any:
        """An uncompiled game's own state, not to be changed. In chess it is a `chess.Board`."""
        return self.game.state_of(self._board)

    def action(self, move: int | str) -> Any:
        """A legal move, given as a code or as text, as OpenSpiel or an uncompiled class knows it.

        Raises:
            InputError: The move is not legal here.
        """
        return self.game.action(self.play(move).last_move)

    @property
    def side(self) -> int:
        """Who moves: 0, 1, or CHANCE."""
        return self._board.side

    @property
    def is_chance(self) -> bool:
        """Whether a roll is due."""
        return self.side == CHANCE

    @property
    def key(self) -> int:
        """A 64-bit hash of the position, without its history."""
        return self._board.key

    def _moves(self) -> dict[int, int]:
        """Each move's code, and the move with its hints."""
        if self._generated is None:
            if not hasattr(_per_thread, "rows"):
                _per_thread.rows = MoveList.allocate(1)
                _per_thread.list = MoveList.in_row(_per_thread.rows, 0)
                _per_thread.moves = _per_thread.rows[0].view(np.int64)[1:]
            count = self.game.kernels["generate"](self._board, _per_thread.list)
            self._generated = {move_code(m): m for m in _per_thread.moves[:count].tolist()}
        return self._generated

    def legal_moves(self) -> list[int]:
        """The moves, or chance's rolls. A draw by rule leaves some: people play on past it."""
        return list(self._moves())

    def chances(self) -> list[tuple[int, float]]:
        """At a chance node, each roll and its probability."""
        ways = {code: move_priority(move) for code, move in self._moves().items()}
        total = sum(ways.values())
        return [(code, count / total) for code, count in ways.items()]

    def play(self, move: int | str) -> "Position":
        """The position after a move, given as a code or as text.

        Raises:
            InputError: The move is illegal, or the game has grown too long.
        """
        code = self.parse_move(move) if isinstance(move, str) else int(move)
        if code not in self._moves():
            raise InputError(f"move code {code} is not legal in {self}")
        if self.ply >= MAX_GAME_PLIES:
            raise InputError(f"a game may have at most {MAX_GAME_PLIES:,} plies")
        child = self.game.board_type()
        self.game.kernels["play"](self._board, code, child)
        return Position(self.game, child, self, code)

    def play_all(self, moves: Iterable[int | str]) -> "Position":
        """The position after each of these moves in turn, as `play` takes them."""
        position = self
        for move in moves:
            position = position.play(move)
        return position

    def move_text(self, move: int) -> str:
        """The text of a move.

        Raises:
            InputError: The move is not legal here.
        """
        if move not in self._moves():
            raise InputError(f"move code {move} is not legal in {self}")
        return self.game.move_text(self._board, move)

    def parse_move(self, text: str) -> int:
        """The code of the move that `text` names.

        Raises:
            InputError: It names no legal move, or several.
        """
        for code in self._moves():
            if self.game.move_text(self._board, code) == text:
                return code
        meant = self.game.moves_meant(self._board, text, self.legal_moves())
        if len(meant) == 1:
            return meant[0]
        if meant:
            raise InputError(f"{text!r} could be {' or '.join(map(self.move_text, meant))}")
        raise InputError(f"{text!r} is not a legal move in {self}")

    def line_text(self, moves: Iterable[int]) -> list[str]:
        """The text of each move of a line that starts here."""
        position, texts = self, []
        for move in moves:
            texts.append(position.move_text(move))
            position = position.play(move)
        return texts

    def is_over(self) -> bool:
        """Whether the game has ended, by its rules or by threefold repetition."""
        return self.utility() is not None

    def utility(self) -> int | None:
        """What the first player has won, or None while the game goes on."""
        if self._board.ending != PLAYING or not self._moves():
            return self.game.kernels["outcome"](self._board)
        earlier = self._ancestors(self._board.reversible)
        return 0 if sum(each.key == self.key for each in earlier) >= 2 else None

    def _ancestors(self, count: int) -> "list[Position]":
        """Up to `count` earlier positions, oldest first."""
        found: list[Position] = []
        position = self.parent
        while position is not None and len(found) < count:
            found.append(position)
            position = position.parent
        return found[::-1]

    def history(self) -> tuple[str, list[int]]:
        """The text of the position that play began from, and the moves since."""
        line = [*self._ancestors(self.ply), self]
        return str(line[0]), [each.last_move for each in line[1:]]

    def stack(self, room: int) -> tuple[NDArray[np.uint8], Board]:
        """A stack of boards for compiled code, with `room` more above it; and this one on it."""
        line = [*self._ancestors(self._board.reversible), self]
        rows = self.game.board_type.allocate(len(line) + room)
        for index, position in enumerate(line):
            rows[index] = position._board.to_row()
        return rows, self.game.board_type.in_row(rows, len(line) - 1)

    def mirror(self) -> "Position | None":
        """This position with the players swapped, if the game has a mirror."""
        text = self.game.mirror(self._board)
        return None if text is None else self.game.position(text)

    def draw(self) -> str:
        """A diagram for the terminal."""
        return self.game.draw(self._board)

    def __str__(self) -> str:
        return self.game.write(self._board)

    def _repr_html_(self) -> str:
        return self.game.draw_html(self._board) + html_text(str(self))

    def __repr__(self) -> str:
        return f"<{self.game.name} position {self}>"

    def __reduce__(self) -> Any:
        return _replay, (self.game, *self.history())


def _replay(game: "Game", start: str, moves: list[int]) -> Position:
    return game.position(start).play_all(moves)
