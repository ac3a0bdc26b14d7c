"""Backgammon positions from their checkers."""

from evallearn import get_game
from evallearn.games.backgammon.identifiers import position_id

START_ID = "4HPwATDgc/ABMA"


def set_up(white, black, dice=""):
    """White is on roll. Each side's checkers are given by its own points; the rest are off."""
    sides = ([side.get(point, 0) for point in range(26)] for side in (white, black))
    return get_game("backgammon").position(f"{position_id(*sides)} w {dice}")
