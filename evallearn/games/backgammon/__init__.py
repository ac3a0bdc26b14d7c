"""Backgammon, and the vocabulary of its features.

There is no doubling cube and no match score. A gammon is worth 2 points and a backgammon 3.
Ways to play a roll that reach the same position are one move.
"""

from evallearn.games.backgammon.board import (
    ALL_POINTS,
    BAR,
    BLACK,
    CHECKERS,
    HOME,
    NOBODY,
    OFF,
    WHITE,
    BackgammonBoard,
    opposite,
    opposite_points,
    point_range,
)
from evallearn.games.backgammon.game import Backgammon
from evallearn.native.bits import bit, contains, count, first, last, several, squares

__all__ = [
    "ALL_POINTS", "BAR", "BLACK", "CHECKERS", "HOME", "NOBODY", "OFF", "WHITE", "Backgammon",
    "BackgammonBoard", "bit", "contains", "count", "first", "last", "opposite", "opposite_points",
    "point_range", "several", "squares",
]  # fmt: skip
