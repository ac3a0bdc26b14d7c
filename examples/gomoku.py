"""Gomoku: five or more in a line wins. The rules alone; the features come with GridGame.

    evallearn learn gomoku --plugin examples/gomoku.py --out run --minutes 2

The first stone goes in the centre, and each later one within two cells of another. Few good moves
lie further off, and this keeps random openings sensible and the search narrow.
"""

import numpy as np

from evallearn import GridGame, register_game
from evallearn.games.grid import EMPTY

SIZE = 15
REACH = 2


@register_game
class Gomoku(GridGame):
    name = "gomoku"
    size = (SIZE, SIZE)
    pieces = "xo"
    symmetries = "all"
    opening_plies = 4

    @staticmethod
    def generate(board, moves):
        near = np.zeros((SIZE + 2 * REACH, SIZE + 2 * REACH), np.bool_)  # with a margin
        near[SIZE // 2 + REACH, SIZE // 2 + REACH] = board.piece_count == 0
        for row in range(SIZE):
            for column in range(SIZE):
                if board.cells[row, column] != EMPTY:
                    near[row : row + 2 * REACH + 1, column : column + 2 * REACH + 1] = True
        for row in range(SIZE):
            for column in range(SIZE):
                if near[row + REACH, column + REACH] and board.cells[row, column] == EMPTY:
                    moves.add(row, column)

    @staticmethod
    def play(board, row, column):
        board.cells[row, column] = board.mover

    @staticmethod
    def outcome(board):
        last = -board.mover
        return last if board.has_line(last, 5) else None
