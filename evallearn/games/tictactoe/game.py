"""Tic-tac-toe as a `Game`: its rules, with notation for positions and moves."""

import re

from evallearn.errors import InputError
from evallearn.games.game import Game
from evallearn.games.tictactoe.board import (
    CELL_NAMES,
    TicTacToeBoard,
    finish_board,
    generate,
    outcome,
    play,
)
from evallearn.games.vetting import register_game
from evallearn.native.bits import bit, contains

_MARKS = "xo"
_POSITION = re.compile(r"([xo.]{9})([xo]?)")
_EMPTY_SPELLINGS = str.maketrans("-_", "..", "/|,")


@register_game
class TicTacToe(Game):
    name = "tictactoe"
    board_type = TicTacToeBoard
    start = ".../.../... x"
    side_names = ("X", "O")
    opening_plies = 3
    picture_type = "evallearn.games.tictactoe.picture:TicTacToePicture"

    generate = staticmethod(generate)
    play = staticmethod(play)
    outcome = staticmethod(outcome)

    def read(self, text: str, board: TicTacToeBoard) -> None:
        """The slashes may be left out, and so may the side to move if X moved first."""
        try:
            _read_cells("".join(text.lower().split()).translate(_EMPTY_SPELLINGS), board)
        except InputError as problem:
            raise InputError(f"bad tic-tac-toe position {text[:40]!r}: {problem}") from None
        finish_board(board)

    def write(self, board: TicTacToeBoard) -> str:
        return f"{'/'.join(_rows(board))} {_MARKS[board.side]}"

    def move_text(self, board: TicTacToeBoard, move: int) -> str:
        return CELL_NAMES[move]

    def draw(self, board: TicTacToeBoard) -> str:
        rows = [f"{3 - index} {' '.join(row.upper())}" for index, row in enumerate(_rows(board))]
        return "\n".join([*rows, "  a b c"])

    def mirror(self, board: TicTacToeBoard) -> str:
        return self.write(board).translate(str.maketrans("xo", "ox"))


def _rows(board: TicTacToeBoard) -> list[str]:
    crosses, noughts = board.marks[0], board.marks[1]
    cells = "".join(".xo"[contains(crosses, n) + 2 * contains(noughts, n)] for n in range(9))
    return [cells[:3], cells[3:6], cells[6:]]


def _read_cells(text: str, board: TicTacToeBoard) -> None:
    found = _POSITION.fullmatch(text)
    if not found:
        raise InputError("it needs nine cells, each x, o or a dot, as in x.o/.x./...")
    cells, turn = found.groups()
    lead = cells.count("x") - cells.count("o")
    board.side = _MARKS.index(turn) if turn else int(lead > 0)
    if lead not in (board.side - 1, board.side):
        raise InputError("the players have not taken turns")
    for side, mark in enumerate(_MARKS):
        board.marks[side] = sum(bit(cell) for cell in range(9) if cells[cell] == mark)
    if board.has_line(board.side):
        raise InputError("the side to move has already won")
