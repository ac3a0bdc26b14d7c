"""Othello: the rules alone. Passes, text, saved games and pattern features come with GridGame.

evallearn learn othello --plugin examples/othello.py --out run --minutes 10
"""

from evallearn import GridGame, register_game
from evallearn.games.grid import DIRECTIONS, EMPTY


def flips(board, disc, row, column, down, right):
    """How many discs a new one on this cell would turn over, in one direction."""
    enemies = board.run(-disc, row, column, down, right)
    beyond = board.at(row + (enemies + 1) * down, column + (enemies + 1) * right)
    return enemies if beyond == disc else 0


def is_legal(board, disc, row, column):
    if board.cells[row, column] != EMPTY:
        return False
    return any(flips(board, disc, row, column, down, right) for down, right in DIRECTIONS)


def can_move(board, disc):
    return any(is_legal(board, disc, row, column) for row in range(8) for column in range(8))


@register_game
class Othello(GridGame):
    name = "othello"
    size = (8, 8)
    pieces = "xo"
    symmetries = "all"
    start = "......../......../......../...ox.../...xo.../......../......../........ x"

    @staticmethod
    def generate(board, moves):
        for row in range(8):
            for column in range(8):
                if is_legal(board, board.mover, row, column):
                    moves.add(row, column)

    @staticmethod
    def play(board, row, column):
        for down, right in DIRECTIONS:
            for step in range(1, flips(board, board.mover, row, column, down, right) + 1):
                board.cells[row + step * down, column + step * right] = board.mover
        board.cells[row, column] = board.mover

    @staticmethod
    def outcome(board):
        if can_move(board, board.mover) or can_move(board, -board.mover):
            return None
        lead = board.count(1) - board.count(-1)
        return 1 if lead > 0 else -1 if lead < 0 else 0
