"""What the files of one game look like. Chess and checkers have such conventions."""

import importlib
import re
from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.formats.movetext import GameText
from evallearn.games import Game, Position

_MODULES = {"chess": "pgn", "checkers": "pdn"}
GAMES_WITH_NOTATION = tuple(_MODULES)


class MoveError(InputError):
    """The move at index `ply` of a game cannot be played."""

    def __init__(self, ply: int, cause: str) -> None:
        super().__init__(cause)
        self.ply = ply


class Notation:
    """The players are taken to alternate."""

    name: ClassVar[str]  # of the format of games, and its files' suffix
    tokens: ClassVar[re.Pattern[str]]  # see `movetext.token_pattern`
    position: ClassVar[str]  # a lenient pattern without groups, that ends where a position does
    telltale: ClassVar[re.Pattern[str]]  # found in this game's files, and not in the others'
    fixed_tags: ClassVar[dict[str, str]] = {}
    opening_sets: ClassVar[dict[str, Callable[[], list[list[int]]]]] = {}  # moves from the start
    board_notes: ClassVar[tuple[str, ...]]  # squares, view and phase, for exported weights

    def other_variant(self, text: GameText) -> str | None:
        """The tag that says that a game was played by other rules, if there is one."""
        raise NotImplementedError

    def read_moves(self, start: Position, words: Sequence[str]) -> list[int]:
        """The codes of a line of moves, or `MoveError`."""
        raise NotImplementedError

    def write_moves(self, start: Position, moves: Sequence[int]) -> list[str]:
        """The text of each of a line of legal moves, with its number where one is due."""
        raise NotImplementedError

    def position_problems(self, game: Game, texts: Sequence[str]) -> dict[int, str]:
        """Why each text that is no position is none, by its index."""
        return _each_problem(game, texts)

    def position_texts(self, game: Game, boards: NDArray[np.uint8]) -> list[str]:
        return _each_text(game, boards)


def find_notation(game: Game | str) -> Notation | None:
    module = _MODULES.get(game if isinstance(game, str) else game.name)
    if module is None:
        return None
    notation: Notation = importlib.import_module(f"evallearn.formats.{module}").NOTATION
    return notation


def require_notation(game: Game) -> Notation:
    notation = find_notation(game)
    if notation is None:
        raise InputError(
            f"{game.name} has no notation for games: PGN is for chess, PDN for checkers"
        )
    return notation


def position_problems(game: Game, texts: Sequence[str]) -> dict[int, str]:
    """Why each text that is no position of `game` is none, by its index."""
    notation = find_notation(game)
    return notation.position_problems(game, texts) if notation else _each_problem(game, texts)


def position_texts(game: Game, boards: NDArray[np.uint8]) -> list[str]:
    """The text of each row of boards."""
    notation = find_notation(game)
    return notation.position_texts(game, boards) if notation else _each_text(game, boards)


def _each_text(game: Game, boards: NDArray[np.uint8]) -> list[str]:
    return [game.write(game.board_type.in_row(boards, index)) for index in range(len(boards))]


def _each_problem(game: Game, texts: Sequence[str]) -> dict[int, str]:
    problems = {}
    for index, text in enumerate(texts):
        try:
            game.position(text)
        except InputError as error:
            problems[index] = str(error)
    return problems
