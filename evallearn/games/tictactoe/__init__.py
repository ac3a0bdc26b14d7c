"""Tic-tac-toe, and the vocabulary of its features.

A position is its rows from the top and the side to move: `x.o/.x./... o`. Cells are numbered from
0 at the top left, and named a3 to c1 as on a chessboard. A move's code is its cell.
"""

from evallearn.games.tictactoe.board import CELL_NAMES, LINE_COUNT, LINES, TicTacToeBoard
from evallearn.games.tictactoe.game import TicTacToe
from evallearn.native.bits import bit, contains, count, squares

__all__ = [
    "CELL_NAMES", "LINES", "LINE_COUNT", "TicTacToe", "TicTacToeBoard", "bit", "contains", "count",
    "squares",
]  # fmt: skip
