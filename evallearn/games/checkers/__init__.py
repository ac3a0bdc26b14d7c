"""English checkers (American checkers, 8×8 draughts), and the vocabulary of its features.

The third occurrence of a position is a draw, and so are 80 plies with no capture or man move;
neither needs a claim. Two capture routes with the same result are two moves.
"""

from evallearn.games.checkers.board import CheckersBoard
from evallearn.games.checkers.game import Checkers
from evallearn.games.checkers.geometry import (
    ALL_SQUARES,
    BLACK,
    CENTRE,
    EDGES,
    SQUARE_NAMES,
    WHITE,
    backward,
    column_of,
    distance,
    forward,
    neighbours,
    numbered,
    relative_row,
    relative_row_mask,
    relative_square,
    relative_squares,
    row_of,
)
from evallearn.native.bits import bit, contains, count, first, last, several, squares

__all__ = [
    "ALL_SQUARES", "BLACK", "CENTRE", "EDGES", "SQUARE_NAMES", "WHITE", "Checkers", "CheckersBoard",
    "backward", "bit", "column_of", "contains", "count", "distance", "first", "forward", "last",
    "neighbours", "numbered", "relative_row", "relative_row_mask", "relative_square",
    "relative_squares", "row_of", "several", "squares",
]  # fmt: skip
